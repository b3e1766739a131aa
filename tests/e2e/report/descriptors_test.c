/* Descriptors that the program closes, reuses or redirects, and readers that stall. */
#include "../run.h"

Test(descriptors, a_file_that_gets_number_2_stays_the_programs_and_the_finding_is_not_lost) {
    EACH(way, "close", "before_cuda", "fclose", "appends", "close_range") {
        EACH(output, "", "2>&1 | cat >&2") {
            struct run r = run("WAY=%s checked $T/static-13 reuses_a_descriptor %s; wc -c <own", *way, *output);
            cr_assert_str_eq(r.out, "0\n", "%s", *way);
            ASSERT_TIMES(r.err, "cudacheck: error: cudaFree failed", 1);
        }
    }
}

Test(descriptors, they_can_be_closed_before_the_library_has_started, .disabled = SANITIZED || !__GLIBC_PREREQ(2, 34)) {
    cr_assert_str_eq(run("checked $T/starts_child closes_early true 9</dev/null").out, "-1\n");
}

Test(descriptors, where_no_stderr_is_left_the_finding_reaches_the_report_and_the_wrapper) {
    EACH(way, "WAY=raw", "WAY=all", "WAY=closefrom", "exec 2>&-;") {
        struct run r =
            run("cudacheck --report=report.jsonl bash -c '%s $T/static-13 reuses_a_descriptor'; wc -c <own", *way);
        cr_assert_str_eq(r.out, "0\n", "%s", *way);
        ASSERT_AT(only_error(r), "call", "cudaFree");
        ASSERT_HAS(r.err, "failed: 1 error");
    }
}

Test(descriptors, the_same_holds_for_one_that_an_option_names) {
    EACH(setting, "LOG=/dev/stderr FD=2", "LOG=/dev/fd/3 FD=3", "REPORT=/proc/self/fd/3 FD=3 WAY=before_cuda") {
        struct run r =
            run("CUDACHECK_%s LD_PRELOAD=$LIBRARY $T/static-13 reuses_a_descriptor 3>given 2>&3\n"
                "wc -c <own; cat given",
                *setting);
        cr_assert_eq(strncmp(r.out, "0\n", 2), 0, "%s: %s", *setting, r.out);
        ASSERT_HAS(r.out, strstr(*setting, "LOG") ? "error: cudaFree failed" : "\"type\":\"finding\"");
        ASSERT_TIMES(r.out, "cudacheck: warning", 0);
    }
}

Test(descriptors, text_follows_a_redirection_there_and_back) {
    EACH(way, "dup2", "dup3", "freopen", "closes_first", "raw") {
        struct run r = run("WAY=%s checked $T/static-13 redirects_stderr; cat own", *way);
        ASSERT_HAS(r.out, "cudaFree failed");
        ASSERT_TIMES(r.out, "cudacheck:", 1);
        ASSERT_HAS(r.err, "cudaMalloc failed");
        ASSERT_TIMES(r.err, "cudaFree failed", 0);
    }
}

Test(descriptors, a_child_of_vfork_redirects_only_its_own, .disabled = SANITIZED) {
    struct run r = run("WAY=vfork checked $T/static-13 redirects_stderr; cat own");
    cr_assert_str_empty(r.out);
    ASSERT_TIMES(r.err, "cudacheck: error", 2);
}

Test(descriptors, closing_stderr_still_ends_its_readers_input) {
    ASSERT_STATUS(run("mkfifo pipe; (cat pipe; touch seen) & LD_PRELOAD=$LIBRARY $T/static-13 ends_its_stderr 2>pipe"),
                  0);
}

Test(descriptors, a_full_stderr_holds_up_no_fork_and_no_thread_and_loses_nothing) {
    struct run r = run("checked $T/static-13 fills_its_stderr");
    ASSERT_STATUS(r, 0);
    ASSERT_HAS(r.out, "cudacheck: error: cudaFree failed");
    ASSERT_HAS(strstr(r.out, "cudaFree failed"), "cudacheck: error: cudaMalloc failed");
}

Test(descriptors, a_reader_that_never_reads_does_not_stop_the_exit) {
    struct run r = run("WAY=never_reads checked $T/static-13 fills_its_stderr");
    ASSERT_STATUS(r, 0);
    ASSERT_AT(r.summary, "errors", "2");
}

Test(descriptors, a_late_reader_gets_the_finding_of_a_program_that_is_gone_at_once) {
    EACH(way, "execs", "aborts") {
        struct run r = run("WAY=%s checked $T/static-13 fails_before_a_full_pipe 2>&1 | (sleep 2; tr -d '\\0')", *way);
        ASSERT_HAS(r.out, "cudaFree failed");
    }
}

Test(descriptors, a_trace_of_many_threads_reaches_a_late_reader_in_full) {
    struct run r =
        run("CUDACHECK_TRACE=1 checked $T/static-13 threads 2>&1 | (sleep 3; grep -c '^cudacheck: trace:.*)$')");
    cr_assert_eq(strtol(r.out, NULL, 10), strtol(at(r.summary, "calls"), NULL, 10), "%s", r.out);
    cr_assert_gt(strtol(r.out, NULL, 10), 8000);
}

#define LONG_RECORDS "export CUDACHECK_TEST=$(printf %%070000d 0); "

Test(descriptors, a_late_reader_gets_whole_records_in_their_order) {
    struct run r = run(LONG_RECORDS
                       "CUDACHECK_REPORT=/dev/fd/3 LD_PRELOAD=$LIBRARY $T/static-13 two_lines 3>&1 >&2 |"
                       "(sleep 3; cat >report.jsonl)");
    cr_assert_eq(json_array_size(r.errors), 2);
    ASSERT_AT(r.records, "0.type", "start");
    ASSERT_AT(r.records, "3.type", "summary");
}

Test(descriptors, a_report_that_is_never_read_fails_the_wrapper) {
    struct run r =
        run(LONG_RECORDS "mkfifo pipe; exec 3<>pipe; cudacheck --exitcode=0 --report=pipe $T/static-13 two_lines");
    ASSERT_STATUS(r, 125);
    ASSERT_HAS(r.err, "warning: cannot write the report");
}
