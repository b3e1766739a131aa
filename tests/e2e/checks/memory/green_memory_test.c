/* The memory checks in green contexts, which keep their primary context alive. */
#include "../../run.h"

#define EACH_LIFE(life)                                                                                           \
    EACH(life, "$T/static-13 green_alone", "$T/static-13 green_outlives_a_release",                               \
         "env RETAINS_FIRST=1 $T/static-13 green_outlives_a_release", "$T/static-13 green_ends_before_its_block", \
         "$T/static-13 green_comes_back", "$T/static-13 green_with_a_pools_block")

Test(green_memory, a_correct_program_is_undisturbed_and_wholly_checked) {
    EACH_LIFE(life) {
        EACH(checks, "standard", "guards,uninit") {
            struct run r = run("CUDACHECK_CHECKS=%s checked %s", *checks, *life);
            ASSERT_STATUS(r, 0);
            ASSERT_SILENT(r);
            cr_assert_str_eq(r.out, run("%s", *life).out);
            ASSERT_TIMES(at(r.summary, "coverage.unchecked"), "allocation", 0);
        }
    }
    struct run partly = run("CUDACHECK_GUARD_BUDGET=0 CUDACHECK_CHECKS=guards checked $T/static-13 green_alone");
    ASSERT_HAS(at(partly.summary, "coverage.unchecked"), "allocation");
}

Test(green_memory, an_overrun_is_blamed_on_its_launch) {
    EACH_LIFE(life) {
        json_t *error = only_error(run("MORE=96 CUDACHECK_CHECKS=redzones checked %s", *life));
        ASSERT_AT(error, "bytes", "96");
        ASSERT_AT(error, "certain", "true");
        assert_points_at(error, "launches.0.stack", "fills_in_green");
    }
}

Test(green_memory, a_reset_that_is_refused_ends_no_check) {
    struct run r = run("MORE=96 CUDACHECK_CHECKS=redzones checked $T/static-13 green_forbids_a_reset");
    ASSERT_AT(r.errors, "0.error.code", "800");
    ASSERT_AT(r.errors, "1.bytes", "96");
    ASSERT_STATUS(r, 0);
}

Test(green_memory, unwritten_bytes_and_leaks_are_found) {
    struct run r = run("CUDACHECK_CHECKS=standard checked $T/static-13 green_leaves_its_block");
    ASSERT_AT(only_error(r), "kind", "uninitialized");
    ASSERT_HAS(r.err, "still live at cuGreenCtxDestroy");
}
