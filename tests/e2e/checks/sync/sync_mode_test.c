/* Sync mode, on the fake driver. tests/gpu has the same on a real one. */
#include "../../run.h"

#define SYNC "CUDACHECK_SYNC=1 checked $T/static-13 "

Test(sync_mode, the_launch_returns_the_fault_and_is_blamed) {
    struct run r = run(SYNC "fault");
    assert_blames_scatter(r, "fault");
    cr_assert_str_eq(r.out, "700\n700\n700\n700\n700\n");
    ASSERT_AT(only_error(r), "launches.0.grid", "[2,3,1]");
    ASSERT_HAS(r.err, "kernel " SCATTER " faulted: cudaErrorIllegalAddress (700)");
    ASSERT_HAS(r.err, "launched <<<(2, 3, 1), 128, 64>>> on stream 0 at fault (");
    ASSERT_TIMES(r.err, "first seen", 0);
}

Test(sync_mode, threads_take_turns) { assert_blames_scatter(run(SYNC "among_threads"), "among_threads"); }

Test(sync_mode, kernels_chooses_by_name_without_parameters) {
    EACH(globs, "scatter*", "other, scatter<float\\, 2>") {
        assert_blames_scatter(run("CUDACHECK_KERNELS='%s' checked $T/static-13 fault", *globs), "fault");
    }
}

Test(sync_mode, kernels_that_match_nothing_are_named_as_unchecked) {
    struct run r = run("CUDACHECK_KERNELS=typo checked $T/shared-13 fault");
    cr_assert_str_eq(r.out, run("$T/shared-13 fault").out);
    ASSERT_HAS(at(r.summary, "coverage.unchecked"), "matches KERNELS");
}

Test(sync_mode, a_kernel_that_was_not_waited_for_is_a_suspect_while_it_runs) {
    json_t *error = only_error(run("CUDACHECK_KERNELS=scatter* checked $T/static-13 beside_another_stream"));
    ASSERT_AT(error, "certain", "false");
    ASSERT_AT(error, "launches.0.kernel", SCATTER);
    ASSERT_AT(error, "launches.1.kernel", "polls_flag");
    assert_blames_scatter(run("CUDACHECK_KERNELS=scatter* checked $T/static-13 after_another_stream"),
                          "after_another_stream");
}

Test(sync_mode, a_memset_of_memory_that_stays_is_no_suspect) {
    EACH(scenario, "beside_a_queued_set", "beside_a_finished_set") {
        assert_blames_scatter(run(SYNC "%s", *scenario), "beside_a_set");
    }
}

Test(sync_mode, gives_up_once_on_a_held_stream_and_still_watches_launches_from_there) {
    struct run r = run("CUDACHECK_SYNC_LIMIT=0.1 " SYNC "behind_a_host_function");
    ASSERT_HAS(at(r.records, "1.message"), "the work that was queued before kernel harmless()");
    ASSERT_AT(json_object_get(r.summary, "counts"), at(r.records, "1.id"), "1");
    assert_blames_scatter(r, "behind_a_host_function");
}

Test(sync_mode, gives_up_once_on_a_kernel_that_needs_the_host) {
    struct run r = run("CUDACHECK_SYNC_LIMIT=0.1 " SYNC "needs_the_host");
    cr_assert_str_eq(r.out, run("$T/static-13 needs_the_host").out);
    ASSERT_SILENT(r);
    ASSERT_AT(r.summary, "notes", "1");
    ASSERT_AT(json_object_get(r.summary, "counts"), at(r.records, "1.id"), "1");
    assert_points_at(r.records, "1.launches.0.stack", "release_by_host");
    ASSERT_HAS(at(r.summary, "coverage.unchecked"), "sync mode for kernel polls_flag");
}

Test(sync_mode, never_waits_for_a_communication_kernel_or_behind_one) {
    struct run r = run("CUDACHECK_SYNC_LIMIT=0 " SYNC "needs_its_peers");
    cr_assert_str_eq(r.out, run("$T/static-13 needs_its_peers").out);
    ASSERT_AT(r.summary, "notes", "0");
    const char *limited = "CUDACHECK_SYNC_LIMIT=0.1 " SYNC "%s";
    ASSERT_AT(run(limited, "needs_its_peers").summary, "notes", "0");
    ASSERT_AT(run(limited, "needs_the_host").summary, "notes", "1");
}

Test(sync_mode, breaks_no_capture) {
    struct run r = run(SYNC "capture");
    cr_assert_str_eq(r.out, "0\n0\n0\n0\n");
    ASSERT_SILENT(r);
    ASSERT_AT(only_error(run(SYNC "broken_capture")), "error.code", "900");
}

Test(sync_mode, a_graph_of_one_kernel_has_one_suspect) {
    struct run r = run(SYNC "graph_of_one");
    assert_blames_scatter(r, "captured");
    assert_points_at(only_error(r), "launches.0.graph_stack", "graph_launched");
    cr_assert_str_eq(r.out, "700\n");
}

Test(sync_mode, names_the_kernel_inside_a_graph) {
    EACH(scenario, "graph_of_four", "graph_updated") assert_blames_scatter(run(SYNC "%s", *scenario), "captured");
    ASSERT_HAS(run(SYNC "graph_updated").out, "0\n0\n700\n");
}

Test(sync_mode, a_refused_update_names_the_programs_own_node) {
    cr_assert_str_eq(run(SYNC "graph_update_refused").out, "910\n1\n");
}

Test(sync_mode, leaves_the_programs_graph_as_it_was) {
    cr_assert_str_eq(run(SYNC "graph_keeps_its_shape").out, "0\n4\n");
}

Test(sync_mode, kernels_that_are_only_captured_match_nothing) {
    const char *command = "CUDACHECK_KERNELS='%s' checked $T/static-13 %s";
    ASSERT_HAS(at(run(command, "scatter*", "graph_update_refused").summary, "coverage.unchecked"), "matches KERNELS");
    ASSERT_TIMES(at(run(command, "scatter*", "fault").summary, "coverage.unchecked"), "matches KERNELS", 0);
}
