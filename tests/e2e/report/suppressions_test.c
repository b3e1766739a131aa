/* Suppression rules and baselines. */
#include "../run.h"

#define PYTHON "cp -r $ROOT/tests/e2e/programs/{launches.py,site-packages} .; export PYTHONPATH=$PWD/site-packages; "

/* The library, the wrapper, and the wrapper on a report saved without the rule, must agree. */
static void assert_rule(const char *rule, const char *command, bool matches) {
    setenv("RULE", rule, true);
    struct run r =
        run(PYTHON
            "echo \"$RULE\" >s; CUDACHECK_SUPPRESS=s checked %s >/dev/null; "
            "cudacheck --suppress=s %s >/dev/null 2>&1; echo $?; cudacheck --report=saved %s >/dev/null 2>&1; "
            "cudacheck report --suppress=s saved 2>/dev/null; echo $?",
            command, command, command);
    cr_assert_str_eq(r.out, matches ? "0\n0\n" : "66\n66\n", "%s gave %s%s", rule, r.out, r.err);
    cr_assert_eq(json_array_size(r.errors) == 0, matches, "%s: %s", rule, r.err);
    if (matches) ASSERT_SILENT(r);
}

Test(suppressions, each_field_matches_and_all_terms_must) {
    EACH(rule, "kind=api-error", "KIND=API-*", "cause=not-allocated", "call=cudaFree", "error=1",
         "error=cudaErrorInvalidValue", "program=static-13", "function=main", "file=scenario_calls.c",
         "file=./programs/*.c", "module=*/static-1?", "\tcall='cuda'\"Free\"  \"function=bad_free\" # why") {
        assert_rule(*rule, "$T/static-13 bad_free", true);
    }
    EACH(rule, "call=cudaFree error=2", "call=cudaFreeHost", "file=calls.c", "test=*", "kernel=*", "function=MAIN",
         "# call=*") {
        assert_rule(*rule, "$T/static-13 bad_free", false);
    }
    char by_id[32];
    snprintf(by_id, sizeof by_id, "id=%s", at(only_error(run("checked $T/static-13 bad_free")), "id"));
    assert_rule(by_id, "$T/shared-12 bad_free", true);
}

Test(suppressions, kernels_launches_and_python_frames_match) {
    EACH(rule, "kernel=scatter*", "kernel=\"scatter<float, 2>\"",
         "kernel='void scatter<float, 2>(float*, unsigned long)'") {
        assert_rule(*rule, "$T/static-13 fault", true);
    }
    assert_rule("kernel=*harmless*", "$T/static-13 graph_of_four", false);
    EACH(rule, "function=forward", "file=launches.py", "program=launches.py", "file=torch/*") {
        assert_rule(*rule, "python3 launches.py in_a_framework", true);
    }
}

Test(suppressions, a_late_fault_belongs_to_the_test_that_launched_it) {
    assert_rule("test=t.py::Suite::test_it[1]", "python3 launches.py as_pytest", true);
    assert_rule("test=*test_it[2]*", "python3 launches.py as_pytest", false);
}

Test(suppressions, a_suppressed_finding_is_counted_and_neither_halts_nor_fails) {
    EACH(scenario, "two_lines", "fault", "broken_capture", "overruns_among_others", "copies_unwritten_bytes") {
        const char *command = "echo 'kind=*' >s; export CUDACHECK_CHECKS=standard; %s checked $T/static-13 %s";
        struct run plain = run(command, "", *scenario);
        struct run r = run(command, "CUDACHECK_SUPPRESS=s CUDACHECK_HALT=1 CUDACHECK_EXITCODE=9", *scenario);
        ASSERT_STATUS(r, 0);
        ASSERT_SILENT(r);
        cr_assert_str_eq(r.out, plain.out);
        ASSERT_AT(r.summary, "errors", "0");
        cr_assert_eq(atoi(at(r.summary, "suppressed")),
                     atoi(at(plain.summary, "errors")) + atoi(at(plain.summary, "warnings")), "%s", *scenario);
    }
}

