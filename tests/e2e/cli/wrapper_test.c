/* The cudacheck command. */
#include "../run.h"

Test(wrapper, exit_statuses) {
    static const struct {
        const char *arguments;
        int status;
        const char *says;
    } cases[] = {
        {"$T/static-13 healthy", 0, "passed: no errors"},
        {"$T/static-13 bad_free", 66, "failed: 1 error"},
        {"$T/static-13 negative_size", 66, "failed: 1 error"},
        {"--exitcode=9 $T/static-13 bad_free", 9, "failed: 1 error"},
        {"--exitcode 0 $T/static-13 bad_free", 0, "1 error"},
        {"--halt -- $T/static-13 two_lines", 66, "1 error"},
        {"$T/static-13 fails_by_itself", 3, "exited with status 3"},
        {"$T/static-13 killed", 137, "ended by signal 9"},
        {"sh -c \"$T/static-13 bad_free; true\"", 66, "failed: 1 error"},
        {"sh -c \"(sleep 0.2; $T/static-13 bad_free) &\"", 66, "failed: 1 error"},
        {"sh -c \"$T/static-13 killed_when_healthy; true\"", 0, "(static-13) left no summary"},
        {"sh -c \"CUDACHECK_DISABLE=1 $T/static-13 bad_free; $T/static-13 healthy\"", 0, "in 1 process"},
        {"true", 67, "no CUDA call was seen"},
        {"--disable $T/static-13 healthy", 67, "checking is disabled"},
        {"--allow-no-cuda true", 0, "--allow-no-cuda"},
        {"./missing", 127, "cannot run ./missing: No such file"},
        {"/dev/null", 126, "cannot run /dev/null"},
        {"", 125, "no program to run"},
        {"--verb true", 125, "unknown flag --verb"},
        {"--log --sync true", 125, "--log needs a value"},
        {"--halt --exitcode=0 $T/static-13 bad_free", 66, "exited with status 66"},
        {"sh -c \"(ulimit -f 0; $T/static-13 bad_copy) 2>&1 | cat\"", 125, "a process could not report"},
        {"--log", 125, "--log needs a value"},
        {"--sync=maybe true", 125, "--sync=maybe: it takes 1 or 0"},
        {"--report=%x true", 125, "%p, %h"},
        {"--report=missing/file true", 125, "missing/file: No such file"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (UNDER_TSAN && strstr(cases[i].arguments, "ulimit")) continue;
        struct run r = run("cudacheck %s", cases[i].arguments);
        ASSERT_STATUS(r, cases[i].status);
        ASSERT_HAS(r.err, cases[i].says);
    }
}

Test(wrapper, a_bad_variable_stops_it_unless_a_flag_beats_it_and_an_unknown_one_only_warns) {
    struct run bad = run("CUDACHECK_HALT=2 cudacheck echo started");
    ASSERT_STATUS(bad, 125);
    cr_assert_str_empty(bad.out);
    struct run beaten = run("CUDACHECK_HALT=2 CUDACHECK_HALLT=1 cudacheck --halt=0 $T/static-13 healthy");
    ASSERT_STATUS(beaten, 0);
    ASSERT_HAS(beaten.err, "warning: ignoring CUDACHECK_HALLT=1");
}

Test(wrapper, exitcode_leaves_the_processes_own_statuses_alone) {
    cr_assert_str_eq(run("cudacheck --exitcode=9 sh -c \"$T/static-13 bad_copy; echo \\$?\"").out, "0\n");
}

Test(wrapper, launches_that_were_not_counted_are_not_given_as_none) {
    ASSERT_TIMES(run("cudacheck --checks=memcheck $T/static-13 killed").err, "checked inside their kernels", 0);
    ASSERT_HAS(run("cudacheck --checks=memcheck $T/static-13 bad_copy").err, "their kernels: 0 of 0 launches");
}

Test(wrapper, findings_that_share_an_id_are_counted_apart) {
    struct run r = run("cudacheck --checks=leaks --report=report.jsonl $T/static-13 shares_ids");
    ASSERT_HAS(r.err, "2 errors and 3 warnings");
    ASSERT_AT(r.errors, "1.id", at(r.errors, "0.id"));
    ASSERT_AT(json_object_get(r.summary, "counts"), at(r.errors, "0.id"), "6");
    ASSERT_AT(json_object_get(r.summary, "repeats"), at(r.errors, "1.place"), "4");
    ASSERT_TIMES(r.err, "  seen ", 1);
    ASSERT_HAS(r.err, "\n  seen 5 times\n");
    r =
        run("for i in 1 2; do CUDACHECK_REPORT=$i.json LD_PRELOAD=$LIBRARY $T/static-13 shares_ids 2>/dev/null; done; "
            "cudacheck report 1.json 2.json");
    ASSERT_TIMES(r.err, "  seen ", 1);
    ASSERT_HAS(r.err, "\n  seen 10 times\n");
}

Test(wrapper, the_summary_repeats_each_finding_once_and_says_what_was_checked) {
    struct run r = run("cudacheck sh -c \"for i in 1 2 3; do $T/stripped repeated 2>/dev/null; done\"");
    ASSERT_TIMES(r.err, "cudacheck: error: cuMemFree failed", 1);
    ASSERT_HAS(r.err, "also in 2 other processes");
    ASSERT_HAS(r.err, "seen 3000 times");
    ASSERT_HAS(r.err, "0 launches, in 3 processes");
    ASSERT_HAS(r.err, "not checked: stripped: runtime calls");
}

Test(wrapper, a_flags_file_starts_afresh_and_an_inherited_one_does_not) {
    const char *twice = "for i in 1 2; do %s sh -c \"cd /; $T/static-13 healthy\"; done";
    cr_assert_eq(json_array_size(run(twice, "cudacheck --report=report.jsonl").records), 2);
    cr_assert_eq(json_array_size(run(twice, "CUDACHECK_REPORT=report.jsonl cudacheck").records), 4);
}

Test(wrapper, passes_on_input_and_other_preloads) {
    cr_assert_str_eq(run("echo hello | cudacheck cat").out, "hello\n");
    struct run r = run("LD_PRELOAD=$T/other_preload.so cudacheck $T/shared-13 bad_free");
    ASSERT_HAS(r.out, "the other preload saw");
    ASSERT_STATUS(r, 66);
}

Test(wrapper, passes_on_signals) {
    struct run r = run("cudacheck sh -c 'trap \"exit 42\" TERM; kill $PPID; while :; do sleep 0.05; done'");
    ASSERT_STATUS(r, 42);
}

Test(wrapper, a_signal_to_the_whole_group_arrives_once) {
    cr_assert_str_eq(run("setsid --wait cudacheck $T/static-13 signals_its_group").out, "1\n");
}

Test(wrapper, inside_another_it_preloads_once_and_both_hear) {
    struct run r = run("cudacheck sh -c \"cudacheck $T/static-13 bad_copy; cudacheck printenv LD_PRELOAD; true\"");
    ASSERT_STATUS(r, 66);
    ASSERT_TIMES(r.err, "failed: 1 error", 2);
    ASSERT_TIMES(r.out, "libcudacheck.so", 1);
}

Test(wrapper, a_process_that_outlives_it_still_finds_the_library) {
    struct run r =
        run("mkdir 'a b'; cp $BUILT/cudacheck $LIBRARY 'a b'\n"
            "LD_PRELOAD=$('a b/cudacheck' printenv LD_PRELOAD 2>/dev/null) $T/static-13 bad_free");
    ASSERT_HAS(r.err, "cudaFree failed");
    ASSERT_TIMES(r.err, "cannot be preloaded", 0);
}

Test(wrapper, the_pair_works_from_any_folder_and_leaves_nothing_behind) {
    struct run r =
        run("mkdir 'a b:c' tmp; cp $BUILT/cudacheck $LIBRARY 'a b:c'; "
            "TMPDIR=$PWD/tmp 'a b:c/cudacheck' $T/static-13 bad_copy; echo $?; ls tmp");
    cr_assert_str_eq(r.out, "66\n");
    cr_assert_str_not_empty(run("mkdir 't mp'; TMPDIR=\"$PWD/t mp\" cudacheck ls 't mp'").out);
    struct run alone = run("cp $BUILT/cudacheck .; ./cudacheck true");
    ASSERT_STATUS(alone, 125);
    ASSERT_HAS(alone.err, "libcudacheck.so");
}

Test(wrapper, answers_questions_about_itself) {
    ASSERT_HAS(run("cudacheck --help").out, "--sync-limit=SECONDS");
    ASSERT_HAS(run("cudacheck --version").out, "cudacheck 0.");
    cr_assert_eq(run("test $(cudacheck --print-library) -ef $LIBRARY").status, 0);
}

Test(wrapper, names_the_programs_that_it_cannot_check) {
    struct run alone = run("PATH=$T:$PATH cudacheck fully-static");
    ASSERT_STATUS(alone, 67);
    ASSERT_HAS(alone.err, "not checked: fully-static: it is linked statically");
    EACH(start, "sh -c $T/fully-static", "env PATH=$T fully-static",
         "python3 -c 'import os, sys; os.waitpid(os.posix_spawn(sys.argv[1], [\"x\"], os.environ), 0)' "
         "$T/fully-static") {
        ASSERT_HAS(run("cudacheck %s", *start).err, "not checked: fully-static: it is linked statically");
    }
    ASSERT_HAS(run("cudacheck env -u LD_PRELOAD $T/static-13 bad_free").err,
               "not checked: static-13: it was started without");
    ASSERT_TIMES(run("cudacheck sh -c 'ls; ./missing; cudacheck true'").err, "not checked", 0);
    ASSERT_TIMES(run("cp $T/fully-static ldconfig; cudacheck sh -c ./ldconfig").err, "not checked", 0);
}

Test(wrapper, names_a_setuid_program) {
    const char *make = "cp /usr/bin/id . && chown 65534 id && chmod u+s id && ";
    if (run("%s[ $(./id -u) != $UID ]", make).status != 0) cr_skip_test("a setuid program takes root");
    ASSERT_HAS(run("%scudacheck ./id", make).err, "not checked: id: it is setuid");
}

Test(wrapper, the_man_page_has_exactly_its_flags) {
    struct run r =
        run("diff <(cudacheck --help | sed -n 's/^  --\\([a-z-]*\\).*/\\1/p') <(sed -n 's/^.It Fl "
            "-\\([a-z-]*\\).*/\\1/p' $ROOT/docs/cudacheck.1)");
    cr_assert_eq(r.status, 0, "%s", r.out);
}
