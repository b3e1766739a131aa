#include "checks/kernel/targets.h"

#include <stdlib.h>
#include <sys/queue.h>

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
#include "state/allocations.h"
#include "state/own_calls.h"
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
    LIST_ENTRY(target) link;
    struct target *next_of_code;
    uint64_t key;
    const struct module_code *code;
    const struct context *context;
    void *function;
    struct rewrite_request request;
    int threads_max;
    unsigned registers;
    struct unchecked_kernel *unchecked; /* if it has no twin for any launch */
    struct variant {
        struct twin *_Atomic twin;
        struct unchecked_kernel *_Atomic unchecked;
        _Atomic uint64_t free_bytes, allocations_version; /* when it last lacked memory */
        atomic_bool lacks_memory;
    } variants[TWIN_USES][FIT_COUNT];
    _Atomic uint64_t
        last_shape; /* its threads from bit 40, its shared memory from bit 8, and the registers it allows */
};

STATIC_MUTEX(making, RANK_CHECK_CALL);
STATIC_MUTEX(listing, RANK_CHECK_DATA);
static LIST_HEAD(, target) targets;
static struct map by_key, by_code;

struct pick targets_refuse(const struct kernel *kernel, const char *reason) {
    return (struct pick){.unchecked = kernel_coverage_counter(kernel_signature(kernel), reason)};
}

static uint64_t key_of(const struct wish *wish) {
    return hash_mix(hash_mix(0, (uintptr_t)wish->handle), (uintptr_t)wish->context);
}

/* One of the two is set, or none. A target without twins can be freed at any unload, so it is not given. */
struct found {
    struct target *target;
    struct unchecked_kernel *unchecked;
};

static struct found found_in(struct target *target) {
    return target && target->unchecked ? (struct found){.unchecked = target->unchecked} : (struct found){target, NULL};
}

