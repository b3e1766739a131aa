#include "state/allocations.h"

#include <criterion/criterion.h>

static void add(uintptr_t start, size_t size) { allocations_add(&(struct allocation){.start = start, .size = size}); }

static void count_allocation(const struct allocation *allocation, void *count) { ++*(size_t *)count; }

static size_t live_allocations(void) {
    size_t count = 0;
    allocations_visit(count_allocation, &count);
    return count;
}

Test(allocations, only_the_last_freed_ones_are_remembered) {
    for (uintptr_t i = 1; i <= FREED_ALLOCATIONS_KEPT + 1; i++) {
        add(i * 16, 8);
        allocations_end_free(allocations_begin_free(i * 16, (struct release){.clock = i}), true);
    }
    struct freed_allocation freed;
    cr_assert_not(allocations_find_freed(16, &freed));
    cr_assert_not(allocations_find_freed(40, &freed));
    cr_assert(allocations_find_freed(39, &freed) && freed.release.clock == 2);
}

Test(allocations, a_free_that_failed_leaves_no_trace) {
    add(100, 8);
    struct pending_free pending = allocations_begin_free(100, (struct release){0});
    struct freed_allocation freed;
    cr_assert(allocations_find_freed(100, &freed));
    allocations_end_free(pending, false);
    cr_assert_not(allocations_find_freed(100, &freed));
    cr_assert(allocations_find(107, &freed.allocation));
}

Test(allocations, hold_a_million_and_end_with_their_owner) {
    const struct context owner = {0};
    for (uintptr_t i = 1; i <= 1000000; i++) {
        allocations_add(&(struct allocation){.start = i * 512, .size = 500, .owner = i % 4 ? &owner : NULL});
    }
    cr_assert_eq(live_allocations(), 1000000);
    allocations_free_owned(&owner, (struct release){0});
    cr_assert_eq(live_allocations(), 250000);
    struct allocation found;
    cr_assert(allocations_find_lowest(777 * 512, UINTPTR_MAX, &found) && found.start == 780 * 512);
}
