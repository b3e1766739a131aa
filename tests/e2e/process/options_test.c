/* What the options do to a process. Those of a check are tested with it. */
#include "process/options.h"
#include "../run.h"

Test(options, the_status_stays_the_programs_unless_exitcode_is_set) {
    ASSERT_STATUS(run("checked $T/static-13 bad_free"), 0);
    struct run changed = run("CUDACHECK_EXITCODE=7 checked $T/static-13 buffers_output");
    ASSERT_STATUS(changed, 7);
    cr_assert_str_eq(changed.out, "before\nafter\n");
    struct run own = run("CUDACHECK_EXITCODE=7 checked $T/static-13 fails_by_itself");
    ASSERT_STATUS(own, 3);
    struct run healthy = run("CUDACHECK_EXITCODE=7 checked $T/static-13 healthy");
    ASSERT_STATUS(healthy, 0);
}

Test(options, halt_exits_as_a_check_macro_would) {
    struct run r = run("CUDACHECK_HALT=1 checked $T/static-13 buffers_output");
    ASSERT_STATUS(r, 66);
    cr_assert_str_eq(r.out, "before\n");
    ASSERT_AT(r.summary, "errors", "1");
    EACH(scenario, "threads", "in_destructor") {
        r = run("CUDACHECK_HALT=yes CUDACHECK_EXITCODE=5 checked $T/shared-13 %s", *scenario);
        ASSERT_STATUS(r, 5);
    }
}

Test(options, halt_can_abort) {
    struct run r = run("CUDACHECK_HALT=' Abort ' checked $T/static-13 two_lines");
    ASSERT_STATUS(r, 134);
    ASSERT_AT(only_error(r), "call", "cudaFree");
}

Test(options, trace_logs_the_calls_that_the_program_made) {
    struct run r = run("CUDACHECK_TRACE=on checked $T/static-13 healthy");
    ASSERT_TIMES(r.err, "cudacheck: trace:", 2);
    ASSERT_HAS(r.err, ", size=100) = cudaSuccess (0)\n");
}

Test(options, verbose_sums_up_a_clean_run) {
    ASSERT_HAS(run("CUDACHECK_VERBOSE=1 checked $T/shared-13 healthy").err, "0 errors and 0 notes in 2 calls");
}

Test(options, disable_passes_everything_through) {
    EACH(program, "static-13 bad_free", "shared-13 by_dlsym", "shared-13 fault", "linked_driver") {
        const char *command = "CUDACHECK_DISABLE=%d CUDACHECK_SYNC=1 checked $T/%s; ls";
        struct run r = run(command, 1, *program);
        cr_assert_str_eq(r.out, run("$T/%s", *program).out);
        ASSERT_SILENT(r);
        struct run enabled = run(command, 0, *program);
        ASSERT_HAS(enabled.out, "report.jsonl");
        ASSERT_HAS(enabled.err, "cudacheck: error:");
    }
}

Test(options, a_bad_value_warns_once_and_gives_the_default) {
    struct run r = run("CUDACHECK_EXITCODE=300 CUDACHECK_SNYC=1 checked $T/static-13 forks");
    ASSERT_STATUS(r, 0);
    ASSERT_TIMES(r.err, "ignoring CUDACHECK_EXITCODE=300: it takes a whole number from 0 to 255", 1);
    ASSERT_TIMES(r.err, "ignoring CUDACHECK_SNYC=1: there is no such option", 1);
}

Test(options, the_manual_lists_exactly_the_table) {
    struct run r = run("sed -n 's/^| `CUDACHECK_\\([A-Z_]*\\)` |.*/\\1/p' $ROOT/docs/options.md");
    for (size_t i = 0; i < OPTION_COUNT; i++) cr_assert_str_eq(strsep(&r.out, "\n"), option_table[i].name);
    cr_assert_str_empty(r.out);
}

Test(options, the_memory_options_take_any_case_and_refuse_bad_values) {
    struct run r =
        run("CUDACHECK_CHECKS=' Standard ,GUARDS' CUDACHECK_GUARD_BUDGET='1.5 k' checked $T/static-13 healthy");
    ASSERT_AT(r.records, "0.options.CHECKS", "[\"redzones\",\"guards\",\"uninit\",\"leaks\",\"advice\"]");
    ASSERT_AT(r.records, "0.options.GUARD_BUDGET", "1536");
    EACH(flag, "checks=redzone", "checks=,", "guard-align=24", "guard-align=512", "guard-budget=-1",
         "guard-budget=2X") {
        struct run refused = run("cudacheck --%s echo ran", *flag);
        ASSERT_STATUS(refused, 125);
        cr_assert_str_empty(refused.out);
    }
}
