/* Input at the edge of what the parsers take. */
#include <criterion/criterion.h>

#include "process/options.h"
#include "stack/cpython_data.h"
#include "util/scratch.h"

static uint64_t size_of(const char *value) {
    struct options options = option_defaults;
    option_set(&options, &option_table[OPTION_GUARD_BUDGET], value);
    return options.guard_budget;
}

Test(odd_input, a_size_can_have_any_number_of_digits) {
    cr_assert_eq(size_of(scratch_printf("%0100000d.5%0100000d%100000s", 1, 0, "kib")), 1536);
    cr_assert_eq(size_of(scratch_printf("1%0100000d", 0)), SIZE_UNSET);
    cr_assert_eq(size_of("7B"), 7);
    const char *const refused[] = {"K", ".5K", "1.K", "1.5.5", "1e3", "0x10", "1iB", "1KiBB", "1K B", "-1"};
    for (size_t i = 0; i < COUNT_OF(refused); i++) cr_assert_eq(size_of(refused[i]), SIZE_UNSET, "%s", refused[i]);
}

static int line_after(int first_line, const char *entries) {
    struct {
        size_t head[2], length, hash;
        char entries[16];
    } table = {.length = strlen(entries)};
    memcpy(table.entries, entries, table.length);
    return cpython_line_in_table((struct cpython_build){.minor = 12}, (const char *)&table, first_line, 0);
}

Test(odd_input, a_python_line_that_no_file_has_is_not_known) {
    cr_assert_eq(line_after(5, "\xe8\x09"), 1); /* four lines back */
    cr_assert_eq(line_after(3, "\xe8\x09"), 0);
    cr_assert_eq(line_after(INT32_MAX, "\xe8\x02"), 0);
}