static struct found find(const struct wish *wish) {
    mutex_lock(&listing);
    struct found found = found_in(map_get(&by_key, key_of(wish)));
    mutex_unlock(&listing);
    return found;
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
    target->registers = (unsigned)kernels_attribute(target->function, KERNEL_REGISTERS);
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

static struct target *new_target(const struct wish *wish, void *function) {
    struct target *target = malloc(sizeof *target);
    if (!target) return NULL;
    *target = (struct target){.key = key_of(wish), .context = wish->context, .function = function};
    const char *failure = examine(wish, target);
    if (failure) target->unchecked = targets_refuse(wish->kernel, failure).unchecked;
    target->next_of_code = map_get(&by_code, (uintptr_t)target->code);
    if (!map_put(&by_code, (uintptr_t)target->code, target)) {
        free(target);
        return NULL;
    }
    LIST_INSERT_HEAD(&targets, target, link);
    mutex_lock(&listing);
    map_put(&by_key, target->key, target);
    mutex_unlock(&listing);
    return target;
}

COLD static struct found add(const struct wish *wish) {
    void *function = contexts_allocating() == wish->context ? function_of(wish) : NULL;
    if (!function) return (struct found){0};
    mutex_lock(&making);
    struct found found = find(wish);
    if (!found.target && !found.unchecked) found = found_in(new_target(wish, function));
    mutex_unlock(&making);
    return found;
}

/* Each quarter of a multiprocessor has its own registers. */
static unsigned registers_for_warps(uint64_t warps_per_quarter) {
    return (unsigned)min_u64(QUARTER_REGISTERS / max_u64(warps_per_quarter, 1) / REGISTER_UNIT * REGISTER_UNIT,
                             REGISTERS_MAX);
}

static unsigned registers_for_any_shape(const struct target *target) {
    uint64_t registers = rounded_up(max_u64(target->registers, 1), REGISTER_UNIT);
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
    struct twin_request request = {job->target->request, wish->context, wish->kernel, job->target->function,
                                   job->target->code};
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

static uint64_t free_bytes(const struct context *context) {
    size_t bytes = 0;
    struct own_calls calls;
    if (own_calls_enter(&calls, context)) DRIVER(cuMemGetInfo_v2, &bytes, &(size_t){0});
    own_calls_leave(&calls);
    return bytes;
}

/* A twin that has lacked memory is tried again once more is free than was then. */
static bool still_lacks_memory(struct variant *variant, const struct context *context) {
    uint64_t version = allocations_version();
    return variant->lacks_memory && (atomic_exchange(&variant->allocations_version, version) == version ||
                                     free_bytes(context) <= variant->free_bytes);
}

COLD static struct pick make_variant(const struct wish *wish, struct target *target, enum fit fit) {
    if (contexts_allocating() != wish->context) return targets_refuse(wish->kernel, OTHER_CONTEXT);
    struct variant *variant = &target->variants[wish->use][fit];
    if (still_lacks_memory(variant, wish->context)) return targets_refuse(wish->kernel, TWIN_NO_MEMORY);
    struct job job = {wish, target, variant,
                      .registers_max = fit != FIT_FIRST_SHAPE ? registers_for_any_shape(target)
                                                              : registers_for_shape(target, &wish->shape),
                      .block = fit != FIT_FIRST_SHAPE ? LARGEST_BLOCK : wish->shape.block};
    mutex_lock(&making);
    if (!variant->twin && !variant->unchecked && !own_stack_run(make, &job)) job.failure = ARENA_NO_MEMORY;
    if (job.failure == TWIN_NO_MEMORY) {
        variant->free_bytes = free_bytes(wish->context);
        variant->lacks_memory = true;
        job.obstacle = job.failure;
    } else if (job.failure) {
        variant->unchecked = targets_refuse(wish->kernel, job.failure).unchecked;
    }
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
    struct found found = find(wish);
    if (UNLIKELY(!found.target && !found.unchecked)) found = add(wish);
    if (found.unchecked) return (struct pick){.unchecked = found.unchecked};
    struct target *target = found.target;
    if (!target) return targets_refuse(wish->kernel, OTHER_CONTEXT);
    if (!original_can_launch(wish, target)) return targets_refuse(wish->kernel, CANNOT_LAUNCH);
    return with_room(wish, target, FIT_FIRST_SHAPE);
}

static void withdraw(const struct target *target) {
    mutex_lock(&listing);
    if (map_get(&by_key, target->key) == target) map_take(&by_key, target->key);
    mutex_unlock(&listing);
}

static void unlist(struct target *target) {
    struct target *first = map_get(&by_code, (uintptr_t)target->code);
    struct target **link = &first;
    while (*link != target) link = &(*link)->next_of_code;
    *link = target->next_of_code;
    if (first) map_put(&by_code, (uintptr_t)target->code, first);
    if (!first) map_take(&by_code, (uintptr_t)target->code);
    LIST_REMOVE(target, link);
}

static void discard(struct target *target) {
    withdraw(target);
    unlist(target);
    for (size_t i = 0; i < (size_t)TWIN_USES * FIT_COUNT; i++) {
        struct twin *twin = target->variants[i / FIT_COUNT][i % FIT_COUNT].twin;
        if (twin) twin_retire_module(twin, target->context);
        if (twin) violations_retire(twin);
    }
    free(target);
}

/* A handle that we know nothing of can come to mean another kernel at any unload. */
void targets_withdraw(const struct module_code *code) {
    mutex_lock(&making);
    for (struct target *target; (target = map_get(&by_code, 0));) discard(target);
    for (struct target *target = map_get(&by_code, (uintptr_t)code); target; target = target->next_of_code)
        withdraw(target);
    mutex_unlock(&making);
}

void targets_free(const struct module_code *code) {
    mutex_lock(&making);
    for (struct target *target; (target = map_get(&by_code, (uintptr_t)code));) {
        const struct context *context = target->context;
        bool has_twins = !target->unchecked;
        discard(target);
        if (has_twins && quiet_is_now(context)) twin_unload_retired(context);
    }
    sources_forget(code);
    mutex_unlock(&making);
}

void targets_end_with(const struct context *context) {
    mutex_lock(&making);
    for (struct target *next = LIST_FIRST(&targets), *target; (target = next);) {
        next = LIST_NEXT(target, link);
        if (target->context == context) discard(target);
    }
    twin_end_with(context);
    mutex_unlock(&making);
}

static void forget(void) {
    LIST_INIT(&targets);
    by_key = by_code = (struct map){0};
}

IN_FORKED_CHILD(forget)