Test(suppressions, a_suppression_does_not_hide_the_same_line_in_another_test_or_caller) {
    struct run r =
        run("echo 'test=*test_rejects[1-2]' >s; cudacheck --suppress=s --report=report.jsonl $T/static-13 runs_tests");
    ASSERT_STATUS(r, 66);
    ASSERT_AT(only_error(r), "test", "t.py::test_sum (call)");
    ASSERT_HAS(r.err, "from t.py::test_sum, t.py::test_mean\n");
    ASSERT_HAS(r.err, "failed: 1 error, with 1 suppressed");
    ASSERT_TIMES(r.err, "unused", 0);
    struct run callers = run("echo function=first_caller >s; CUDACHECK_SUPPRESS=s checked $T/static-13 two_callers");
    ASSERT_AT(only_error(callers), "stack.1.function", "second_caller");
}

Test(suppressions, the_summary_lists_the_suppressions_that_no_process_used) {
    struct run r =
        run("printf 'call=cudaFree\\n\\nkind=leak # fixed\\ncall=cudaMemcpy\\nerror=1\\n' >s; "
            "cudacheck --suppress=s sh -c \"cd /; $T/static-13 bad_free; $T/static-13 bad_copy\"");
    ASSERT_STATUS(r, 0);
    ASSERT_TIMES(r.err, "unused rule", 1);
    ASSERT_HAS(r.err, "s:3 matched nothing: kind=leak\n");
}

Test(suppressions, a_file_works_however_it_was_saved) {
    EACH(text, "\\xef\\xbb\\xbfcall=cudaFree\\r\\n", "\\r\\n \\t\\r\\nCALL=cudaFree\\tError=1 \\r\\n",
         "# old Mac\\rcall=cudaFree\\r", "call=cudaFree") {
        ASSERT_STATUS(run("printf '%s' >s; cudacheck --suppress=s $T/static-13 bad_free", *text), 0);
    }
}

