/* The programs of tests/races, whose kernels the fake driver interprets. */
#include "../../run.h"

#define STREAMCHECK "export FAKE_MEBIBYTES=256 CUDACHECK_CHECKS=streamcheck; "

/* TSan has its own way with signals. A cancelled thread leaves its frames poisoned, and ASan trips over those as it
 * removes its signal stack. */
static void assert_cases_pass(const char *build, const char *options) {
    if (UNDER_TSAN) cr_skip_test();
    struct run r = run(STREAMCHECK
                       "ASAN_OPTIONS=$ASAN_OPTIONS:use_sigaltstack=0 on_host python3 $ROOT/tests/races/races.py "
                       "$LIBRARY $T/races-%s %s",
                       build, options);
    cr_assert_eq(r.status, 0, "%s%s", r.out, r.err);
}

Test(races, each_is_found_and_its_twin_is_clean) { assert_cases_pass("plain", ""); }
Test(races, so_in_sync_mode) { assert_cases_pass("plain", "CUDACHECK_SYNC=1"); }
Test(races, so_without_optimization_and_beside_the_memory_checks) {
    assert_cases_pass("debug", "CUDACHECK_CHECKS=streamcheck,memcheck,uninit");
}

/* The fake GPU meets protected pages as the host does, and more seeds in a process would use up the steps for that. */
Test(races, random_programs_are_reported_just_where_a_plain_model_has_no_path) {
    if (UNDER_TSAN) cr_skip_test();
    for (int first = 1; first < 2000; first += 100) {
        struct run r = run(STREAMCHECK "checked $T/random_streams %d 100", first);
        ASSERT_STATUS(r, 0);
        char found[4096] = "";
        const char *last = "";
        for (size_t i = 0; i < json_array_size(r.records); i++) {
            json_t *record = json_array_get(r.records, i);
            if (strcmp(at(record, "kind"), "stream-race") != 0 || strcmp(at(record, "test"), last) == 0) continue;
            last = at(record, "test");
            snprintf(found + strlen(found), sizeof found - strlen(found), "%s\n", last);
        }
        cr_assert_str_eq(found, r.out);
        cr_assert_gt(occurrences(found, "\n"), 10);
    }
}

Test(races, the_finding_has_both_sides_and_the_last_wait_between_them) {
    struct run r = run(STREAMCHECK "checked $T/races-plain event_recorded_too_early 1");
    json_t *race = only_error(r);
    ASSERT_AT(race, "cause", "missing-wait");
    ASSERT_AT(race, "access", "{\"space\":\"global\",\"op\":\"read\",\"size\":4}");
    ASSERT_AT(race, "launches.0.location.function", "copy");
    ASSERT_AT(race, "pointers.0.size", "1024");
    ASSERT_AT(race, "related.1.role", "conflicts");
    ASSERT_AT(race, "related.1.location.function", "fill");
    ASSERT_HAS(at(race, "diagram.1"), "cuEventRecord (");
    ASSERT_HAS(at(race, "diagram.1"), "-->  cuStreamWaitEvent (");
    ASSERT_HAS(at(race, "diagram.2"), "kernel fill writes (");
    ASSERT_HAS(at(race, "diagram.3"), "-?-  kernel copy reads (");
}

Test(races, a_saved_report_shows_the_drawing_and_fails) {
    struct run r = run(STREAMCHECK
                       "checked $T/races-plain event_recorded_too_early 1 2>/dev/null\n"
                       "cudacheck report --junit=out.xml report.jsonl; echo $?; cat out.xml");
    ASSERT_HAS(r.out, "66\n");
    ASSERT_HAS(r.out, "-?-  kernel copy reads (");
    ASSERT_HAS(r.out, "inside the kernel at fill (");
}

Test(races, a_loop_is_one_finding_with_a_count) {
    struct run r = run(STREAMCHECK "checked $T/races-plain one_wait_is_one_finding 1");
    only_error(r);
    ASSERT_HAS(r.err, "1 error (50 with repeats)");
}

Test(races, halt_stops_at_the_hosts_access) {
    if (UNDER_TSAN) cr_skip_test();
    struct run r = run(STREAMCHECK "CUDACHECK_HALT=1 checked $T/races-plain result_is_read_early 1");
    cr_assert_neq(r.status, 0);
    ASSERT_TIMES(r.out, "ends with", 0);
    ASSERT_HAS(r.err, "race between the host and a stream");
}

Test(races, one_with_a_kernel_is_reported_although_the_program_aborts_before_any_wait) {
    struct run r = run(STREAMCHECK "RACES_ABORTS=1 checked $T/races-plain event_recorded_too_early 1");
    ASSERT_STATUS(r, 134);
    ASSERT_AT(only_error(r), "kind", "stream-race");
}

Test(races, one_between_memsets_is_reported_at_once) {
    struct run r = run(STREAMCHECK "RACES_IS_KILLED=1 checked $T/races-plain copies_beside_kernels_that_do_not_meet 1");
    ASSERT_STATUS(r, 137);
    ASSERT_HAS(r.err, "race between two streams");
}

Test(races, without_ptx_a_pointer_proves_nothing_but_a_free) {
    struct run r = run(STREAMCHECK "cudacheck --instrument=none $T/races-plain event_recorded_too_early 1");
    ASSERT_STATUS(r, 0);
    ASSERT_HAS(r.err, "checked inside their kernels: 0 of 2 launches");
    ASSERT_HAS(r.err, "one is a kernel that was not checked inside");
    json_t *race = only_error(
        run(STREAMCHECK "CUDACHECK_INSTRUMENT=none checked $T/races-plain freed_in_the_order_of_another_stream 1"));
    ASSERT_AT(race, "cause", "freed-too-soon");
    ASSERT_AT(race, "likelihood", "likely");
}

Test(races, the_summary_counts_what_a_sample_or_a_flag_leaves_open) {
    struct run r = run(STREAMCHECK "cudacheck $T/races-plain kernels_pass_a_flag 0");
    ASSERT_STATUS(r, 0);
    ASSERT_HAS(r.err, "a flag or a host function can have ordered them");
    ASSERT_TIMES(run(STREAMCHECK "cudacheck $T/races-plain even_and_odd_elements 0").err, "share a byte", 0);
}

Test(races, the_summary_counts_what_a_host_function_or_a_bound_leaves_open) {
    if (UNDER_TSAN) cr_skip_test();
    static const char *const gaps[][2] = {
        {"host_node_tells_of_a_result", "a host function can have told the host"},
        {"read_that_began_before_the_copy", "a call of another thread was using their pages"},
        {"beside_many_launches_that_follow_data", "only the last 64 equal launches"},
        {"one_very_wide_fork", "some branches"},
        {"records_fill_their_memory", "the records of kernels have filled their memory"},
        {"order_passes_through_one_of_very_many_streams", "more than 2048 streams exist"}};
    for (size_t i = 0; i < sizeof gaps / sizeof *gaps; i++)
        ASSERT_HAS(run(STREAMCHECK "cudacheck $T/races-plain %s 0", gaps[i][0]).err, gaps[i][1]);
    ASSERT_TIMES(run(STREAMCHECK "cudacheck $T/races-plain beside_many_launches_that_do_not 0").err, "equal launches",
                 0);
    ASSERT_TIMES(run(STREAMCHECK "cudacheck $T/races-plain branches_after_many_forks 0").err, "some branches", 0);
}
