/* BLAME=progress, on fake drivers whose record of progress is usual, moved, missing or false. */
#include "../run.h"

#define CHECKED "checked $T/static-13 "

static void assert_goes_by_history(struct run r, const char *reason) {
    json_t *error = only_error(r);
    ASSERT_AT(error, "certain", "false");
    if (!json_object_get(error, "history_overflowed")) ASSERT_HAS(at(error, "launches"), SCATTER);
    ASSERT_HAS(at(error, "hint"), reason);
    ASSERT_HAS(at(r.summary, "coverage.unchecked"), reason);
    ASSERT_AT(r.summary, "blame", "history");
    ASSERT_HAS(r.err, "; blame by history");
    cr_assert_str_eq(r.out, "700\n");
}

Test(progress, every_kind_of_stream_is_found_wherever_the_driver_keeps_it) {
    EACH(ring, "", "moved") {
        EACH(scenario, "on_own_stream", "on_legacy_stream", "on_per_thread_stream") {
            struct run r = run("FAKE_RING=%s " CHECKED "%s", *ring, *scenario);
            assert_blames_scatter(r, "among_others");
            ASSERT_AT(r.summary, "blame", "progress");
        }
    }
}

Test(progress, without_a_record_it_goes_by_history_and_says_so) {
    EACH(ring, "missing", "unmapped", "frozen") {
        assert_goes_by_history(run("FAKE_RING=%s " CHECKED "on_own_stream", *ring), "record of progress");
    }
}

Test(progress, a_record_that_is_false_from_the_start_is_not_used) {
    EACH(ring, "early", "no-start") {
        assert_goes_by_history(run("FAKE_RING=%s " CHECKED "on_own_stream", *ring), "did not match our own kernels");
    }
    assert_goes_by_history(run("FAKE_RING=reversed " CHECKED "on_own_stream"), "record of progress");
}

Test(progress, a_record_that_turns_false_is_caught_by_a_wait) {
    assert_goes_by_history(run("RING=frozen WAITS=1 " CHECKED "ring_goes_wrong"), "disagreed with a wait");
    assert_blames_scatter(run("RING= WAITS=1 " CHECKED "ring_goes_wrong"), "among_others");
}

Test(progress, or_else_by_what_it_says_at_the_fault) {
    EACH(ring, "frozen", "early", "no-start") {
        assert_goes_by_history(run("RING=%s " CHECKED "ring_goes_wrong", *ring), "no kernel running at a fault");
    }
    assert_goes_by_history(run("RING=reversed " CHECKED "ring_goes_wrong"), "record of progress");
}

Test(progress, or_in_sync_mode) {
    json_t *error = only_error(run("RING=early CUDACHECK_SYNC=1 " CHECKED "ring_goes_wrong"));
    ASSERT_AT(error, "certain", "false");
    ASSERT_AT(error, "launches.0.kernel", "other()");
}

Test(progress, the_exit_does_not_take_its_word) {
    EACH(way, "", "DESTROYED=1") {
        json_t *error = only_error(run("%s RING=early " CHECKED "ring_goes_wrong_before_the_exit", *way));
        ASSERT_AT(error, "error.code", "700");
        if (!**way) ASSERT_HAS(at(error, "launches"), SCATTER);
    }
}

Test(progress, each_architecture_is_tried_out) {
    assert_goes_by_history(run("RING=no-start FAKE_MIXED_GPUS=1 " CHECKED "ring_goes_wrong_on_a_second_gpu"),
                           "did not match our own kernels");
    assert_blames_scatter(run("RING= FAKE_MIXED_GPUS=1 " CHECKED "ring_goes_wrong_on_a_second_gpu"), "among_others");
}

Test(progress, a_graph_that_shows_no_start_is_not_cleared) {
    json_t *error = only_error(run("FAKE_RING=frozen-graphs " CHECKED "graph_beside_a_busy_stream"));
    ASSERT_AT(error, "certain", "false");
    ASSERT_HAS(at(error, "launches"), SCATTER);
}