Test(suppressions, the_wrapper_refuses_a_bad_file_before_it_starts_the_program) {
    static const char *const cases[][2] = {
        {"printf '\\r\\nknid=leak' >s", "s:2: unknown field \"knid\"; the fields are id, kind"},
        {"echo 'kind = leak' >s", "s:1: \"kind\" is not field=glob"},
        {"echo 'kind= call=x' >s", "s:1: kind= has no glob"},
        {"echo 'test=\"a b' >s", "s:1: a \" is not closed"},
        {"echo 'test=a \\' >s", "s:1: \"\\\" is not field=glob"},
        {"printf 'test=%05000d' 0 >s", "s:1: the line is longer than 4096 bytes"},
        {"seq -f id=%016g 10001 >s", "s:10001: there are more than 10000 rules"},
        {"printf 'kind=leak\\nkind=leaks' >s", "s:2: kind=leaks can never match: the kinds are api-error, "},
        {"echo 'test=a cause=*oom*' >s", "s:1: cause=*oom* can never match: the causes are wrong-direction, "},
        {"echo call=cuMemAlloc_v2 >s", "s:1: call=cuMemAlloc_v2 can never match: no CUDA call"},
        {"echo error=cudaErrorOutOfMemory >s", "s:1: error=cudaErrorOutOfMemory can never match: no CUDA error"},
        {"echo id=38e0a057 >s", "s:1: id=38e0a057 can never match: an id is 16"},
        {"truncate -s 1G s", "larger than 16 MiB"},
        {"echo kind=leak | iconv -t UTF-16 >s", "save it as UTF-8"},
        {"true", "s: cannot read the suppressions: No such file"},
        {"mkdir s", "Is a directory"},
        {"mkfifo s", "no regular file"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct run r = run("%s; cudacheck --suppress=s echo started", cases[i][0]);
        ASSERT_STATUS(r, 125);
        ASSERT_HAS(r.err, cases[i][1]);
        cr_assert_str_empty(r.out);
    }
}

Test(suppressions, each_kind_and_cause_of_the_manual_is_accepted) {
    struct run r = run(
        "page=$ROOT/docs/findings.md\n"
        "grep '^| .*`.* | \\(error\\|warning\\)' $page | cut -d'|' -f2 | grep -o '`[a-z-]*`' | sed 's/^/kind=/' >s\n"
        "sed -n '/^## Causes/,/^## `/{s/^### `/cause=/p; s/^| `\\([a-z-]*\\)` |.*/cause=\\1/p}' $page >>s\n"
        "tr -d '`' <s >rules; grep -c kind= s; grep -c cause= s\n"
        "cudacheck --suppress=rules $T/static-13 healthy >&2");
    ASSERT_STATUS(r, 0);
    char *causes;
    cr_assert_geq(strtol(r.out, &causes, 10), 10);
    cr_assert_geq(strtol(causes, NULL, 10), 49);
}

Test(suppressions, a_baseline_of_the_first_release_opens) {
    ASSERT_STATUS(
        run("cd $ROOT/tests/e2e/reports; cudacheck report --suppress=baseline-first.supp schema-1-first.jsonl"), 0);
}

Test(suppressions, the_library_warns_and_keeps_the_good_suppressions) {
    struct run r =
        run("printf 'call=* oops\\ncall=cudaMemcpy\\n' >s; export CUDACHECK_SUPPRESS=s; checked true; "
            "checked $T/static-13 bad_copy; checked $T/static-13 bad_free");
    ASSERT_TIMES(r.err, "s:1: \"oops\" is not field=glob", 2);
    ASSERT_AT(only_error(r), "call", "cudaFree");
}

Test(suppressions, a_baseline_outlasts_a_move_and_an_edit_and_lets_new_bugs_through) {
    struct run r =
        run("build() { (cd $1; cc -g $2 -I$ROOT/shim -I$ROOT/tests/fake_cuda app.c $T/fake/libcudart.so.13 -o $1); }\n"
            "mkdir a b c; echo '#include \"fake_cuda.h\"\nint main(void) { cudaFree((void *)8); return 0; }' >a/app.c; "
            "build a\n"
            "cudacheck --gen-suppressions=base a/a 2>/dev/null; echo $?\n"
            "(echo 'int unrelated;'; echo; cat a/app.c) >b/app.c; build b -O2; cudacheck --suppress=base b/b; echo $?\n"
            "sed 's/return/cudaMalloc(0, 1); &/' b/app.c >c/app.c; build c\n"
            "cudacheck --suppress=base --gen-suppressions=base c/c 2>/dev/null; echo $?\n"
            "cudacheck --suppress=base c/c; echo $?; cat base");
    ASSERT_HAS(r.out, "66\n0\n66\n0\n# Findings");
    ASSERT_HAS(r.out, "# at main (a/app.c:2)\nid=");
    ASSERT_TIMES(r.out, " kind=api-error file=app.c\n", 2);
    ASSERT_TIMES(r.err, "unused", 0);
}

Test(suppressions, a_baseline_does_not_cover_the_same_functions_in_another_file) {
    struct run r =
        run(PYTHON
            "cp launches.py copy.py; cudacheck --gen-suppressions=base python3 launches.py two_lines\n"
            "for script in launches copy; do cudacheck --suppress=base python3 $script.py two_lines; echo $?; done");
    cr_assert_str_eq(r.out, "0\n66\n");
}

Test(suppressions, a_baseline_holds_odd_names_and_is_not_lost_when_nothing_runs) {
    struct run r =
        run("name=$'a \"b\\'\\n[*\\xff#'; cp $T/no-lines \"$name\"; strip \"$name\"\n"
            "cudacheck --gen-suppressions=base \"./$name\" bad_free 2>/dev/null >&2; cp base before\n"
            "cudacheck --gen-suppressions=base ./missing 2>/dev/null; cmp base before &&\n"
            "CUDACHECK_SUPPRESS=base checked \"./$name\" bad_free && cudacheck --suppress=base \"./$name\" bad_free");
    ASSERT_STATUS(r, 0);
    ASSERT_AT(r.summary, "suppressed", "1");
}
