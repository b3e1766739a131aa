/* The kernels of tests/inside, which the fake driver interprets. */
#include "../../run.h"

static void assert_cases_pass(const char *build) {
    struct run r =
        run("FAKE_MEBIBYTES=64 on_host python3 $ROOT/tests/inside/cases.py $LIBRARY $T/inside-%s objects.cu paths.cu "
            "graphs.cu "
            "pieces.cu",
            build);
    cr_assert_eq(r.status, 0, "%s%s", r.out, r.err);
}

Test(kernel_cases, with_ptx_in_the_fat_binary) { assert_cases_pass("plain"); }
Test(kernel_cases, without_optimization) { assert_cases_pass("debug"); }
Test(kernel_cases, compiled_separately) { assert_cases_pass("separate"); }
Test(kernel_cases, from_the_copy_in_the_cubin) { assert_cases_pass("cubin"); }

static void assert_model_agrees(const char *build) {
    struct run r =
        run("export FAKE_MEBIBYTES=64; $T/random-%s >plain\n"
            "CUDACHECK_CHECKS=memcheck checked $T/random-%s | cmp plain && cat plain",
            build, build);
    ASSERT_STATUS(r, 0);
    ASSERT_AT(r.summary, "coverage.kernels.checked", "200");
    cr_assert_gt(occurrences(r.out, "wrong_"), 50);
    cr_assert_gt(occurrences(r.out, "right_"), 50);
    ASSERT_TIMES(r.err, "kernel right_", 0);
    for (char *line; (line = strsep(&r.out, "\n"));) {
        char headline[64];
        snprintf(headline, sizeof headline, "kernel %s read out of bounds", strsep(&line, " "));
        if (strstr(headline, "wrong_")) ASSERT_HAS(r.err, headline);
    }
}

Test(kernel_cases, random_kernels_are_reported_just_where_a_model_leaves_its_array) { assert_model_agrees("plain"); }
Test(kernel_cases, so_are_random_kernels_without_optimization) { assert_model_agrees("debug"); }
