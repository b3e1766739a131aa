#include "checks/kernel/sampling.h"

#include "checks/kernel/objects.h"
#include "checks/kernel/site_lines.h"

/* What a launch may spend. The first launches from a place are thorough. */
static const struct effort {
    uint64_t lines;        /* for each class of accesses */
    uint64_t readers;      /* the threads that enter a read of one class */
    uint64_t loop_entries; /* of all threads together */
    uint64_t loop_entries_each;
} USUAL = {256, 1 << 14, 1 << 16, 256}, THOROUGH = {1 << 17, 1 << 22, 1 << 24, ENTRIES_MAX};

enum { THOROUGH_LAUNCHES = 2, THOROUGH_THREADS = 1 << 18 };

enum { CELLS_MIN = 64, CELLS_MAX = 1 << 20, PLACES = 1 << 14 };

/* How often a loop is taken to turn, and to reach another line. */
enum { TURNS = 256, LINES_PER_LOOP = 16, LOOP_ENTRIES_EACH_MIN = 4 };

static const uint64_t THREADS_MAX = UINT64_C(1) << 32;

static uint64_t threads_of(const struct launch_shape *shape) {
    return min_u64(extent_volume(shape->grid), THREADS_MAX) * min_u64(extent_volume(shape->block), 1024);
}

/* Places that share a counter, or threads that race for one, only make a launch less thorough. */
static bool is_early_at_its_place(const struct checked_launch *launch) {
    static _Atomic uint32_t spent[PLACES];
    _Atomic uint32_t *own = &spent[site_hash((uintptr_t)launch->kernel, launch->site) % PLACES];
    if (*own >= THOROUGH_THREADS) return false;
    *own += min_u64(max_u64(threads_of(&launch->shape), 1024), THOROUGH_THREADS / THOROUGH_LAUNCHES);
    return true;
}

/* A pointer to the start of one object has the bounds of the one that ends there too, which few kernels mean. */
static uintptr_t own_start(const struct root_values *values, struct bounds bounds) {
    uintptr_t pointer = values->words[0];
    struct allocation found;
    struct piece piece;
    if ((int64_t)pointer <= bounds.low || (int64_t)pointer >= bounds.high) return (uintptr_t)bounds.low;
    bool is_start = (pieces_exist() && pieces_find(pointer, &piece) && piece.allocation.start == pointer) ||
                    (allocations_find(pointer, &found) && found.start == pointer && !object_of(&found).is_mapping);
    return is_start ? pointer : (uintptr_t)bounds.low;
}

static struct reach reach_of(const struct twin *twin, const struct access_class *class,
                             const struct root_values *values, const struct launch_block *block) {
    struct reach reach = {0, UINTPTR_MAX, class->touch, .is_observed = class->is_observed};
    const struct named_size *variable =
        class->origin == FROM_VARIABLE ? &twin->rewritten.variables[class->index] : NULL;
    if (variable && variable->size) {
        reach.start = variable->address;
        reach.end = variable->address + variable->size;
    } else if (class->origin == FROM_ARGUMENT && !bounds_are_open(block->bounds[class->index]) &&
               block->bounds[class->index].low >= 0) {
        reach.start = own_start(&values[class->index], block->bounds[class->index]);
        reach.end = (uintptr_t)block->bounds[class->index].high;
    }
    return reach;
}

static uint64_t most_lines(const struct access_class *class, const struct reach *reach, uint64_t threads) {
    uint64_t accesses = min_u64(threads, THREADS_MAX) * class->sites * (class->repeats ? TURNS : 1);
    return min_u64(accesses, (reach->end - reach->start) / LINE_BYTES + 2);
}

/* Where all threads read the same few lines, a few blocks show them as well. */
static uint32_t share_of_blocks(const struct access_class *class, uint64_t threads, uint32_t rate,
                                const struct effort *effort) {
    double chance = (double)rate / UINT32_MAX * (double)class->sites * (class->repeats ? LINES_PER_LOOP : 1);
    double readers = (double)threads * (chance < 1 ? chance : 1);
    return readers <= (double)effort->readers ? UINT32_MAX
                                              : (uint32_t)(UINT32_MAX * ((double)effort->readers / readers));
}

/* Returns the capacity of the table that these rates need, or 0. */
static uint32_t set_rates(const struct rewritten *rewritten, struct footprint *footprint, uint64_t threads,
                          const struct effort *effort, struct sampling *sampling) {
    uint64_t lines[RATES_MAX] = {0};
    for (size_t i = 0; i < rewritten->class_count; i++)
        lines[rewritten->classes[i].rate] += most_lines(&rewritten->classes[i], &footprint->reaches[i], threads);
    uint64_t quota = min_u64(effort->lines, CELLS_MAX / 2 / rewritten->class_count) + 2;
    uint64_t entries =
        min_u64(max_u64(effort->loop_entries / threads, LOOP_ENTRIES_EACH_MIN), effort->loop_entries_each);
    uint64_t expected = 0;
    for (size_t i = 0; i < RATES_MAX; i++) {
        uint64_t rate = lines[i] <= quota ? UINT32_MAX : (quota << 32) / lines[i];
        sampling->rates[i] = (uint32_t)(max_u64(rate & ~(uint64_t)ENTRIES_MAX, ENTRIES_MAX + 1) | entries);
        expected += min_u64(lines[i], quota);
    }
    for (size_t i = 0; i < rewritten->class_count; i++) {
        const struct access_class *class = &rewritten->classes[i];
        bool can_thin = class->rate && class->touch == TOUCH_READ;
        sampling->blocks[class->rate] =
            can_thin ? share_of_blocks(class, threads, sampling->rates[class->rate], effort) : UINT32_MAX;
        footprint->reaches[i].is_sampled =
            class->is_inexact || lines[class->rate] > quota || sampling->blocks[class->rate] != UINT32_MAX;
    }
    uint32_t capacity = CELLS_MIN;
    while (capacity < 2 * expected && capacity < CELLS_MAX) capacity *= 2;
    return expected ? capacity : 0;
}

struct footprint *sampling_prepare(const struct twin *twin, const struct checked_launch *launch, struct stream *stream,
                                   const struct root_values *values, struct launch_block *block) {
    const struct rewritten *rewritten = &twin->rewritten;
    if (!(rewritten->checks & REWRITE_FOOTPRINT)) return NULL;
    struct sampling *sampling = memset(&block->sampling, 0, sizeof *sampling);
    struct footprint *footprint = stream ? footprint_new(rewritten->class_count) : NULL;
    if (!footprint) return NULL;
    footprint->twin = twin->number;
    footprint->locate = site_lines_of_number;
    footprint->habits = rewritten->habits;
    footprint->reach_count = rewritten->class_count;
    for (size_t i = 0; i < rewritten->class_count; i++)
        footprint->reaches[i] = reach_of(twin, &rewritten->classes[i], values, block);
    uint64_t threads = max_u64(threads_of(&launch->shape), 1);
    for (int is_thorough = rewritten->class_count ? is_early_at_its_place(launch) : -1; is_thorough >= 0;
         is_thorough--) {
        uint32_t capacity = set_rates(rewritten, footprint, threads, is_thorough ? &THOROUGH : &USUAL, sampling);
        if (!capacity) break;
        if (!footprint_reserve(footprint, stream, capacity, is_thorough)) continue;
        sampling->cells = footprint->table;
        sampling->last_cell = capacity - 1;
        sampling->salt = footprint->salt;
        return footprint;
    }
    *sampling = (struct sampling){0};
    return footprint;
}
