#include "checks/kernel/targets.h"

#include <stdlib.h>

#include "checks/kernel/block_room.h"
#include "checks/kernel/omissions.h"
#include "checks/kernel/quiet.h"
#include "checks/kernel/sources.h"
#include "checks/kernel/violations.h"
#include "process/driver.h"
#include "process/lock.h"
#include "process/own_stack.h"
#include "process/settings.h"
#include "stack/names.h"
#include "util/hash.h"
#include "util/map.h"

enum {
    WARP = 32,
    QUARTERS = 4,
    QUARTER_REGISTERS = 512,
    QUARTER_WARPS_MAX = 16,
    REGISTER_UNIT = 8,
    REGISTERS_MAX = 255,
    SHARED_SLACK = 256
};

static const char NOT_SELECTED[] = "CUDACHECK_INSTRUMENT does not match it";
static const char COMMUNICATES[] = "it waits for its peers or for the host";
static const char NOT_SEEN[] = "its module or its name is not known";
static const char OTHER_CONTEXT[] = "it was launched into a context that was not current";
static const char CANNOT_LAUNCH[] = "the launch is too large for it";

/* A twin that is compiled for the first launch's shape can have more registers than other shapes allow, and fewer
 * tests than they need. The last is for a launch that leaves no shared memory for a struct block_room. */
enum fit { FIT_FIRST_SHAPE, FIT_ANY_SHAPE, FIT_NO_ROOM, FIT_COUNT };

/* A kernel in a context. */
struct target {
    struct target *next;
    uint64_t key;
    const struct module_code *code;
    const struct context *context;
    void *function;
    struct rewrite_request request;
    int threads_max;
    struct unchecked_kernel *unchecked; /* if it has no twin for any launch */
    struct variant {
        struct twin *_Atomic twin;
        struct unchecked_kernel *_Atomic unchecked;
    } variants[TWIN_USES][FIT_COUNT];
    _Atomic uint64_t
        last_shape; /* its threads from bit 40, its shared memory from bit 8, and the registers it allows */
};

STATIC_MUTEX(making, RANK_CHECK_CALL);
STATIC_MUTEX(listing, RANK_CHECK_DATA);
static struct target *targets;
static struct map by_key;

struct pick targets_refuse(const struct kernel *kernel, const char *reason) {
    return (struct pick){.unchecked = kernel_coverage_counter(kernel_signature(kernel), reason)};
}

static uint64_t key_of(const struct wish *wish) {
    return hash_mix(hash_mix(0, (uintptr_t)wish->handle), (uintptr_t)wish->context);
}

static struct target *find(const struct wish *wish) {
    mutex_lock(&listing);
    struct target *target = map_get(&by_key, key_of(wish));
    mutex_unlock(&listing);
    return target;
}

struct job {
    const struct wish *wish;
    struct target *target;
    struct variant *variant;
    unsigned registers_max;
    const uint32_t *block;
    const char *failure;
    const char *obstacle; /* which a later launch may not meet */
};

static void match(void *data) {
    struct job *job = data;
    if (!options_globs_match(settings()->instrument, names_function(job->wish->kernel->signature)))
        job->failure = NOT_SELECTED;
}

static void find_source(void *data) {
    struct job *job = data;
    struct target *target = job->target;
    job->failure = sources_find(target->code, modules_choice(target->function), job->wish->kernel->symbol,
                                &target->request.module, &target->request.kernel);
}

static const char *examine(const struct wish *wish, struct target *target) {
    struct job job = {wish, .target = target};
    target->code = modules_find(wish->handle, target->function);
    if (!target->code || !wish->kernel->symbol[0]) return NOT_SEEN;
    if (target->code->context && target->code->context != wish->context) return OTHER_CONTEXT;
    if (settings()->instrument) lock_run(match, &job);
    if (!job.failure && !own_stack_run(find_source, &job)) return ARENA_NO_MEMORY;
    if (job.failure || wish->kernel->communicates) return job.failure ? job.failure : COMMUNICATES;
    target->threads_max = kernels_attribute(target->function, KERNEL_THREADS_MAX);
    target->request.original_registers = (unsigned)kernels_attribute(target->function, KERNEL_REGISTERS);
    return NULL;
}

/* It loads the original, as its launch would. A green context can end before its owner, so the function is the
 * owner's. */
static void *function_of(const struct wish *wish) {
    void *owner = wish->context->handle;
    bool is_pushed = contexts_current() != owner && DRIVER(cuCtxPushCurrent_v2, owner) == CODE_SUCCESS;
    void *function = kernels_function(wish->handle);
    if (is_pushed) DRIVER(cuCtxPopCurrent_v2, &owner);
    return function;
}

