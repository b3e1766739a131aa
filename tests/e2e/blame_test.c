/* Naming the kernel without waiting, on the fake driver. tests/gpu has the same on a real one. */
#include <stdlib.h>

#include "run.h"

#define PROGRESS "checked $T/static-13 "
#define MARKS "CUDACHECK_BLAME=marks " PROGRESS
#define HISTORY "CUDACHECK_BLAME=history " PROGRESS

Test(blame, the_launch_is_named_and_the_call_that_noticed) {
    EACH(mode, PROGRESS, MARKS) {
        struct run r = run("%s fault", *mode);
        assert_blames_scatter(r, "fault");
        assert_points_at(only_error(r), "stack", "fault_noticed");
        ASSERT_HAS(r.err, "first seen 1 launch later, by cudaDeviceSynchronize at fault (");
        ASSERT_AT(r.summary, "launch_count", "502");
    }
}

Test(blame, only_what_may_have_been_running_is_a_suspect) {
    EACH(scenario, "two_sites", "ordered_by_an_event", "held_back_by_the_fault", "on_two_gpus", "handle_reused",
         "after_many_streams", "after_a_copy_that_does_not_wait", "graph_node_changed") {
        EACH(mode, PROGRESS, MARKS) assert_blames_scatter(run("%s %s", *mode, *scenario), *scenario);
    }
    EACH(scenario, "after_idle_streams", "beside_a_short_kernel") {
        assert_blames_scatter(run(PROGRESS "%s", *scenario), *scenario);
    }
}

Test(blame, a_launch_that_blocks_is_blamed_for_what_it_returns) {
    assert_blames_scatter(run("CUDA_LAUNCH_BLOCKING=1 " PROGRESS "fault"), "fault");
}

Test(blame, the_gpu_is_that_of_the_launch) { ASSERT_AT(only_error(run(PROGRESS "on_two_gpus")), "gpu.index", "1"); }

Test(blame, arguments_are_as_they_were_at_the_launch) {
    struct run r = run(PROGRESS "with_arguments");
    ASSERT_AT(only_error(r), "launches.0.args", "[\"0x1234\",-3,0.5,1,\"{...}\",17179869184]");
    ASSERT_HAS(r.err, "with arguments (0x1234, -3, 0.5, 1, {...}, 17179869184)");
}

Test(blame, to_marks_equal_launches_in_a_row_are_one_suspect) {
    struct run r = run(MARKS "in_a_loop");
    assert_blames_scatter(r, "in_a_loop");
    ASSERT_AT(only_error(r), "launches.0.times", "5");
    ASSERT_HAS(r.err, "one of 5 equal launches");
}

Test(blame, launches_with_other_arguments_are_told_apart) {
    json_t *error = only_error(run(PROGRESS "in_a_loop_with_arguments"));
    ASSERT_AT(error, "launches.0.args", "[2]");
    ASSERT_AT(error, "launches.0.times", "none");
    ASSERT_AT(error, "launches_later", "2");
    error = only_error(run(MARKS "in_a_loop_with_arguments"));
    ASSERT_AT(error, "launches.0.args", "[2]");
    ASSERT_AT(error, "launches.0.times", "3");
    ASSERT_HAS(at(only_error(run(HISTORY "in_a_loop_with_arguments")), "hint"), "which of them");
}

Test(blame, a_launch_beside_one_that_is_blocked_is_not_lost) {
    json_t *error = only_error(run(PROGRESS "beside_a_blocked_launch"));
    ASSERT_HAS(at(error, "launches"), SCATTER);
    ASSERT_AT(error, "certain", "false");
    ASSERT_AT(error, "history_overflowed", "none");
}

Test(blame, a_mark_is_put_only_where_it_can_change_the_blame) {
    cr_assert_str_eq(run(MARKS "counts_marks").out, "0\n0\n1\n");
    cr_assert_str_eq(run(HISTORY "counts_marks").out, "0\n0\n0\n");
}

Test(blame, each_busy_stream_has_one_suspect) {
    struct run r = run(PROGRESS "beside_a_busy_stream");
    ASSERT_AT(only_error(r), "certain", "false");
    assert_points_at(only_error(r), "launches.0.stack", "beside_a_busy_stream");
    ASSERT_AT(only_error(r), "launches.1.kernel", "polls_flag");
    ASSERT_AT(only_error(r), "launches.2", "none");
    ASSERT_HAS(at(only_error(r), "hint"), "CUDACHECK_SYNC=1");
}

Test(blame, no_kernel_is_blamed_for_a_set) {
    json_t *error = only_error(run(PROGRESS "faulting_set"));
    ASSERT_AT(error, "launches", "none");
    ASSERT_HAS(at(error, "hint"), "a copy, a memset");
}

