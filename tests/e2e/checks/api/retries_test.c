/* Out of memory is an error unless the allocation is retried with success. */
#include "../../run.h"

#define RETRIED                                                                                                  \
    "smaller", "threads", "pool", "another_line", "physical", "helper", "batch", "helper_after_free", "managed", \
        "third_try"
#define COUNT_FINDINGS "grep -c 'failure \\|ruleId\\|^id=' j s b"

Test(retries, a_retry_that_succeeds_passes_everywhere) {
    EACH(way, RETRIED, "later", "after_exec") {
        struct run r =
            run("export WAY=%s; cudacheck --report=report.jsonl --junit=j --sarif=s --gen-suppressions=b "
                "$T/static-13 retries >&2; echo $?; cudacheck report report.jsonl; echo $?\n" COUNT_FINDINGS,
                *way);
        cr_assert_str_eq(r.out, "0\n0\nj:0\ns:0\nb:0\n", "%s: %s", *way, r.err);
        ASSERT_AT(r.errors, "0.cause", "out-of-memory");
        ASSERT_HAS(r.err, "no longer counts: a later cu");
        ASSERT_TIMES(r.err, "not counted: allocations that failed and seem to have been retried", 2);
        ASSERT_AT(r.summary, "errors", "0");
        ASSERT_AT(r.summary, "counts", "{}");
    }
    struct run failed =
        run("cudacheck --junit=j --sarif=s --gen-suppressions=b $T/static-13 does_not_retry >&2; " COUNT_FINDINGS);
    cr_assert_str_eq(failed.out, "j:1\ns:1\nb:1\n", "%s", failed.out);
}

Test(retries, it_neither_halts_nor_changes_the_status) {
    EACH(way, RETRIED) {
        EACH(option, "HALT=1", "HALT=abort", "EXITCODE=9") {
            struct run r = run("WAY=%s CUDACHECK_%s checked $T/shared-12 retries", *way, *option);
            ASSERT_STATUS(r, 0);
            cr_assert_str_eq(r.out, run("WAY=%s $T/shared-12 retries", *way).out);
        }
    }
    ASSERT_STATUS(run("WAY=smaller cudacheck --checks=standard $T/static-13 retries"), 0);
    ASSERT_STATUS(run("WAY=smaller cudacheck $T/stripped retries"), 0);
    EACH(option, "HALT=1", "HALT=abort", "EXITCODE=9") {
        cr_assert_neq(run("CUDACHECK_%s checked $T/shared-12 does_not_retry; exit $?", *option).status, 0, "%s",
                      *option);
    }
}

Test(retries, the_record_names_the_attempt_that_it_takes_back) {
    struct run r = run("WAY=managed checked $T/static-13 retries");
    ASSERT_AT(only_error(r), "attempt", "1");
    ASSERT_AT(r.records, "2.type", "retried");
    ASSERT_AT(r.records, "2.attempt", "1");
    ASSERT_AT(r.records, "2.call", "cuMemAllocManaged");
    ASSERT_AT(r.records, "2.id", at(only_error(r), "id"));
}

Test(retries, an_unrelated_allocation_excuses_nothing) {
    EACH(way, "", "helper", "array", "other_variable", "other_thread", "nothing_asked", "next_test", "goes_on",
         "quits") {
        struct run r = run("WAY=%s cudacheck --report=report.jsonl $T/static-13 does_not_retry", *way);
        cr_assert_eq(r.status, 66, "%s: %s", *way, r.err);
        ASSERT_AT(only_error(r), "cause", "out-of-memory");
        ASSERT_AT(json_object_get(r.summary, "counts"), at(only_error(r), "id"), "1");
        ASSERT_TIMES(r.err, "no longer counts", 0);
    }
}

Test(retries, the_error_survives_sigkill) {
    struct run r = run("WAY=killed checked $T/static-13 does_not_retry; cudacheck report report.jsonl 2>/dev/null");
    ASSERT_STATUS(r, 66);
    assert_points_at(only_error(r), "stack", "not_retried");
    ASSERT_HAS(r.err, "[out-of-memory]");
}

Test(retries, without_a_retry_it_halts_at_the_next_launch_or_at_the_exit) {
    EACH(way, "", "quits", "execs", "goes_on") {
        struct run r = run("WAY=%s CUDACHECK_HALT=1 checked $T/static-13 does_not_retry", *way);
        ASSERT_STATUS(r, 66);
        cr_assert_str_eq(r.out, "2\n");
        ASSERT_STATUS(run("WAY=%s CUDACHECK_HALT=abort checked $T/static-13 does_not_retry; exit $?", *way), 134);
    }
    ASSERT_STATUS(run("CUDACHECK_EXITCODE=9 checked $T/static-13 does_not_retry"), 9);
}

Test(retries, a_pool_is_shown_a_few_times_and_again_when_its_retry_fails) {
    struct run r = run("WAY=pool ROUNDS=1100 checked $T/static-13 retries");
    ASSERT_TIMES(r.err, "cudacheck: error:", 5);
    ASSERT_TIMES(r.err, "no longer counts", 5);
    cr_assert_eq(json_array_size(r.errors), 1000);
    r = run("WAY=pool ROUNDS=1100 LAST=1050 checked $T/static-13 retries; cudacheck report report.jsonl 2>&1");
    ASSERT_STATUS(r, 66);
    ASSERT_TIMES(r.err, "cudacheck: error:", 6);
    ASSERT_HAS(r.err, "1 error (2 with repeats)");
    ASSERT_HAS(r.out, "it asks for 2097152 bytes");
    ASSERT_HAS(r.out, "failed: 1 error\n");
}

Test(retries, the_failure_that_crashes_a_pool_is_in_the_report) {
    struct run r = run("WAY=pool LAST=15 CRASHES=1 cudacheck sh -c '$T/static-13 retries; true'");
    ASSERT_STATUS(r, 66);
    ASSERT_HAS(r.err, "failed: 1 error");
}

Test(retries, a_signal_handler_can_leave_while_one_is_awaited, .disabled = SANITIZED) {
    EACH(way, "quits", "execs") {
        ASSERT_STATUS(run("for i in 1 2 3 4 5 6; do WAY=%s LD_PRELOAD=$LIBRARY timeout -s KILL 20 $T/static-13 "
                          "is_interrupted_in_malloc || exit; done",
                          *way),
                      0);
    }
}

Test(retries, one_process_cannot_take_back_anothers_error) {
    struct run r =
        run("WAY=killed checked $T/static-13 does_not_retry; WAY=smaller checked $T/static-13 retries\n"
            "cudacheck report report.jsonl 2>&1; sed 's/\"pid\":[0-9]*/\"pid\":1/' report.jsonl |"
            "cudacheck report /dev/stdin 2>&1");
    ASSERT_TIMES(r.out, "at does_not_retry", 2);
    ASSERT_TIMES(r.out, "failed: 1 error\n", 2);
}
