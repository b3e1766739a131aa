#include <criterion/criterion.h>

#include "process/options.h"
#include "util/scratch.h"

static struct options options;

static bool set(int option, const char *value) { return option_set(&options, &option_table[option], value); }

Test(option_values, words_take_any_case_and_spaces) {
    cr_assert(set(OPTION_SYNC, " YES\r\n") && options.sync);
    cr_assert(set(OPTION_SYNC, "Off") && !options.sync);
    cr_assert(set(OPTION_SYNC_LIMIT, " 0.5 ") && options.sync_limit == 0.5);
    cr_assert(set(OPTION_SYNC_LIMIT, " ") && options.sync_limit == 10);
}

Test(option_values, a_bad_value_changes_nothing) {
    options = option_defaults;
    const char *const limits[] = {"-1", "nan", "inf", "5s", "1,5"};
    for (size_t i = 0; i < COUNT_OF(limits); i++) cr_assert_not(set(OPTION_SYNC_LIMIT, limits[i]), "%s", limits[i]);
    const char *const statuses[] = {"256", "-1", "1.5", "99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(statuses); i++) cr_assert_not(set(OPTION_EXITCODE, statuses[i]), "%s", statuses[i]);
    const char *const paths[] = {"a%", "%z", "%q{", "%q{}", "folder/"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) cr_assert_not(set(OPTION_LOG, paths[i]), "%s", paths[i]);
    cr_assert_not(set(OPTION_KERNELS, " , "));
    cr_assert(options.sync_limit == 10 && options.exit_code == STATUS_UNSET && !options.log && !options.kernels);
}

Test(option_values, globs) {
    cr_assert(options_globs_match("a, sc*r ,b", "scatter"));
    cr_assert(options_globs_match("f<1\\, 2>", "f<1, 2>"));
    cr_assert_not(options_globs_match("scat,,ter", "scatter"));
    cr_assert_not(options_globs_match("a,", ""));
}

static uint64_t size_of(const char *value) {
    struct options options = option_defaults;
    option_set(&options, &option_table[OPTION_GUARD_BUDGET], value);
    return options.guard_budget;
}

Test(option_values, a_size_can_have_any_number_of_digits) {
    cr_assert_eq(size_of(scratch_printf("%0100000d.5%0100000d%100000s", 1, 0, "kib")), 1536);
    cr_assert_eq(size_of(scratch_printf("1%0100000d", 0)), SIZE_UNSET);
    cr_assert_eq(size_of("7B"), 7);
    const char *const refused[] = {"K", ".5K", "1.K", "1.5.5", "1e3", "0x10", "1iB", "1KiBB", "1K B", "-1"};
    for (size_t i = 0; i < COUNT_OF(refused); i++) cr_assert_eq(size_of(refused[i]), SIZE_UNSET, "%s", refused[i]);
}