Test(blame, history_lists_what_has_not_finished_with_the_rare_first) {
    struct run r = run(HISTORY "fault");
    ASSERT_AT(only_error(r), "certain", "false");
    ASSERT_AT(only_error(r), "launches.2.times", "500");
    ASSERT_AT(only_error(r), "launches_omitted", "499");
    assert_points_at(only_error(r), "launches.1.stack", "fault");
    ASSERT_AT(r.records, "0.options.BLAME", "history");
}

Test(blame, history_learns_from_waits_and_events) {
    assert_blames_scatter(run(HISTORY "ordered_by_an_event"), "ordered_by_an_event");
}

Test(blame, an_overflow_is_said_and_is_never_certain) {
    EACH(mode, PROGRESS, MARKS, HISTORY) {
        struct run r = run("%s long_after", *mode);
        ASSERT_AT(only_error(r), "history_overflowed", "true");
        cr_assert_str_neq(at(only_error(r), "certain"), "true");
        ASSERT_HAS(r.err, "the history overflowed");
    }
}

Test(blame, refused_marks_leave_the_history_and_a_gap) {
    struct run r = run("FAKE_REFUSES_MARKS=1 " MARKS "fault");
    ASSERT_AT(only_error(r), "certain", "false");
    assert_points_at(only_error(r), "launches.1.stack", "fault");
    ASSERT_HAS(at(r.summary, "coverage.unchecked"), "traced by history alone");
    ASSERT_AT(r.summary, "blame", "history");
    cr_assert_str_eq(r.out, run("$T/static-13 fault").out);
}

Test(blame, the_kernels_of_a_graph_are_suspects_together) {
    struct run r = run(PROGRESS "graph_of_four");
    ASSERT_AT(only_error(r), "certain", "false");
    ASSERT_AT(only_error(r), "launches_omitted", "1");
    ASSERT_TIMES(r.err, "suspect: ", 3);
    assert_blames_scatter(run(PROGRESS "graph_of_one"), "captured");
}

Test(blame, a_graph_from_two_lines_is_two_suspects) {
    assert_points_at(only_error(run(PROGRESS "graph_from_two_lines")), "launches.0.graph_stack",
                     "graph_from_two_lines");
    ASSERT_AT(only_error(run(HISTORY "graph_from_two_lines")), "certain", "false");
}

Test(blame, a_graph_is_blamed_as_it_was_launched) {
    assert_blames_scatter(run(PROGRESS "graph_changed_after_launch"), "added_by_hand");
}

Test(blame, an_exec_loses_neither_a_fault_nor_what_went_unchecked) {
    EACH(scenario, "never_waited_then_exec", "execs_from_an_exit_handler") {
        struct run r = run("cudacheck --report=report.jsonl $T/static-13 %s", *scenario);
        assert_blames_scatter(r, "never_waited");
        ASSERT_STATUS(r, 66);
    }
    ASSERT_HAS(run("cudacheck $T/static-13 exec_at_a_signal").err, "not checked: work that the program never waited");
}

Test(blame, an_exec_is_the_end_of_a_program_that_only_sets_too) {
    struct run r = run("cudacheck $T/static-13 sets_then_execs");
    ASSERT_STATUS(r, 66);
    ASSERT_HAS(r.err, "before an exec");
}

Test(blame, a_failed_exec_leaves_the_look_at_exit_in_place) {
    EACH(file, "/missing", "/") {
        struct run r = run("FILE=%s cudacheck $T/static-13 faults_after_a_failed_exec", *file);
        ASSERT_STATUS(r, 66);
        ASSERT_HAS(r.err, "at exit");
    }
}

Test(blame, a_failed_exec_leaves_no_gap) {
    struct run r = run("FILE=/ cudacheck --checks=leaks --report=report.jsonl $T/static-13 waits_after_a_failed_exec");
    cr_assert_str_eq(r.out, "13\n0\n");
    ASSERT_HAS(at(r.records, "1.coverage"), "never waited for");
    ASSERT_TIMES(r.err, "never waited for", 0);
    ASSERT_TIMES(r.err, "not checked: leaks", 0);
}

Test(blame, an_exec_fits_on_a_small_signal_stack, .disabled = SANITIZED) {
    EACH(way, "", "SEARCHES=1", "BY_DESCRIPTOR=1") {
        ASSERT_STATUS(run("%s cudacheck $T/static-13 exec_on_a_small_signal_stack", *way), 0);
    }
}

