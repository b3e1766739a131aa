#include "checks/kernel/pressure.h"

#include "checks/kernel/block_room.h"
#include "checks/kernel/quiet.h"
#include "checks/kernel/shadowed.h"
#include "process/coverage.h"
#include "state/captures.h"
#include "state/poll.h"

static const double WAIT_SECONDS = 2;

static bool give_up_shadows(struct device *device) {
    shadowed_lock();
    FOR_EACH_SHADOWED(each) {
        if (!each->memory || each->context != device->context) continue;
        coverage_add_loss(1, "the program needed the memory of their shadows", SOME_OBJECTS);
        shadowed_drop(each);
    }
    shadowed_unlock();
    block_room_drop_slots(device);
    return device_free_shadows(device);
}

/* Freeing waits for all work, so it is done only while there is none. */
static bool make_room(struct context *context) {
    struct device *device = context ? device_of(context) : NULL;
    if (!device || !device->pools[FOR_SHADOWS].bytes || captures_are_open()) return false;
    for (double start = seconds_now(), now; (now = seconds_now()) - start < WAIT_SECONDS; poll_pause(start, now)) {
        if (!device_hold_off_work()) continue;
        bool is_quiet = quiet_is_now(context);
        bool has_freed = is_quiet && give_up_shadows(device);
        device_allow_work();
        if (is_quiet) return has_freed;
    }
    return false;
}

int pressure_on_demand(struct op *op) {
    int code = op_next(op);
    return code == CODE_OUT_OF_MEMORY && make_room(contexts_allocating()) ? op_next(op) : code;
}

uint64_t pressure_overhead(int gpu) {
    uint64_t bytes = 0;
    FOR_EACH_CONTEXT(context) {
        if (!context->gpu || context->gpu->index != gpu) continue;
        for (enum device_use use = 0; use < DEVICE_USES; use++) bytes += device_of(context)->pools[use].bytes;
    }
    return bytes;
}