COLD static struct target *add(const struct wish *wish) {
    void *function = contexts_allocating() == wish->context ? function_of(wish) : NULL;
    if (!function) return NULL;
    mutex_lock(&making);
    struct target *target = find(wish);
    if (!target && (target = malloc(sizeof *target))) {
        *target = (struct target){targets, key_of(wish), .context = wish->context, .function = function};
        const char *failure = examine(wish, target);
        if (failure) target->unchecked = targets_refuse(wish->kernel, failure).unchecked;
        targets = target;
        mutex_lock(&listing);
        map_put(&by_key, target->key, target);
        mutex_unlock(&listing);
    }
    mutex_unlock(&making);
    return target;
}

/* Each quarter of a multiprocessor has its own registers. */
static unsigned registers_for_warps(uint64_t warps_per_quarter) {
    return (unsigned)min_u64(QUARTER_REGISTERS / max_u64(warps_per_quarter, 1) / REGISTER_UNIT * REGISTER_UNIT,
                             REGISTERS_MAX);
}

static unsigned registers_for_any_shape(const struct target *target) {
    uint64_t registers = rounded_up(max_u64(target->request.original_registers, 1), REGISTER_UNIT);
    return registers_for_warps(min_u64(QUARTER_REGISTERS / registers, QUARTER_WARPS_MAX));
}

/* As many blocks must run at once as of the original, or a kernel whose blocks wait for each other would hang. */
static unsigned registers_for_shape(struct target *target, const struct launch_shape *shape) {
    uint64_t threads = extent_volume(shape->block);
    uint64_t key = threads << 32 | shape->shared_bytes;
    uint64_t last = target->last_shape;
    if (last >> 8 == key) return last & UINT8_MAX;
    uint64_t warps = kernels_blocks_at_once(target->function, shape, 0) * (rounded_up(threads, WARP) / WARP);
    unsigned registers = (unsigned)max_u64(warps ? registers_for_warps(rounded_up(warps, QUARTERS) / QUARTERS) : 0,
                                           registers_for_any_shape(target));
    target->last_shape = key << 8 | registers;
    return registers;
}

static unsigned registers_for_one_block(const struct launch_shape *shape) {
    return registers_for_warps(rounded_up(extent_volume(shape->block), (uint64_t)WARP * QUARTERS) / WARP / QUARTERS);
}

static unsigned checks_asked_for(void) {
    static const unsigned pairs[][2] = {{CHECK_MEMCHECK, REWRITE_BOUNDS},     {CHECK_STREAMCHECK, REWRITE_FOOTPRINT},
                                        {CHECK_INITCHECK, REWRITE_UNWRITTEN}, {CHECK_RACECHECK, REWRITE_RACES},
                                        {CHECK_SYNCCHECK, REWRITE_BARRIERS},  {CHECK_NANCHECK, REWRITE_NANS}};
    unsigned checks = 0;
    for (size_t i = 0; i < COUNT_OF(pairs); i++) checks |= settings_check(pairs[i][0]) ? pairs[i][1] : 0;
    return checks;
}

static void make(void *data) {
    struct job *job = data;
    const struct wish *wish = job->wish;
    struct twin_request request = {job->target->request, wish->context, wish->kernel, job->target->function};
    request.rewrite.checks = checks_asked_for() & ~(wish->use == USE_REPEAT ? REWRITE_RACES : 0U);
    request.rewrite.has_no_room = job->variant == &job->target->variants[wish->use][FIT_NO_ROOM];
    request.rewrite.is_for_graph = wish->use == USE_GRAPH;
    request.rewrite.registers_max = job->registers_max;
    if (job->block != LARGEST_BLOCK)
        request.rewrite.registers_if_free =
            (unsigned)min_u64(job->registers_max + REGISTER_UNIT, registers_for_one_block(&wish->shape));
    uint64_t shared =
        (uint64_t)kernels_attribute(job->target->function, KERNEL_STATIC_SHARED) + wish->shape.shared_bytes;
    if (job->block != LARGEST_BLOCK)
        request.rewrite.shared_times =
            (unsigned)((uint64_t)contexts_gpu_attribute(wish->context->gpu, DEVICE_SHARED_MAX) /
                       (shared + SHARED_SLACK));
    memcpy(request.rewrite.block, job->block, sizeof request.rewrite.block);
    struct twin *twin = NULL;
    job->obstacle = quiet_begin(wish->context);
    if (!job->obstacle) job->failure = twin_make(&request, &twin);
    quiet_end();
    if (twin) omissions_tell_all(twin);
    job->variant->twin = twin;
}

COLD static struct pick make_variant(const struct wish *wish, struct target *target, enum fit fit) {
    if (contexts_allocating() != wish->context) return targets_refuse(wish->kernel, OTHER_CONTEXT);
    struct variant *variant = &target->variants[wish->use][fit];
    struct job job = {wish, target, variant,
                      .registers_max = fit != FIT_FIRST_SHAPE ? registers_for_any_shape(target)
                                                              : registers_for_shape(target, &wish->shape),
                      .block = fit != FIT_FIRST_SHAPE ? LARGEST_BLOCK : wish->shape.block};
    mutex_lock(&making);
    if (!variant->twin && !variant->unchecked && !own_stack_run(make, &job)) job.failure = ARENA_NO_MEMORY;
    if (job.failure) variant->unchecked = targets_refuse(wish->kernel, job.failure).unchecked;
    mutex_unlock(&making);
    return job.obstacle ? targets_refuse(wish->kernel, job.obstacle)
                        : (struct pick){variant->twin, .unchecked = variant->unchecked};
}

