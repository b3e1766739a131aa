/* The table of allocations beside a model: a plain list of live allocations, and a log of every free. */
#include "../property.h"
#include "state/allocations.h"

enum { SEEDS = 8, STEPS = 20000, SPACE = 512, LARGEST = 24 };

static const struct context owners[2];

static struct {
    struct allocation live[SPACE + 1]; /* by its start */
    struct {
        struct allocation allocation; /* of size 0 once the free is undone */
        uint64_t clock;
    } freed[SEEDS * (STEPS + SPACE)];
    size_t freed_count;
    uint64_t clock;
} model;

static bool same(const struct allocation *a, const struct allocation *b) {
    return a->start == b->start && a->size == b->size && a->kind == b->kind && a->owner == b->owner &&
           a->extra_opens == b->extra_opens;
}

static bool touches(const struct allocation *allocation, uintptr_t start, uintptr_t end) {
    return allocation->size && start < end && allocation->start < end && start < allocation->start + allocation->size;
}

/* An IPC allocation that is opened again has the size that it had. */
static void add(uintptr_t start) {
    static const uint8_t kinds[] = {ALLOCATION_DEVICE, ALLOCATION_DEVICE, ALLOCATION_IPC, ALLOCATION_GRAPH};
    struct allocation allocation = {start, pick(LARGEST + 1), .owner = pick(3) ? &owners[pick(2)] : NULL,
                                    .kind = PICK(kinds)};
    bool reopens =
        model.live[start].size && model.live[start].kind == ALLOCATION_IPC && allocation.kind == ALLOCATION_IPC;
    if (reopens) allocation.size = model.live[start].size;
    allocations_add(&allocation);
    model.live[start].extra_opens += reopens;
    if (reopens || !allocation.size) return;
    for (size_t i = 0; i <= SPACE; i++) {
        if (touches(&model.live[i], start, start + allocation.size)) model.live[i] = (struct allocation){0};
    }
    model.live[start] = allocation;
}

static void log_free(struct allocation allocation) {
    if (allocation.kind == ALLOCATION_GRAPH) return;
    model.freed[model.freed_count].allocation = allocation;
    model.freed[model.freed_count++].clock = model.clock;
}

static void release(uintptr_t start, bool fails) {
    struct allocation *live = &model.live[start];
    struct pending_free pending = allocations_begin_free(start, (struct release){.clock = ++model.clock});
    HOLDS((pending.record ? pending.record->size : 0) == (live->extra_opens ? 0 : live->size), "at %zu", start);
    allocations_end_free(pending, !fails);
    if (!live->size) return;
    if (live->extra_opens) {
        live->extra_opens -= !fails;
        return;
    }
    log_free(fails ? (struct allocation){.kind = live->kind} : *live);
    if (!fails) *live = (struct allocation){0};
}

static void end_owner(const struct context *owner) {
    allocations_free_owned(owner, (struct release){.clock = ++model.clock});
    for (struct allocation *live = model.live; live <= model.live + SPACE; live++) {
        if (live->owner != owner) continue;
        log_free(*live);
        *live = (struct allocation){0};
    }
}

static void compare_range(uintptr_t start, uintptr_t end) {
    const struct allocation *lowest = NULL;
    const struct allocation *highest = NULL;
    for (size_t i = start > LARGEST ? start - LARGEST : 0; i < end && i <= SPACE; i++) {
        if (touches(&model.live[i], start, end)) highest = &model.live[i];
        if (!lowest) lowest = highest;
    }
    struct allocation found;
    HOLDS(allocations_find_lowest(start, end, &found) ? lowest && same(&found, lowest) : !lowest, "from %zu", start);
    HOLDS(allocations_find_highest(start, end, &found) ? highest && same(&found, highest) : !highest, "from %zu",
          start);
    if (end == start + 1)
        HOLDS(allocations_find(start, &found) ? lowest && same(&found, lowest) : !lowest, "at %zu", start);
}

static void compare_freed(uintptr_t address) {
    size_t oldest = model.freed_count - min_u64(model.freed_count, FREED_ALLOCATIONS_KEPT);
    size_t after = model.freed_count;
    while (after > oldest && !touches(&model.freed[after - 1].allocation, address, address + 1)) after--;
    struct freed_allocation found;
    HOLDS(allocations_find_freed(address, &found) == (after > oldest), "at %zu", address);
    if (after == oldest) return;
    HOLDS(same(&found.allocation, &model.freed[after - 1].allocation), "at %zu", address);
    HOLDS(found.release.clock == model.freed[after - 1].clock, "at %zu", address);
}

static void compare_visited(const struct allocation *allocation, void *count) {
    HOLDS(same(allocation, &model.live[allocation->start]), "at %zu", allocation->start);
    ++*(size_t *)count;
}

static void compare_all(void) {
    size_t live = 0;
    size_t visited = 0;
    for (size_t i = 0; i <= SPACE; i++) live += model.live[i].size > 0;
    allocations_visit(compare_visited, &visited);
    HOLDS(visited == live, "%zu and %zu", visited, live);
}

/* A step goes back to the last address often, so that allocations are reopened and freed, and not only replaced. */
Test(allocations_model, agree_with_a_plain_model_under_random_use) {
    FOR_EACH_SEED(SEEDS) {
        for (uintptr_t step = 0, at = 1; step < STEPS; step++) {
            if (pick(3) == 0) at = 1 + pick(SPACE);
            pick(2) ? add(at) : release(at, pick(4) == 0);
            if (pick(500) == 0) end_owner(&owners[pick(2)]);

            uintptr_t address = pick(SPACE + 2 * LARGEST);
            compare_range(address, address + (pick(2) ? 1 : pick(40)));
            compare_freed(address);
            if (step % 64 == 0) compare_all();
        }
    }
    cr_assert_gt(model.freed_count, 2 * FREED_ALLOCATIONS_KEPT);
}
