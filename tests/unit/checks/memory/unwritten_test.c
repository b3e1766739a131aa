/* Which runs of unwritten bytes count, and which are padding. */
#include <criterion/criterion.h>

#include "checks/memory/kernel_abi.h"
#include "checks/memory/unwritten.h"

enum { DEVICE = 0x7f000200 };

static uint8_t host[1 << 16];

static void start(void) {
    for (size_t i = 0; i < sizeof host; i++) host[i] = pattern_byte(PATTERN_UNWRITTEN, DEVICE + i);
}

/* Writes `size` bytes at `offset` in each of `count` items. */
static void write_each(size_t count, size_t period, size_t offset, size_t size) {
    for (size_t i = 0; i < count; i++) memset(host + i * period + offset, 0, size);
}

static struct unwritten count_in(size_t width, size_t height, size_t pitch, bool is_pitched) {
    struct transfer transfer = {.dst = {.pointer = (uintptr_t)host, .pitch = pitch},
                                .src = {.pointer = DEVICE, .pitch = pitch},
                                .width = width,
                                .height = height,
                                .depth = 1};
    return unwritten_count(&transfer, is_pitched, NULL);
}

static uint64_t bytes_in(size_t size) { return count_in(size, 1, 0, false).bytes; }

TestSuite(unwritten, .init = start);

Test(unwritten, all_of_a_copy_counts_from_one_word_on) {
    for (size_t size = 1; size < 100; size++) cr_assert_eq(bytes_in(size), size < 4 ? 0 : size);
}

Test(unwritten, a_lone_run_counts_to_the_byte_wherever_it_lies) {
    for (size_t first = 0; first < 200; first++) {
        for (size_t length = 16; length < 60; length++) {
            start();
            write_each(1, 0, 0, first);
            write_each(1, 0, first + length, 1000);
            struct unwritten found = count_in(1000, 1, 0, false);
            size_t end = (first + length) / 4 * 4;
            bool precedes_aligned_member = length < (end & -end) + 4;
            cr_assert(found.bytes == (length < 20 ? 0 : length) || (precedes_aligned_member && !found.bytes));
            cr_assert(!found.bytes || found.first == DEVICE + first);
        }
    }
}

Test(unwritten, the_padding_of_rows_is_spared_but_not_a_row) {
    write_each(8, 512, 0, 100);
    cr_assert_eq(bytes_in(4096), 0);
    cr_assert_eq(bytes_in(1024), 0);
    cr_assert_eq(bytes_in(612), 0);
    cr_assert_eq(bytes_in(4608), 412 + 512);
    cr_assert_eq(count_in(100, 10, 512, true).bytes, 200);
    cr_assert_eq(count_in(100, 10, 512, true).first, DEVICE + 4096);
}

Test(unwritten, the_padding_of_structs_is_spared_even_if_a_member_matches) {
    write_each(100, 128, 16, 16);
    write_each(100, 128, 64, 8);
    write_each(3, 128, 0, 1);
    write_each(96, 128, 512, 1);
    for (size_t count = 1; count <= 100; count++) cr_assert_eq(bytes_in(count * 128), 0, "%zu structs", count);
    cr_assert_gt(bytes_in((size_t)110 * 128), 1280);
}

Test(unwritten, columns_count_where_the_rows_have_no_padding) {
    write_each(8, 512, 0, 100);
    cr_assert_eq(count_in(400, 8, 512, false).bytes, 8UL * 300);
    cr_assert_eq(count_in(4096, 1, 0, true).bytes, 8UL * 412);
    cr_assert_eq(count_in(512, 8, 512, false).bytes, 0);
}

Test(unwritten, one_large_struct_is_spared_but_not_a_tail) {
    write_each(1, 0, 0, 4);
    write_each(1, 0, 64, 3996);
    cr_assert_eq(bytes_in(256), 0);
    write_each(1, 0, 0, 64);
    cr_assert_eq(bytes_in(4096), 36);
}

Test(unwritten, scattered_runs_count) {
    write_each(1, 0, 0, 100);
    write_each(1, 0, 300, 8);
    write_each(1, 0, 1004, 400);
    cr_assert_eq(bytes_in(2000), 200 + 696 + 596);
}

static const uint32_t EVERYDAY[] = {0xffffffff, 0x7fffffff, 0x7fff7fff, 0xff7fffff, 0x7fc00000, 0xfffffffb, 0xffff8ad0};

static void write_words(size_t first, size_t end, uint32_t word) {
    for (size_t at = first; at < end; at += sizeof word) memcpy(host + at, &word, sizeof word);
}

static uint64_t bytes_between(size_t first, size_t end) {
    struct transfer transfer = {.dst = {.pointer = (uintptr_t)host + first},
                                .src = {.pointer = DEVICE + first},
                                .width = end - first,
                                .height = 1,
                                .depth = 1};
    return unwritten_count(&transfer, false, NULL).bytes;
}

Test(unwritten, minus_one_and_nan_are_written_wherever_they_lie) {
    cr_assert_eq(bytes_between(12, 20), 8);
    for (size_t i = 0; i < COUNT_OF(EVERYDAY); i++) {
        write_words(0, 4096, EVERYDAY[i]);
        for (size_t first = 0; first < 16; first++) {
            for (size_t size = 1; size < 600; size++) cr_assert_eq(bytes_between(first, first + size), 0);
        }
    }
}

Test(unwritten, an_array_of_the_patterns_own_word_is_written) {
    cr_assert_eq(bytes_in(4096), 4096);
    write_words(0, 4096, RARE_NAN_WORD);
    for (size_t size = 16; size <= 4096; size += 4) cr_assert_eq(bytes_in(size), 0);
}

Test(unwritten, minus_one_and_nan_beside_a_run_do_not_lengthen_it) {
    for (size_t i = 0; i < COUNT_OF(EVERYDAY); i++) {
        start();
        write_words(0, 1000, EVERYDAY[i]);
        write_words(3000, 5000, EVERYDAY[i]);
        cr_assert_eq(bytes_in(5000), 2000, "%x", EVERYDAY[i]);
    }
}

/* How many values of this format in 4 KiB of the pattern are no NaN. */
static size_t numbers_in(struct pattern pattern, size_t size, uint64_t infinity) {
    size_t numbers = 0;
    for (uintptr_t at = DEVICE; at < DEVICE + 4096; at += size) {
        uint64_t bits = 0;
        for (size_t i = 0; i < size; i++) bits |= (uint64_t)pattern_byte(pattern, at + i) << 8 * i;
        numbers += (bits & ~(UINT64_C(1) << (8 * size - 1))) <= infinity;
    }
    return numbers;
}

Test(unwritten, fresh_and_freed_memory_is_nan_in_each_format) {
    /* e4m3 has no infinity, and has its largest number there. */
    static const uint64_t formats[][2] = {
        {8, 0x7ff0000000000000}, {4, 0x7f800000}, {2, 0x7c00}, {2, 0x7f80}, {1, 0x7c}, {1, 0x7e}};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        cr_assert_eq(numbers_in(PATTERN_UNWRITTEN, formats[i][0], formats[i][1]), 0);
        cr_assert_eq(numbers_in(PATTERN_FREED, formats[i][0], formats[i][1]), formats[i][0] == 1 ? 4096 / 8 : 0);
        cr_assert_eq(numbers_in(PATTERN_ZONE, formats[i][0], formats[i][1]), 4096 / formats[i][0]);
    }
}