static struct pick variant_of(const struct wish *wish, struct target *target, enum fit fit) {
    const struct variant *variant = &target->variants[wish->use][fit];
    struct pick pick = {variant->twin, .unchecked = variant->unchecked};
    return LIKELY(pick.twin || pick.unchecked) ? pick : make_variant(wish, target, fit);
}

/* The twin must not succeed where the original would fail. */
static bool original_can_launch(const struct wish *wish, const struct target *target) {
    uint64_t threads = extent_volume(wish->shape.block);
    if (!threads || threads > (uint64_t)target->threads_max) return false;
    return !wish->is_cooperative ||
           extent_volume(wish->shape.grid) <=
               kernels_blocks_at_once(target->function, &wish->shape, 0) *
                   (uint64_t)contexts_gpu_attribute(wish->context->gpu, DEVICE_MULTIPROCESSORS);
}

static bool fits(const struct twin *twin, struct target *target, const struct wish *wish) {
    const struct launch_shape *shape = &wish->shape;
    bool is_free = twin->rewritten.may_lose_occupancy && !wish->is_cooperative;
    const uint32_t *most = twin->rewritten.block;
    unsigned registers = (unsigned)twin->registers;
    return shape->block[0] <= most[0] && shape->block[1] <= most[1] && shape->block[2] <= most[2] &&
           (registers <= registers_for_any_shape(target) || (is_free && registers <= registers_for_one_block(shape)) ||
            registers <= registers_for_shape(target, shape));
}

static struct pick with_room(const struct wish *wish, struct target *target, enum fit fit) {
    struct pick pick = variant_of(wish, target, fit);
    if (!pick.twin) return pick;
    if (fit == FIT_FIRST_SHAPE && !fits(pick.twin, target, wish)) return with_room(wish, target, FIT_ANY_SHAPE);
    twin_follow_settings(pick.twin, target->function);
    if (!room_is_needed(&pick.twin->rewritten.room)) return pick;
    if (wish->shape.shared_bytes > twin_dynamic_shared_max(pick.twin))
        return targets_refuse(wish->kernel, CANNOT_LAUNCH);
    if (block_room_choose(pick.twin, target->function, wish, &pick.room)) return pick;
    return with_room(wish, target, pick.twin->rewritten.room.has_small_cells ? FIT_ANY_SHAPE : FIT_NO_ROOM);
}

struct pick targets_pick(const struct wish *wish) {
    if (!wish->kernel || !wish->context || !wish->context->gpu) return targets_refuse(wish->kernel, NOT_SEEN);
    struct target *target = find(wish);
    if (UNLIKELY(!target) && !(target = add(wish))) return targets_refuse(wish->kernel, OTHER_CONTEXT);
    if (target->unchecked) return (struct pick){.unchecked = target->unchecked};
    if (!original_can_launch(wish, target)) return targets_refuse(wish->kernel, CANNOT_LAUNCH);
    return with_room(wish, target, FIT_FIRST_SHAPE);
}

/* A handle that we know nothing of can come to mean another kernel at any unload. */
void targets_withdraw(const struct module_code *code, const struct context *context) {
    mutex_lock(&making);
    mutex_lock(&listing);
    for (struct target *target = targets; target; target = target->next) {
        bool is_gone = !target->code || target->code == code || target->context == context;
        if (is_gone && map_get(&by_key, target->key) == target) map_take(&by_key, target->key);
    }
    mutex_unlock(&listing);
    mutex_unlock(&making);
}

/* Unloading would wait for all work, so a twin stays loaded in a context that is busy. */
static void discard(struct target *target, bool has_context) {
    for (size_t i = 0; i < (size_t)TWIN_USES * FIT_COUNT; i++) {
        struct twin *twin = target->variants[i / FIT_COUNT][i % FIT_COUNT].twin;
        if (twin && has_context && quiet_is_now(target->context)) twin_unload(twin, target->context);
        if (twin) violations_retire(twin);
    }
    free(target);
}

void targets_free(const struct module_code *code, const struct context *context) {
    mutex_lock(&making);
    for (struct target **link = &targets, *target; (target = *link);) {
        if (code ? target->code != code : target->context != context) {
            link = &target->next;
            continue;
        }
        *link = target->next;
        discard(target, code != NULL);
    }
    if (code) sources_forget(code);
    mutex_unlock(&making);
}

static void forget(void) {
    targets = NULL;
    by_key = (struct map){0};
}

IN_FORKED_CHILD(forget)
