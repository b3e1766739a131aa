/* Under --blame=dump, a fault is not lost to an exec or a signal that comes before the dump. */
#include "../../run.h"

#define DUMP "export FAKE_DUMP=ended; cudacheck --blame=dump --report=report.jsonl "
#define AS_A_CHILD "bash -c '$T/static-13 ends_at_once; echo $?'"

#define EXECS "execl", "execlp", "execle", "fexecve", "execing-handler"
#define SIGNALS "term", "abort", "crash", "trap", "realtime", "reset-handler", "restoring-handler"

Test(dump_hold, a_fault_before_an_exec_or_a_handlers_exit_is_found) {
    EACH(end, EXECS, "exiting-handler") {
        assert_blames_scatter(run("export END=%s; " DUMP AS_A_CHILD, *end), "ends_at_once");
    }
}

Test(dump_hold, a_handlers_failed_exec_leaves_the_final_sync_in_place) {
    struct run r = run("export AT_A_SIGNAL=1 FILE=/; " DUMP "$T/static-13 faults_after_a_failed_exec");
    ASSERT_AT(only_error(r), "launches.0.kernel", "late");
    ASSERT_TIMES(r.err, "not checked: work that", 0);
}

Test(dump_hold, a_handler_is_held_for_as_long_as_the_limit_asks) {
    struct run r = run("export CUDACHECK_SYNC_LIMIT=20; " DUMP "$T/static-13 exec_at_a_signal_long_before_the_fault");
    ASSERT_AT(only_error(r), "launches.0.kernel", "late");
}

Test(dump_hold, a_fault_before_a_signal_is_found_and_that_signal_ends_the_process, .disabled = UNDER_TSAN) {
    EACH(end, SIGNALS, "handled-abort") {
        struct run r = run("export END=%s; " DUMP AS_A_CHILD, *end);
        assert_blames_scatter(r, "ends_at_once");
        ASSERT_STATUS(r, 66);
        cr_assert_str_eq(r.out, run("export END=%s; " AS_A_CHILD, *end).out, "%s gave %s", *end, r.out);
    }
}

Test(dump_hold, a_healthy_child_ends_as_without_us_and_the_run_passes, .disabled = UNDER_TSAN) {
    EACH(end, EXECS, SIGNALS, "handled-abort", "exiting-handler") {
        struct run r = run("export HEALTHY=1 END=%s; " DUMP AS_A_CHILD, *end);
        ASSERT_STATUS(r, 0);
        cr_assert_str_eq(r.out, run("export HEALTHY=1 END=%s; " AS_A_CHILD, *end).out, "%s gave %s", *end, r.out);
    }
}

Test(dump_hold, after_sigkill_the_run_does_not_pass) {
    struct run r = run("export END=sigkill; " DUMP "bash -c 'FAKE_DUMP=ended,late $T/static-13 ends_at_once; true'");
    ASSERT_STATUS(r, 67);
    ASSERT_HAS(r.err, "(static-13): it ended before a dump could show a fault");
    ASSERT_STATUS(run(DUMP "bash -c '$T/static-13 killed_when_healthy; true'"), 0); /* it launched nothing */
}

Test(dump_hold, no_other_thread_gives_a_held_process_its_status, .disabled = UNDER_TSAN) {
    ASSERT_STATUS(run(DUMP "$T/static-13 crashes_in_a_thread"), 139);
}

Test(dump_hold, the_program_sees_its_own_actions, .disabled = SANITIZED) {
    struct run r = run(DUMP "$T/static-13 asks_for_actions");
    ASSERT_STATUS(r, 0);
    ASSERT_TIMES(r.out, "100\n", 1);
    cr_assert_str_eq(r.out, run("$T/static-13 asks_for_actions").out);
}
