#include "checks/kernel/launches.h"

#include <stdlib.h>

#include "checks/kernel/block_room.h"
#include "checks/kernel/device_memory.h"
#include "checks/kernel/object_table.h"
#include "checks/kernel/pressure.h"
#include "checks/kernel/quiet.h"
#include "checks/kernel/repeats.h"
#include "checks/kernel/sampling.h"
#include "checks/kernel/shadow_launches.h"
#include "checks/kernel/targets.h"
#include "process/thread_memory.h"

/* Far more than all of the GPU's queues hold. */
enum { LAUNCHES_KEPT = 1 << 15 };

static const char OLD_CALL[] = "it was launched by a call that CUDA has deprecated";
static const char REFUSED[] = "the driver refused its launch with the checks";

/* It is too large for a small stack. */
struct workspace {
    void *arguments[PARAMETERS_PASSED_MAX];
    struct root_values values[ROOTS_MAX];
    _Alignas(struct launch_block) char block[sizeof(struct launch_block) +
                                             ROOTS_MAX * (sizeof(struct bounds) + sizeof(struct shadow_view))];
};

static struct spin_lock guard;
static struct checked_launch *_Atomic kept;
static _Atomic uint32_t last_number;
static THREAD_LOCAL void *own;

bool launches_find(uint32_t number, struct checked_launch *found) {
    spin_lock(&guard, RANK_CHECK_DATA);
    if (kept) *found = kept[number % LAUNCHES_KEPT];
    spin_unlock(&guard, RANK_CHECK_DATA);
    return kept && found->number == number && found->twin;
}

static bool keep(const struct checked_launch *launch) {
    spin_lock(&guard, RANK_CHECK_DATA);
    if (!kept) kept = calloc(LAUNCHES_KEPT, sizeof *kept);
    if (kept) kept[launch->number % LAUNCHES_KEPT] = *launch;
    spin_unlock(&guard, RANK_CHECK_DATA);
    return kept;
}

/* Picks a twin without tests for races if it can. Otherwise it returns the launch's key, or 0 if that has no use. */
static uint64_t spare_repeat(struct wish *wish, struct pick *pick, void *const *arguments) {
    if (!repeats_may_be_cleared(pick->twin)) return 0;
    uint64_t key = repeats_key(pick->twin, &wish->shape, arguments);
    pick->room.tells_same = !pick->twin->rewritten.is_tritons;
    if (!repeats_are_cleared(pick->twin, key)) return key;
    wish->use = USE_REPEAT;
    struct pick lighter = targets_pick(wish);
    if (lighter.twin) *pick = lighter;
    return 0;
}

/* Returns null, or why the original must run. */
static const char *substitute(struct launch *launch, struct wish *wish, struct pick *pick, uint64_t *repeat_key) {
    struct workspace *space = thread_memory(&own, sizeof *space, NULL);
    if (!space) return ARENA_NO_MEMORY;
    if (!checked_launch_arguments(pick->twin, launch->details.arguments, launch->details.extra, space->arguments))
        return UNUSUAL_ARGUMENTS;
    uint64_t key = spare_repeat(wish, pick, space->arguments);
    const struct twin *twin = pick->twin;
    struct context *context = wish->context;
    struct checked_launch checked = {++last_number & ~NUMBER_OF_NODE,
                                     twin->number,
                                     twin->kernel,
                                     launch->work.shape,
                                     .site = launch->work.site,
                                     .stream = launch->stream,
                                     .clock = history_tick()};
    struct launch_block *block = (struct launch_block *)space->block;
    block->launch = checked.number;
    block->table =
        twin->rewritten.uses_table ? object_table_for(device_of(context), launch->stream, launch->stream_handle) : 0;
    checked_launch_read(twin, space->arguments, space->values);
    checked.guesses =
        checked_launch_bounds(space->values, twin->rewritten.root_count, context->gpu, NULL, block->bounds);
    checked_launch_keep_arguments(&checked, space->arguments);
    if (twin->rewritten.checks != REWRITE_FOOTPRINT && !keep(&checked)) return ARENA_NO_MEMORY;
    block->room = pick->room;
    if (!block_room_find_slots(twin, device_of(context), &launch->work.shape, &block->room) &&
        twin->rewritten.checks == REWRITE_RACES)
        return NO_ROOM_FOR_CELLS;
    *repeat_key = block->room.raced ? key : 0;
    if (twin->rewritten.checks & REWRITE_UNWRITTEN) {
        shadow_launches_reach(
            &(struct reaching){twin->kernel, &twin->rewritten, launch->work.site, .details = launch->details});
        shadow_launches_prepare(&twin->rewritten, space->values,
                                (struct shadow_queue){launch->stream, launch->stream_handle}, block);
    }
    launch->footprints = sampling_prepare(twin, &checked, launch->stream, space->values, block);
    space->arguments[twin->rewritten.parameter_count] = block;
    launch->substitute =
        (struct substitute){twin->function, space->arguments, launch->work.shape.shared_bytes + block->room.extra};
    return NULL;
}

static struct pick prepare(const struct op *op, struct launch *launch, uint64_t *repeat_key) {
    enum launch_form form = op->call->hook->variant;
    if (form != FORM_PLAIN && form != FORM_COOPERATIVE && form != FORM_CONFIG)
        return targets_refuse(launch->work.kernel, OLD_CALL);
    struct context *context = launch->stream ? contexts_owner(launch->stream->context) : NULL;
    struct wish wish = {launch->handle,     launch->work.kernel, context,
                        launch->work.shape, USE_LAUNCH,          launch->is_cooperative};
    struct pick pick = targets_pick(&wish);
    const char *failure = pick.twin && context ? substitute(launch, &wish, &pick, repeat_key) : NULL;
    return failure ? targets_refuse(launch->work.kernel, failure) : pick;
}

static void note_unchecked(const struct launch *launch) {
    object_table_distrust_heap();
    shadow_launches_reach(&(struct reaching){launch->work.kernel, NULL, launch->work.site, .details = launch->details});
}

static int submit(struct op *op) {
    quiet_begin_launch();
    int code = op_next(op);
    quiet_end_launch();
    return code;
}

/* A captured kernel gets its twin when its graph is instantiated. */
int launches_on_kernels(struct op *op) {
    struct launch *launch = op->launches.items;
    if (launch->is_captured) return op_next(op);
    device_begin_work();
    uint64_t repeat_key = 0;
    struct pick pick = prepare(op, launch, &repeat_key);
    for (size_t i = 0; !pick.twin && i < op->launches.count; i++) note_unchecked(&launch[i]);
    int code = submit(op);
    device_end_work();
    if (UNLIKELY(code != CODE_SUCCESS) && pressure_relieves(code)) code = submit(op); /* by now without the twin */
    bool may_have_run = code == CODE_SUCCESS || (api_code_is_sticky(code) && launch_may_block());
    if (!may_have_run) return code;
    if (pick.twin && !launch->substitute.function) {
        note_unchecked(launch);
        pick = targets_refuse(launch->work.kernel, REFUSED);
    }
    if (pick.twin && repeat_key) repeats_note_tested(repeat_key, launch->stream);
    if (pick.twin) kernel_coverage_add_checked(1);
    if (pick.unchecked) pick.unchecked->launches += op->launches.count;
    return code;
}

static void forget(void) {
    kept = NULL;
    guard = (struct spin_lock){0};
}

IN_FORKED_CHILD(forget)
