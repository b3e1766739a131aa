#include "checks/kernel/pressure.h"

#include "checks/kernel/block_room.h"
#include "checks/kernel/quiet.h"
#include "checks/kernel/shadowed.h"
#include "process/coverage.h"
#include "process/settings.h"
#include "state/captures.h"
#include "state/footprint.h"
#include "state/poll.h"

enum { RETRIES_MAX = 8 };

static const double WAIT_SECONDS = 2;

static uint64_t bytes_held(const struct context *context) {
    uint64_t records = settings_check(CHECK_STREAMCHECK) ? footprint_bytes(context) : 0;
    const struct device *device = device_of(context);
    return device->pools[FOR_SHADOWS].bytes + device->pools[FOR_TABLES].bytes + records;
}

static bool give_up(struct device *device) {
    shadowed_lock();
    FOR_EACH_SHADOWED(each) {
        if (!each->memory || each->context != device->context) continue;
        coverage_add_loss(1, "the program needed the memory of their shadows", SOME_OBJECTS);
        shadowed_drop(each);
    }
    shadowed_unlock();
    block_room_drop_slots(device);
    bool had_records = settings_check(CHECK_STREAMCHECK) && footprint_give_up(device->context);
    return device_free_spares(device) || had_records;
}

/* Freeing waits for all work, so it is done only while there is none. Other threads' launches wait meanwhile. */
bool pressure_relieves(int code) {
    struct context *context = code == CODE_OUT_OF_MEMORY ? contexts_allocating() : NULL;
    struct device *device = context ? device_of(context) : NULL;
    if (!device || !bytes_held(context) || captures_are_open()) return false;
    bool holds_off = false;
    bool is_quiet = false;
    for (double start = seconds_now(), now = start; !is_quiet && now - start < WAIT_SECONDS; now = seconds_now()) {
        poll_pause(start, now);
        holds_off = holds_off || device_hold_off_work();
        is_quiet = holds_off && quiet_is_now(context);
    }
    bool has_freed = is_quiet && give_up(device);
    if (holds_off) device_allow_work();
    return has_freed;
}

/* Another thread's launch can take the memory first. */
int pressure_run(op_handler *handler, struct op *op) {
    int code = handler(op);
    for (int tries = 0; tries < RETRIES_MAX && pressure_relieves(code); tries++) code = handler(op);
    return code;
}

int pressure_on_demand(struct op *op) { return pressure_run(op_next, op); }

uint64_t pressure_overhead(int gpu) {
    uint64_t bytes = 0;
    FOR_EACH_CONTEXT(context) bytes += context->gpu && context->gpu->index == gpu ? bytes_held(context) : 0;
    return bytes;
}