Test(blame, a_fault_that_nobody_waits_for_is_found) {
    EACH(scenario, "never_waited", "never_waited_then_reset", "never_waited_then_released",
         "never_waited_then_destroyed", "never_waited_then_quick_exit", "never_waited_then_signal") {
        struct run r = run(PROGRESS "%s", *scenario);
        assert_blames_scatter(r, "never_waited");
        ASSERT_STATUS(r, 0);
        ASSERT_AT(r.summary, "errors", "1");
        cr_assert_str_eq(r.out, run("$T/static-13 %s", *scenario).out);
        ASSERT_AT(only_error(run(HISTORY "%s", *scenario)), "launches.0.kernel", SCATTER);
        ASSERT_STATUS(run("CUDACHECK_HALT=1 " PROGRESS "%s", *scenario), 66);
        ASSERT_STATUS(run("cudacheck $T/static-13 %s", *scenario), 66);
    }
    assert_blames_scatter(run(PROGRESS "never_waited_in_a_thread"), "own_stream");
    ASSERT_HAS(run(PROGRESS "never_waited").err, "found at exit");
}

Test(blame, the_wait_at_exit_ends_and_says_so) {
    struct run r = run("CUDACHECK_SYNC_LIMIT=0.1 " PROGRESS "never_ends");
    ASSERT_SILENT(r);
    ASSERT_HAS(at(r.summary, "coverage.unchecked"), "work that the program never waited for");
}

Test(blame, launches_during_the_exit_do_not_keep_the_process_alive) {
    struct run r = run("CUDACHECK_SYNC_LIMIT=1000 " PROGRESS "exits_beside_a_launching_thread");
    ASSERT_STATUS(r, 0);
    ASSERT_SILENT(r);
    r = run("CUDACHECK_SYNC_LIMIT=0.5 " PROGRESS "launches_from_many_exit_handlers");
    ASSERT_STATUS(r, 0);
    ASSERT_AT(r.summary, "launch_count", "1000");
    ASSERT_HAS(at(r.summary, "coverage.unchecked"), "it had not ended in time");
}

Test(blame, nor_do_they_hide_a_fault) {
    struct run r = run("CUDACHECK_SYNC_LIMIT=20 " PROGRESS "faults_at_exit_ahead_of_another_threads_launch");
    ASSERT_AT(only_error(r), "launches.0.kernel", "late");
    r = run("CUDACHECK_SYNC_LIMIT=0.1 " PROGRESS "faults_at_exit_when_the_time_is_up");
    ASSERT_HAS(at(only_error(r), "launches"), SCATTER);
}

Test(blame, a_wait_at_exit_that_a_signal_handler_cuts_short_says_so, .disabled = UNDER_TSAN) {
    EACH(scenario, "exit_during_the_exit", "quick_exit_during_the_exit", "exec_during_the_exit") {
        struct run r = run("CUDACHECK_SYNC_LIMIT=1000 cudacheck $T/static-13 %s", *scenario);
        ASSERT_STATUS(r, 0);
        ASSERT_HAS(r.err, "not checked: work that the program never waited");
    }
}

Test(blame, the_exit_waits_longer_only_when_asked_to) {
    struct run r = run(PROGRESS "faults_after_three_seconds");
    ASSERT_SILENT(r);
    ASSERT_HAS(at(r.summary, "coverage.unchecked"), "CUDACHECK_SYNC_LIMIT sets how long");
    assert_blames_scatter(run("CUDACHECK_SYNC_LIMIT=10 " PROGRESS "faults_after_three_seconds"), "three_seconds");
}

Test(blame, where_the_exit_cannot_wait_it_does_not_try) {
    ASSERT_HAS(at(run(PROGRESS "quick_exit_at_a_signal").summary, "coverage.unchecked"), "from a signal handler");
    ASSERT_TIMES(at(run(PROGRESS "released_after_shutdown").summary, "coverage.unchecked"), "SYNC_LIMIT", 0);
}

Test(blame, memory_is_bounded, .disabled = SANITIZED) {
    EACH(mode, PROGRESS, MARKS, HISTORY) {
        char *rest;
        long early = strtol(run("%s memory_in_use", *mode).out, &rest, 10);
        long late = strtol(rest, NULL, 10);
        cr_assert(late > 0 && late < 16000 && late - early < 500, "%ld KB, then %ld KB", early, late);
    }
}

Test(blame, no_kernel_is_certain_where_the_fault_can_come_from_outside) {
    EACH(setting, "CODE=214", "CODE=810", "CODE=911", "CODE=700 FAKE_MPS=1") {
        json_t *error = only_error(run("%s checked $T/static-13 ends_with_code", *setting));
        ASSERT_AT(error, "kind", "device-fault");
        ASSERT_AT(error, "certain", "false");
    }
    ASSERT_AT(only_error(run("CODE=700 checked $T/static-13 ends_with_code")), "certain", "true");
}
