/* libFuzzer's target for the options' values and for path patterns. The input is an environment. */
#include "process/options.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/fuzz.h"
#include "util/path.h"
#include "util/text.h"

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    FUZZ_SEED("CUDACHECK_SYNC= Yes\0CUDACHECK_HALT=abort\0CUDACHECK_BLAME=history\0CUDACHECK_EXITCODE=255");
    FUZZ_SEED("CUDACHECK_CHECKS=standard, guards\0CUDACHECK_GUARD_ALIGN=256\0CUDACHECK_GUARD_BUDGET=1.5 GiB");
    FUZZ_SEED("CUDACHECK_KERNELS=sc*r, f<1\\, [0-9]>\0CUDACHECK_SYNC_LIMIT=0.5\0CUDACHECK_KERNEL_TIMEOUT=1e3");
    FUZZ_SEED("CUDACHECK_LOG=logs/%h.%p.%%.%q{WHO}\0WHO=%p\0CUDACHECK_REPORT=/out/\0CUDACHECK_COLLECT=a:b");
    char longest[PATH_MAX * 4];
    fuzz_seed(memset(longest, '0', sizeof longest), sizeof longest);
    return 0;
}

static bool same_text(const char *a, const char *b) { return a && b ? strcmp(a, b) == 0 : a == b; }

#define SAME(a, b) _Generic((a), const char * : same_text, default : same_number)(a, b)
static bool same_number(long double a, long double b) { return a == b; }

static bool same_options(const struct options *a, const struct options *b) {
    bool same = true;
#define OPTION(name, field, ...) same &= SAME(a->field, b->field);
#include "process/options.def"
#undef OPTION
    return same;
}

static void check_ranges(const struct options *options) {
    REQUIRE(isfinite(options->sync_limit) && options->sync_limit >= 0);
    REQUIRE(isfinite(options->kernel_timeout) && options->kernel_timeout >= 0);
    REQUIRE(options->blame < BLAME_COUNT && options->halt <= HALT_ABORT && options->checks < 1U << CHECK_COUNT);
    REQUIRE(options->guard_align >= 16 && 256 % options->guard_align == 0);
    REQUIRE(options->guard_budget == SIZE_UNSET || options->guard_budget <= INT64_MAX);
    REQUIRE(options->exit_code >= STATUS_UNSET && options->exit_code <= 255);
    const char *const paths[] = {options->log, options->report, options->suppress, options->keep_dump};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        REQUIRE(!paths[i] || (paths[i][0] == '/' && path_is_pattern(paths[i])));
}

static void check_value(const struct option_info *option, const char *value) {
    struct options plain = option_defaults;
    struct options padded = option_defaults;
    bool is_accepted = option_set(&plain, option, value);
    REQUIRE(is_accepted || same_options(&plain, &option_defaults));
    REQUIRE(option_set(&padded, option, scratch_printf("\t %s \r\n", value)) == is_accepted);
    REQUIRE(same_options(&plain, &padded));
    check_ranges(&plain);
}

static void check_pattern(const char *pattern) {
    char path[PATH_MAX];
    const char *escaped = text_replaced(pattern, '%', "%%");
    REQUIRE(path_is_pattern(escaped) && !path_varies(escaped));
    REQUIRE(path_expand(escaped, path) ? strcmp(path, pattern) == 0 : strlen(pattern) >= PATH_MAX);
    if (!path_is_pattern(pattern) || !path_expand(pattern, path)) return;

    char elsewhere[PATH_MAX];
    char **own = environ;
    environ = NULL;
    REQUIRE(path_expand(pattern, elsewhere) && (path_varies(pattern) || strcmp(path, elsewhere) == 0));
    environ = own;
}

static void check_globs(const char *globs) {
    bool matches = options_globs_match(globs, "scatter");
    REQUIRE(options_globs_match(scratch_printf("other , %s", globs), "scatter") == matches);
    REQUIRE(options_globs_match(scratch_printf("sc*r,%s", globs), "scatter"));
}

static void complain(const char *assignment, const struct option_info *option, void *unused) {
    REQUIRE(starts_with(assignment, OPTION_PREFIX));
    REQUIRE(!option || !option_set(&(struct options){0}, option, strchr(assignment, '=') + 1));
}

static void read_environment(struct bytes input) {
    int count;
    char **entries = environ = fuzz_words(input, &count);
    struct options options;
    options_read(&options, complain, NULL);
    check_ranges(&options);
    for (int i = 0; i < count && i < 4; i++) {
        const char *value = strchr(entries[i], '=') ? strchr(entries[i], '=') + 1 : entries[i];
        for (int option = 0; option < OPTION_COUNT; option++) check_value(&option_table[option], value);
        check_pattern(value);
        check_globs(value);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    REQUIRE(fuzz_as_process(read_environment, (struct bytes){bytes, size}) == FUZZ_RETURNED);
    return 0;
}