Test(progress, launches_whose_record_vanishes_stay_suspects) {
    EACH(ring, "missing", "unmapped") {
        struct run r = run("RING=%s " CHECKED "ring_goes_wrong", *ring);
        ASSERT_AT(only_error(r), "certain", "false");
        ASSERT_HAS(at(only_error(r), "launches"), SCATTER);
        ASSERT_HAS(at(r.summary, "coverage.unchecked"), "the progress of some launches");
        ASSERT_HAS(at(only_error(r), "hint"), "some launches are traced by history alone");
    }
}

Test(progress, graphs_in_a_row_are_told_apart) {
    assert_blames_scatter(run(CHECKED "among_graphs"), "graph_of");
    struct run r = run("RING=frozen-graphs " CHECKED "among_graphs");
    ASSERT_AT(only_error(r), "certain", "false");
    ASSERT_HAS(at(only_error(r), "launches"), SCATTER);
    ASSERT_HAS(at(r.summary, "coverage.unchecked"), "the progress of graphs");
    ASSERT_HAS(at(only_error(r), "hint"), "disagreed with a wait");
    ASSERT_AT(r.summary, "blame", "progress");
}

Test(progress, kernels_that_launch_kernels_are_told_apart) {
    assert_blames_scatter(run(CHECKED "among_parents"), "among_parents");
}

Test(progress, a_copy_is_a_suspect_only_if_its_memory_can_have_gone) {
    assert_blames_scatter(run(CHECKED "beside_a_held_copy"), "beside_a_held_copy");
    EACH(frees, "1", "5000") {
        json_t *error = only_error(run("FREES=%s " CHECKED "beside_a_held_copy", *frees));
        ASSERT_AT(error, "certain", "false");
        ASSERT_HAS(at(error, "hint"), "a copy, a memset");
    }
}

Test(progress, the_work_of_a_green_context_can_outlast_it) {
    assert_blames_scatter(run(CHECKED "green_ends_while_busy"), "among_others");
    ASSERT_AT(only_error(run("BUSY=1 " CHECKED "green_ends_while_busy")), "certain", "false");
}

Test(progress, a_sandbox_that_kills_for_process_vm_writev_changes_nothing) {
    EACH(way, "", "CLOSES=1 ", "TAKES_ALL=1 ") {
        struct run r = run("%s" CHECKED "in_a_sandbox", *way);
        assert_blames_scatter(r, "among_others");
        ASSERT_TIMES(at(r.summary, "coverage.unchecked"), "progress", 0);
        cr_assert_str_eq(r.out, "0\n700\n");
    }
    ASSERT_HAS(at(run("FAKE_RING=missing " CHECKED "in_a_sandbox").summary, "coverage.unchecked"), "progress");
}

Test(progress, a_forked_child_can_destroy_a_graph) {
    cr_assert_str_eq(run("CUDACHECK_KERNEL_TIMEOUT=50 " CHECKED "child_destroys_a_graph").out, "0\n");
}

Test(progress, it_adds_no_mark_and_no_query) {
    cr_assert_str_eq(run(CHECKED "counts_additions").out, "0\n0\n");
    char *queries;
    cr_assert_gt(strtol(run("CUDACHECK_BLAME=marks " CHECKED "counts_additions").out, &queries, 10), 1000);
    cr_assert_gt(strtol(queries, NULL, 10), 0);
    cr_assert_str_eq(run("FAKE_RING=missing " CHECKED "alternates").out, "0\n");
}

Test(progress, sync_mode_waits_by_it) {
    cr_assert_str_eq(run("CUDACHECK_SYNC=1 " CHECKED "counts_queries").out, "0\n");
    cr_assert_str_eq(run("CUDACHECK_SYNC=1 FAKE_RING=missing " CHECKED "counts_queries").out, "100\n");
}

Test(progress, a_call_needs_next_to_no_stack, .disabled = SANITIZED) {
    struct run r = run("LD_BIND_NOW=1 " CHECKED "at_the_stacks_end");
    assert_blames_scatter(r, "at_the_stacks_end");
    cr_assert_str_eq(r.out, "700\n");
}
