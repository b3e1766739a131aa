#include "track/blocks.h"

#include <criterion/criterion.h>

#include "explain/phrase.h"

static void add(uintptr_t start, size_t size) { blocks_add(&(struct block){.start = start, .size = size}); }

static void count_block(const struct block *block, void *count) { ++*(size_t *)count; }

static size_t live_blocks(void) {
    size_t count = 0;
    blocks_visit(count_block, &count);
    return count;
}

Test(blocks, only_the_last_freed_ones_are_remembered) {
    for (uintptr_t i = 1; i <= FREED_BLOCKS_KEPT + 1; i++) {
        add(i * 16, 8);
        blocks_free(i * 16, (struct release){.clock = i});
    }
    struct freed_block freed;
    cr_assert_not(blocks_find_freed(16, &freed));
    cr_assert_not(blocks_find_freed(40, &freed));
    cr_assert(blocks_find_freed(39, &freed) && freed.release.clock == 2);
}

Test(blocks, a_free_that_failed_leaves_no_trace) {
    add(100, 8);
    struct freed_block freed = blocks_free(100, (struct release){0});
    blocks_undo_free(&freed);
    cr_assert_not(blocks_find_freed(100, &freed));
    cr_assert(blocks_find(107, &freed.block));
}

Test(blocks, hold_a_million_and_end_with_their_owner) {
    const struct context owner = {0};
    for (uintptr_t i = 1; i <= 1000000; i++) {
        blocks_add(&(struct block){.start = i * 512, .size = 500, .owner = i % 4 ? &owner : NULL});
    }
    cr_assert_eq(live_blocks(), 1000000);
    blocks_free_owned(&owner, (struct release){0});
    cr_assert_eq(live_blocks(), 250000);
    struct block found;
    cr_assert(blocks_find_lowest(777 * 512, UINTPTR_MAX, &found) && found.start == 780 * 512);
}

Test(phrases, sizes_keep_their_digits) {
    cr_assert_str_eq(phrase_of_size(1048575).chars, "1048575 bytes");
    cr_assert_str_eq(phrase_of_size(3 << 29).chars, "1610612736 bytes (1.5 GiB)");
    cr_assert_str_eq(phrase_of_size(UINT64_MAX).chars, "18446744073709551615 bytes (16.0 EiB)");
}
