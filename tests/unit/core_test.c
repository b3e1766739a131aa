#include <criterion/criterion.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "process/options.h"
#include "process/readable.h"
#include "util/hash.h"
#include "util/path.h"
#include "util/text.h"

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

Test(path, expands_and_knows_its_limit) {
    char path[PATH_MAX];
    setenv("WHO", "%p", true);
    cr_assert(path_expand("/%%/%q{WHO}%q{NOT_SET}", path));
    cr_assert_str_eq(path, "/%/%p");
    cr_assert_not(path_varies("/%%p.%h"));

    char large[PATH_MAX] = {0};
    setenv("WHO", memset(large, 'x', sizeof large - 1), true);
    cr_assert_not(path_expand("/%q{WHO}", path));
}

Test(text, only_what_could_do_harm_is_escaped) {
    struct text text = {0};
    text_add(&text, "%s", "é€😀 \t\x7f\xc2\x9b");
    cr_assert_str_eq(text_chars(&text), "é€😀 \\x09\\x7f\\xc2\\x9b");
    cr_assert_str_eq(text_as_utf8("\t\xe0\x80\x80\xed\xa0\x80\xe2\x82"), "\t\\xe0\\x80\\x80\\xed\\xa0\\x80\\xe2\\x82");
}

Test(text, grows_past_the_first_chunk) {
    struct text text = {0};
    for (int i = 0; i < 300000; i++) text_append(&text, "0123456789", 10);
    cr_assert_eq(strlen(text_chars(&text)), 3000000);
}

Test(hash, never_changes_since_ids_are_made_of_it) { cr_assert_eq(hash_bytes(HASH_START, "a", 1), 0xaf63dc4c8601ec8c); }

Test(readable, stops_at_a_protected_page) {
    char *pages = mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + 4096, 4096, PROT_NONE);
    cr_assert(readable(pages + 4080, 16));
    cr_assert_not(readable(pages + 4088, 16));
    cr_assert_not(readable(NULL, 8));
}
