/* KERNEL_TIMEOUT, on the fake driver. */
#include "../../run.h"

#define TIMED "CUDACHECK_KERNEL_TIMEOUT=0.05 checked $T/static-13 "

Test(hang, the_kernel_is_named_while_the_program_is_stuck) {
    EACH(mode, "BLAME=progress", "BLAME=progress FAKE_RING=missing", "BLAME=marks", "BLAME=history", "SYNC=1") {
        struct run r = run("CUDACHECK_%s " TIMED
                           "stuck & until grep -qs '\"hang\"' report.jsonl; do sleep 0.01; done; touch release; wait",
                           *mode);
        json_t *error = only_error(r);
        ASSERT_AT(error, "kind", "hang");
        ASSERT_AT(error, "certain", "true");
        ASSERT_AT(error, "message", "kernel polls_flag is still running after 0.05 s");
        assert_points_at(error, "launches.0.stack", "stuck");
        cr_assert_str_eq(r.out, "0\n");
    }
}

Test(hang, halt_ends_a_program_that_is_stuck) {
    struct run r = run("CUDACHECK_HALT=1 " TIMED "stuck");
    ASSERT_STATUS(r, 66);
    ASSERT_AT(r.summary, "errors", "1");
}

/* With STUCK, the scenario goes on to a kernel that does hang. */
static void assert_is_no_hang(const char *timeout, const char *scenario) {
    const char *command = "STUCK=%d CUDACHECK_HALT=1 CUDACHECK_KERNEL_TIMEOUT=%s checked $T/static-13 %s";
    struct run r = run(command, 0, timeout, scenario);
    ASSERT_SILENT(r);
    ASSERT_STATUS(r, 0);
    assert_points_at(only_error(run(command, 1, timeout, scenario)), "launches.0.stack", "stuck_at_last");
}

Test(hang, a_kernel_that_waits_in_a_queue_or_has_ended_is_none) { assert_is_no_hang("0.05", "queued_for_long"); }

Test(hang, a_kernel_that_waits_for_room_on_the_gpu_is_none) {
    EACH(scenario, "taking_turns", "starved") assert_is_no_hang("1", *scenario);
}

Test(hang, no_thread_starts_without_the_option, .disabled = UNDER_TSAN) {
    cr_assert_str_eq(run("checked $T/static-13 counts_threads").out, "1\n0\n");
    cr_assert_str_eq(run(TIMED "counts_threads").out, "2\n0\n");
}

Test(hang, a_graph_is_timed_too) {
    json_t *error = only_error(run("CUDACHECK_HALT=1 " TIMED "stuck_in_a_graph"));
    ASSERT_AT(error, "message", "a graph is still running after 0.05 s");
}

Test(hang, kernels_are_timed_without_marks) {
    cr_assert_str_eq(run("CUDACHECK_KERNEL_TIMEOUT=50 checked $T/static-13 alternates").out, "0\n");
    cr_assert_str_eq(run("FAKE_RING=missing CUDACHECK_KERNEL_TIMEOUT=50 checked $T/static-13 alternates").out,
                     "2000\n");
}

Test(hang, without_progress_and_marks_it_says_that_it_cannot_watch) {
    struct run r = run("FAKE_RING=missing FAKE_REFUSES_MARKS=1 " TIMED "counts_threads");
    ASSERT_HAS(at(r.summary, "coverage.unchecked"), "KERNEL_TIMEOUT");
}
