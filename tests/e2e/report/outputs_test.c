/* Where findings go, however the process ends. */
#include "../run.h"

Test(outputs, a_finding_survives_sigkill) {
    struct run r = run("checked $T/static-13 killed");
    ASSERT_AT(only_error(r), "call", "cudaFree");
    cr_assert_null(r.summary);
}

Test(outputs, a_call_from_a_destructor_is_in_the_summary) {
    EACH(program, "static-13", "shared-13")
    ASSERT_AT(run("checked $T/%s in_destructor", *program).summary, "errors", "1");
}

Test(outputs, a_child_reports_for_itself_and_only_if_it_uses_cuda) {
    struct run r = run("CUDACHECK_EXITCODE=9 checked $T/static-13 forks");
    cr_assert_str_eq(r.out, "0\n9\n");
    cr_assert_eq(json_array_size(r.records), 6);
    ASSERT_AT(r.records, "3.error.code", "3");
    ASSERT_AT(r.records, "4.calls", "1");
    ASSERT_AT(r.records, "4.errors", "1");
    cr_assert_str_neq(at(r.records, "4.pid"), at(r.summary, "pid"));
}

Test(outputs, a_folder_or_a_pattern_gives_a_file_for_each_process) {
    EACH(path, "out/", "out/%p.%h.%q{WHO}.%%") {
        struct run r =
            run("[[ %s = */ ]] || mkdir out; WHO=me CUDACHECK_REPORT=%s LD_PRELOAD=$LIBRARY "
                "$T/static-13 forks >/dev/null; grep -c . out/*",
                *path, *path);
        ASSERT_TIMES(r.out, strchr(*path, '%') ? ".me.%:3\n" : ".jsonl:3\n", 2);
    }
}

/* The test's name makes each finding longer than a pipe keeps whole. */
Test(outputs, two_hundred_processes_share_a_file_or_a_pipe) {
    EACH(way, "REPORT=report.jsonl many", "REPORT=/dev/fd/3 many 3>&1 | cat >report.jsonl") {
        struct run r = run(
            "export CUDACHECK_TEST=$(printf %%05000d 0)\n"
            "many() { for i in {1..200}; do LD_PRELOAD=$LIBRARY $T/static-13 two_lines & done &>/dev/null; wait; }\n"
            "CUDACHECK_%s",
            *way);
        cr_assert_eq(json_array_size(r.records), 800);
        cr_assert_eq(json_array_size(r.errors), 400);
        cr_assert_gt(strlen(at(r.errors, "399")), 4096);
    }
}

Test(outputs, a_disk_that_fills_tears_no_line, .disabled = UNDER_TSAN) {
    struct run r = run("(ulimit -f 3; for i in 1 2 3; do checked $T/static-13 two_lines; done) 2>&1 | cat");
    ASSERT_TIMES(r.out, "cudacheck: error:", 6);
    ASSERT_HAS(r.out, "File too large");
    cr_assert_gt(json_array_size(r.records), 1); /* run has parsed each line */
}

Test(outputs, a_relative_path_is_fixed_at_the_start) {
    struct run r = run("mkdir '100%%'; cd '100%%'; CUDACHECK_LOG=log checked $T/static-13 changes_folder; cat log");
    ASSERT_HAS(r.out, "cudaFree failed");
    ASSERT_SILENT(r);
}

Test(outputs, a_file_that_fails_gets_one_warning_and_findings_reach_stderr) {
    EACH(setting, "LOG=missing/file", "REPORT=missing/file", "LOG=/dev/full", "REPORT=/dev/full", "REPORT=pipe") {
        struct run r = run("mkfifo pipe; CUDACHECK_%s LD_PRELOAD=$LIBRARY $T/static-13 two_lines", *setting);
        ASSERT_STATUS(r, 0);
        ASSERT_TIMES(r.err, "cudacheck: warning:", 1);
        ASSERT_HAS(r.err, strchr(*setting, '=') + 1);
        ASSERT_TIMES(r.err, "cudacheck: error:", 2);
    }
}

Test(outputs, a_closed_pipe_or_a_size_limit_does_not_kill_the_program, .disabled = UNDER_TSAN) {
    struct run r = run("mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; checked $T/static-13 bad_copy 2>&4");
    ASSERT_STATUS(r, 0);
    ASSERT_HAS(run("(ulimit -f 0; checked $T/static-13 bad_copy; echo status $?) 2>&1 | cat").out, "status 0");
}

Test(outputs, a_log_can_share_the_programs_redirected_output) {
    struct run r = run("CUDACHECK_LOG=/dev/stdout checked $T/static-13 bad_free");
    ASSERT_HAS(r.out, "cudacheck: error: cudaFree failed");
    ASSERT_HAS(r.out, "\n1\n1\n1\n0\ncudacheck: process");
}

Test(outputs, the_programs_descriptors_stay_its_own) {
    struct run r = run("checked $T/static-13 reuses_descriptors; wc -c <own");
    cr_assert_str_eq(r.out, run("$T/static-13 reuses_descriptors; echo 0").out);
    ASSERT_AT(only_error(r), "call", "cudaFree");
}

Test(outputs, color_is_for_a_terminal_without_no_color) {
    const char *on_terminal = "TERM=xterm script -qec \"LD_PRELOAD=$LIBRARY $T/static-13 bad_copy\" /dev/null";
    ASSERT_HAS(run("%s", on_terminal).out, "cudacheck: \033[1;31merror:");
    ASSERT_HAS(run("NO_COLOR=1 %s", on_terminal).out, "cudacheck: error:");
}
