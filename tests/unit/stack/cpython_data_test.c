#include <criterion/criterion.h>

#include "stack/cpython_data.h"

static int line_after(int first_line, const char *entries) {
    struct {
        size_t head[2], length, hash;
        char entries[16];
    } table = {.length = strlen(entries)};
    memcpy(table.entries, entries, table.length);
    return cpython_line_in_table((struct cpython_build){.minor = 12}, (const char *)&table, first_line, 0);
}

Test(cpython_data, a_python_line_that_no_file_has_is_not_known) {
    cr_assert_eq(line_after(5, "\xe8\x09"), 1); /* four lines back */
    cr_assert_eq(line_after(3, "\xe8\x09"), 0);
    cr_assert_eq(line_after(INT32_MAX, "\xe8\x02"), 0);
}
