/* The wait for work that the program never waited for: at exit, before an exec, and before a context ends. */
#include "../../run.h"

#define PROGRESS "checked $T/static-13 "
#define HISTORY "CUDACHECK_BLAME=history " PROGRESS

Test(final_sync, a_fault_that_nobody_waits_for_is_found) {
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
    ASSERT_HAS(run(PROGRESS "never_waited").err, "found at exit: no call had returned the error\n");
}

Test(final_sync, an_exec_loses_neither_a_fault_nor_what_went_unchecked) {
    EACH(scenario, "never_waited_then_exec", "execs_from_an_exit_handler") {
        struct run r = run("cudacheck --report=report.jsonl $T/static-13 %s", *scenario);
        assert_blames_scatter(r, "never_waited");
        ASSERT_STATUS(r, 66);
    }
    ASSERT_HAS(run("cudacheck $T/static-13 exec_at_a_signal").err, "not checked: work that was not seen to finish");
}

Test(final_sync, an_exec_is_the_end_of_a_program_that_only_calls_memset_too) {
    struct run r = run("cudacheck $T/static-13 sets_then_execs");
    ASSERT_STATUS(r, 66);
    ASSERT_HAS(r.err, "before an exec");
}

Test(final_sync, an_exec_fits_on_a_small_signal_stack, .disabled = SANITIZED) {
    EACH(way, "", "SEARCHES=1", "BY_DESCRIPTOR=1") {
        ASSERT_STATUS(run("%s cudacheck $T/static-13 exec_on_a_small_signal_stack", *way), 0);
    }
}

Test(final_sync, a_failed_exec_leaves_the_final_sync_in_place) {
    EACH(file, "/missing", "/") {
        struct run r = run("FILE=%s cudacheck $T/static-13 faults_after_a_failed_exec", *file);
        ASSERT_STATUS(r, 66);
        ASSERT_HAS(r.err, "at exit");
    }
}

Test(final_sync, a_failed_exec_leaves_no_gap) {
    struct run r = run("FILE=/ cudacheck --checks=leaks --report=report.jsonl $T/static-13 waits_after_a_failed_exec");
    cr_assert_str_eq(r.out, "13\n0\n");
    ASSERT_HAS(at(r.records, "1.coverage"), "not seen to finish");
    ASSERT_TIMES(r.err, "not seen to finish", 0);
    ASSERT_TIMES(r.err, "not checked: leaks", 0);
    struct run succeeded = run("cudacheck --checks=leaks $T/static-13 exec_at_a_signal");
    ASSERT_TIMES(succeeded.err, "not seen to finish", 1);
    ASSERT_TIMES(run("QUIT=1 cudacheck --checks=leaks $T/static-13 leaks").err, "not checked: leaks", 1);
}

Test(final_sync, the_wait_at_exit_ends_and_says_so) {
    struct run r = run("CUDACHECK_SYNC_LIMIT=0.1 " PROGRESS "never_ends");
    ASSERT_SILENT(r);
    ASSERT_HAS(at(r.summary, "coverage.unchecked"), "work that was not seen to finish");
}

Test(final_sync, launches_during_the_exit_do_not_keep_the_process_alive) {
    struct run r = run("CUDACHECK_SYNC_LIMIT=1000 " PROGRESS "exits_beside_a_launching_thread");
    ASSERT_STATUS(r, 0);
    ASSERT_SILENT(r);
    r = run("CUDACHECK_SYNC_LIMIT=0.5 " PROGRESS "launches_from_many_exit_handlers");
    ASSERT_STATUS(r, 0);
    ASSERT_AT(r.summary, "launch_count", "1000");
    ASSERT_HAS(at(r.summary, "coverage.unchecked"), "the time to wait for it ran out");
}

Test(final_sync, nor_do_those_launches_hide_a_fault) {
    struct run r = run("CUDACHECK_SYNC_LIMIT=20 " PROGRESS "faults_at_exit_ahead_of_another_threads_launch");
    ASSERT_AT(only_error(r), "launches.0.kernel", "late");
    r = run("CUDACHECK_SYNC_LIMIT=0.1 " PROGRESS "faults_at_exit_when_the_time_is_up");
    ASSERT_HAS(at(only_error(r), "launches"), SCATTER);
}

Test(final_sync, a_wait_at_exit_that_a_signal_handler_cuts_short_says_so, .disabled = UNDER_TSAN) {
    EACH(scenario, "exit_during_the_exit", "quick_exit_during_the_exit", "exec_during_the_exit") {
        struct run r = run("CUDACHECK_SYNC_LIMIT=1000 cudacheck $T/static-13 %s", *scenario);
        ASSERT_STATUS(r, 0);
        ASSERT_HAS(r.err, "not checked: work that was not seen to finish");
    }
}

Test(final_sync, the_exit_waits_longer_only_when_asked_to) {
    struct run r = run(PROGRESS "faults_after_three_seconds");
    ASSERT_SILENT(r);
    ASSERT_HAS(at(r.summary, "coverage.unchecked"), "CUDACHECK_SYNC_LIMIT sets how long");
    assert_blames_scatter(run("CUDACHECK_SYNC_LIMIT=10 " PROGRESS "faults_after_three_seconds"), "three_seconds");
}

Test(final_sync, where_the_exit_cannot_wait_it_does_not_try) {
    ASSERT_HAS(at(run(PROGRESS "quick_exit_at_a_signal").summary, "coverage.unchecked"), "from a signal handler");
    ASSERT_TIMES(at(run(PROGRESS "released_after_shutdown").summary, "coverage.unchecked"), "SYNC_LIMIT", 0);
    ASSERT_TIMES(at(run("CUDACHECK_SYNC_LIMIT=0.1 " PROGRESS "never_ends").summary, "coverage.unchecked"), "SYNC_LIMIT",
                 1);
}

Test(final_sync, work_that_was_waited_for_is_never_called_unchecked) {
    EACH(work, "kernel", "memset") {
        EACH(wait, "stream", "query", "event", "device", "copy", "free", "source") {
            EACH(when, "EARLY=0", "EARLY=1", "EARLY=1 KEEPS=1", "EARLY=1 KEEPS=1 BLOCKING=1") {
                struct run r = run("WORK=%s WAIT=%s %s " PROGRESS "joins_and_destroys", *work, *wait, *when);
                ASSERT_SILENT(r);
                ASSERT_TIMES(at(r.summary, "coverage.unchecked"), "not seen to finish", 0);
            }
        }
    }
    struct run r = run("WORK=endless WAIT=none CUDACHECK_SYNC_LIMIT=0.1 " PROGRESS "joins_and_destroys");
    ASSERT_TIMES(at(r.summary, "coverage.unchecked"), "not seen to finish", 1);
}

Test(final_sync, a_stream_that_only_waits_hides_no_fault) {
    ASSERT_TIMES(at(run(PROGRESS "waits_past_the_shutdown").summary, "coverage.unchecked"), "not seen to finish", 0);
    ASSERT_HAS(at(run(PROGRESS "released_after_shutdown").summary, "coverage.unchecked"), "driver would not answer");
}

Test(final_sync, the_fault_of_a_program_that_launches_no_kernel_is_found_at_exit) {
    struct run r = run("WORK=wild_memset WAIT=none " PROGRESS "joins_and_destroys");
    ASSERT_AT(only_error(r), "error.code", "700");
    ASSERT_HAS(r.err, "found at exit");
}
