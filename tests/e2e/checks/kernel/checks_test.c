/* initcheck, racecheck, synccheck and nancheck on the kernels of tests/inside, which the fake driver interprets. */
#include "../../run.h"

static void assert_cases_pass(const char *build, const char *source) {
    struct run r =
        run("FAKE_MEBIBYTES=64 on_host python3 $ROOT/tests/inside/cases.py $LIBRARY $T/checks-%s %s.cu", build, source);
    cr_assert_eq(r.status, 0, "%s%s", r.out, r.err);
}

#define CASES_OF(source)                                                 \
    Test(kernel_checks, source) { assert_cases_pass("plain", #source); } \
    Test(kernel_checks, source##_without_optimization) { assert_cases_pass("debug", #source); }

CASES_OF(unwritten)
CASES_OF(unwritten_paths)
CASES_OF(hazards)
CASES_OF(orderings)
CASES_OF(repeats)
CASES_OF(barriers)
CASES_OF(nans)
CASES_OF(libraries)

static struct run run_case(const char *checks, const char *name, int wrong) {
    return run("FAKE_MEBIBYTES=64 CUDACHECK_CHECKS=%s checked $T/checks-plain %s %d", checks, name, wrong);
}

Test(kernel_checks, a_copy_to_the_host_is_an_error_if_none_of_it_was_written_and_a_warning_if_part_was) {
    ASSERT_SILENT(run_case("initcheck,uninit", "copied_to_the_host", 0));

    struct run part = run_case("initcheck,uninit", "copied_to_the_host", 1);
    ASSERT_AT(only_warning(part), "kind", "uninitialized");
    ASSERT_AT(only_warning(part), "bytes", "200");
    ASSERT_AT(part.summary, "errors", "0");

    struct run none = run_case("initcheck,uninit", "copied_to_the_host", 2);
    char *line = run("sed -n '/here: copied_to_the_host/=' $ROOT/tests/inside/unwritten.cu | tr -d '\\n'").out;
    ASSERT_AT(only_error(none), "kind", "uninitialized");
    ASSERT_AT(only_error(none), "bytes", "400");
    ASSERT_AT(only_error(none), "stack.0.line", line);
    ASSERT_AT(none.summary, "warnings", "0");
}

Test(kernel_checks, a_finding_names_the_block_and_the_thread) {
    json_t *unwritten = only_error(run_case("initcheck", "gap_in_a_shared_array", 1));
    ASSERT_AT(unwritten, "launches.0.location.block", "[2,0,0]");
    ASSERT_AT(unwritten, "launches.0.location.thread", "[0,0,0]");

    json_t *race = only_error(run_case("racecheck", "two_threads_in_one_block_of_many", 1));
    ASSERT_AT(race, "launches.0.location.block", "[37,0,0]");
    ASSERT_AT(race, "launches.0.location.thread", strcmp(at(race, "access.op"), "read") == 0 ? "[9,0,0]" : "[50,0,0]");

    ASSERT_AT(only_error(run_case("synccheck", "skipped_in_one_block_of_many", 1)), "launches.0.location.block",
              "[17,0,0]");
    ASSERT_AT(only_error(run_case("synccheck", "mask_without_the_caller", 1)), "launches.0.location.thread",
              "[16,0,0]");
    ASSERT_AT(only_warning(run_case("nancheck", "root_of_a_negative_number", 1)), "launches.0.location.thread",
              "[37,0,0]");
}

Test(kernel_checks, all_finds_each_kind_and_memcheck_none_of_them) {
    static const struct {
        const char *name, *kind;
    } mistakes[] = {{"never_set", "uninitialized"},
                    {"write_after_read_in_the_next_turn", "shared-race"},
                    {"warps_in_two_branches", "barrier"}};
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        ASSERT_AT(only_error(run_case("all", mistakes[i].name, 1)), "kind", mistakes[i].kind);
        ASSERT_AT(run_case("all", mistakes[i].name, 0).summary, "errors", "0");
        ASSERT_SILENT(run_case("memcheck", mistakes[i].name, 1));
    }
    ASSERT_HAS(run_case("all", "root_of_a_negative_number", 1).err, "stored a NaN");
    ASSERT_SILENT(run_case("memcheck", "root_of_a_negative_number", 1));
}

Test(kernel_checks, repeats_of_a_launch_without_races_get_a_twin_without_those_tests) {
    const char *checks = "racecheck,memcheck COUNTS_TWINS=1";
    ASSERT_HAS(run_case(checks, "repeats_with_other_arrays_and_factors", 0).out, "2 compiled");
    ASSERT_HAS(run_case(checks, "repeats_with_other_arrays_and_factors", 1).out, "1 compiled");
}

Test(kernel_checks, a_repeat_has_the_other_checks) {
    struct run r = run_case("racecheck,memcheck", "overrun_in_a_repeat", 1);
    ASSERT_HAS(r.err, "out of bounds");
    ASSERT_AT(r.summary, "coverage.kernels.checked", "6");
}

Test(kernel_checks, a_race_is_counted_for_each_launch) {
    ASSERT_HAS(run_case("racecheck", "race_in_each_launch", 1).err, "1 error (6 with repeats)");
}

Test(kernel_checks, the_races_of_an_unrolled_warp_reduction_are_one_finding) {
    struct run r = run_case("racecheck", "unrolled_reduction_in_lockstep", 1);
    ASSERT_AT(only_error(r), "kind", "shared-race");
    ASSERT_HAS(r.err, "1 error (3 with repeats)");
}

Test(kernel_checks, an_overrun_does_not_hide_the_mistake_that_can_have_caused_it) {
    const char *checks = "memcheck,initcheck,racecheck,synccheck";
    struct run race = run_case(checks, "race_on_the_line_of_a_global_overrun", 1);
    ASSERT_HAS(race.err, "has a race in shared memory");
    ASSERT_HAS(race.err, "wrote out of bounds");
    ASSERT_AT(race.summary, "errors", "2");

    struct run unwritten = run_case(checks, "unwritten_index_of_a_shared_overrun", 1);
    ASSERT_HAS(unwritten.err, "of the shared array `count` that no thread of its block had written");
    ASSERT_HAS(unwritten.err, "wrote out of bounds");
    ASSERT_AT(unwritten.summary, "errors", "2");
}

Test(kernel_checks, a_merged_report_gives_both_lines_of_a_race) {
    struct run r = run(
        "FAKE_MEBIBYTES=64 cudacheck --checks=racecheck --report=r $T/checks-plain lanes_of_one_warp 1 2>/dev/null\n"
        "cudacheck report r");
    ASSERT_STATUS(r, 66);
    EACH(mark, "neighbour_write", "neighbour_read") {
        ASSERT_HAS(r.err,
                   run("printf orderings.cu:$(sed -n '/here: %s/=' $ROOT/tests/inside/orderings.cu)", *mark).out);
        ASSERT_TIMES(r.err, run("printf '// here: %s\\n'", *mark).out, 1);
    }
}

Test(kernel_checks, a_wrong_barrier_is_reported_while_the_program_is_stuck) {
    struct run r =
        run("FAKE_MEBIBYTES=64 CUDACHECK_HALT=1 CUDACHECK_CHECKS=synccheck "
            "checked $T/checks-plain while_the_program_is_stuck 1");
    cr_assert_neq(r.status, 0);
    cr_assert_str_empty(r.out, "the program came to its end");
    ASSERT_AT(only_error(r), "kind", "barrier");
}

Test(kernel_checks, shadows_make_way_for_the_program) {
    struct run r = run_case("initcheck", "all_memory_beside_a_shadow", 0);
    ASSERT_HAS(r.out, "the rest: 0");
    ASSERT_AT(r.summary, "errors", "0");
    ASSERT_HAS(at(r.summary, "coverage.unchecked"), "the program needed the memory of their shadows");
}

Test(kernel_checks, an_object_past_the_bound_of_the_shadows_goes_unchecked_with_the_reason) {
    struct run r = run_case("initcheck", "all_memory_beside_a_shadow", 1);
    ASSERT_HAS(r.out, "the rest: 0");
    ASSERT_HAS(at(r.summary, "coverage.unchecked"), "the memory for shadows is full");
}
