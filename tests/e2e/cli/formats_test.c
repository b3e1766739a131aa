/* JUnit and SARIF, and how the wrapper treats the files that it writes. */
#include "../run.h"

/* Prints the suite's counts, and a line for each case. */
#define SHOW_JUNIT                                                                                             \
    "python3 -c 'import xml.etree.ElementTree as x; s = x.parse(\"j.xml\").find(\"testsuite\")\n"              \
    "print(*(s.get(n) for n in (\"tests\", \"failures\", \"errors\", \"skipped\")))\n"                         \
    "for c in s.iter(\"testcase\"): print(c.get(\"name\"), *(r.tag + \" \" + r.get(\"message\") for r in c), " \
    "sep=\"|\")'"

static json_t *sarif_run(struct run r) {
    json_t *log = json_loads(r.out, 0, NULL);
    cr_assert(log, "not JSON: %s%s", r.out, r.err);
    ASSERT_AT(log, "version", "2.1.0");
    return json_array_get(json_object_get(log, "runs"), 0);
}

#define FILE_AT "results.0.locations.0.physicalLocation.artifactLocation."

Test(formats, junit_has_a_case_for_each_test_that_met_a_finding) {
    struct run r = run("cudacheck --root=$ROOT --junit=j.xml $T/static-13 runs_tests; " SHOW_JUNIT);
    ASSERT_HAS(r.out,
               "3 3 0 0\nt.py::test_rejects[1-2]|failure tests/e2e/programs/scenario_tests.c:7: cudaFree failed");
    ASSERT_HAS(r.out, "\nt.py::test_mean|failure");
    r =
        run("cudacheck --junit=j.xml $T/static-13 two_lines; CUDACHECK_TEST=mine PYTEST_CURRENT_TEST=other checked "
            "$T/static-13 bad_copy; " SHOW_JUNIT);
    ASSERT_HAS(r.out, "\nstatic-13 (2)|failure");
    ASSERT_AT(only_error(r), "test", "mine");
}

Test(formats, junit_passes_only_when_the_wrapper_does) {
    static const char *const cases[][2] = {
        {"$T/static-13 healthy", "1 0 0 0\nstatic-13\n"},
        {"true", "1 0 1 0\ntrue|error failed: too little was checked"},
        {"./missing", "1 0 1 0\nmissing|error failed: cannot run"},
        {"--checks=leaks $T/static-13 leaks", "|skipped warning: "},
        {"--checks=leaks --strict-warnings $T/static-13 leaks", "|failure "},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ASSERT_HAS(run("seq 9999 >j.xml; cudacheck --junit=j.xml %s >&2; " SHOW_JUNIT, cases[i][0]).out, cases[i][1]);
    }
    ASSERT_STATUS(run("cudacheck --checks=leaks $T/static-13 leaks"), 0);
    ASSERT_STATUS(run("cudacheck --checks=leaks --strict-warnings $T/static-13 leaks"), 66);
}

Test(formats, sarif_points_at_the_launch_from_any_folder_of_the_project) {
    json_t *found =
        sarif_run(run("mkdir -p .git src build; cp $ROOT/tests/e2e/programs/*.h .; cp "
                      "$ROOT/tests/e2e/programs/scenario_kernels.c 'src/a b.c'; cd build\n"
                      "cc -g -D_GNU_SOURCE -I.. -I$ROOT/shim -I$ROOT/tests/fake_cuda '../src/a b.c' "
                      "$ROOT/tests/e2e/programs/scenario_main.c $T/fake/libcudart.so.13 -o app\n"
                      "cudacheck --sarif=s ./app fault >&2; cat s"));
    ASSERT_AT(found, "results.0.ruleId", "device-fault");
    ASSERT_AT(found, "results.0.level", "error");
    ASSERT_AT(found, FILE_AT "uri", "src/a%20b.c");
    ASSERT_AT(found, FILE_AT "uriBaseId", "%SRCROOT%");
    ASSERT_AT(found, "results.0.relatedLocations.0.message.text", "first seen");
    ASSERT_AT(found, "tool.driver.rules.0.id", "device-fault");
    json_t *error = only_error(run("checked $T/static-13 fault"));
    ASSERT_AT(found, "results.0.locations.0.physicalLocation.region.startLine", at(error, "launches.0.stack.0.line"));
}

Test(formats, sarif_has_the_fingerprint_and_the_links_that_github_reads) {
    json_t *found = sarif_run(run("cudacheck --sarif=s $T/static-13 two_lines >&2; cat s"));
    char fingerprint[32];
    for (int i = 0; i < 2; i++) {
        snprintf(fingerprint, sizeof fingerprint, "%s:%d", at(found, "results.0.properties.id"), i + 1);
        ASSERT_AT(json_array_get(json_object_get(found, "results"), i), "partialFingerprints.primaryLocationLineHash",
                  fingerprint);
    }
    ASSERT_TIMES(at(found, "results.0.message.text"), "See:", 0);
    found = sarif_run(run("cudacheck --sarif=s $T/static-13 fault >&2; cat s"));
    ASSERT_AT(found, "results.0.relatedLocations.0.id", "1");
    ASSERT_HAS(at(found, "results.0.message.text"), "\nSee: [first seen](1)");
    found =
        sarif_run(run("checked $T/static-13 free_causes >&2; sed -i 's/\"role\":\"[a-z]*/&](9) {0}/g' report.jsonl\n"
                      "cudacheck report --sarif=/dev/stdout report.jsonl"));
    ASSERT_HAS(at(found, "results"), "[allocated\\\\] (9) {{0}}](1)");
}

Test(formats, an_output_that_fills_up_fails_the_wrapper_whatever_else_happened) {
    EACH(flag, "report", "log", "junit", "sarif", "gen-suppressions") {
        EACH(rest, "--verbose $T/static-13 healthy", "--exitcode=0 $T/static-13 bad_copy",
             "$T/static-13 fails_by_itself") {
            struct run r = run("cudacheck --%s=/dev/full %s", *flag, *rest);
            ASSERT_STATUS(r, 125);
            ASSERT_HAS(r.err, "/dev/full: No space left on device");
        }
    }
    ASSERT_STATUS(run("cudacheck sh -c 'cudacheck --report=/dev/full $T/static-13 healthy; true'"), 125);
    EACH(flag, "report", "sarif") {
        ASSERT_HAS(run("cudacheck --junit=j.xml --%s=/dev/full $T/static-13 healthy >&2; " SHOW_JUNIT, *flag).out,
                   "1 0 1 0\n");
    }
}

Test(formats, a_path_from_another_machine_is_found_in_the_project) {
    json_t *found =
        sarif_run(run("checked $T/static-13 bad_copy; mkdir src; touch src/a.c\n"
                      "sed -i 's|\"file\":\"[^\"]*calls.c\"|\"file\":\"/builds/x/src/a.c\"|' report.jsonl; cudacheck "
                      "report --sarif=/dev/stdout report.jsonl"));
    ASSERT_AT(found, FILE_AT "uri", "src/a.c");
}

Test(formats, a_frame_that_is_in_the_project_beats_a_guess) {
    json_t *found = sarif_run(
        run("checked $T/static-13 bad_copy; mkdir src; touch src/a.c b.c\n"
            "sed -i \"s|tests/[a-z2/_]*calls.c|/vendor/src/a.c|g; s|tests/[a-z2/_]*main.c|$PWD/b.c|g\" report.jsonl\n"
            "cudacheck report --sarif=/dev/stdout report.jsonl"));
    ASSERT_AT(found, FILE_AT "uri", "b.c");
}

Test(formats, the_call_that_noticed_never_stands_in_for_a_launch_without_lines) {
    const char *command =
        "checked $T/static-13 fault >&2; python3 -c 'import json\n"
        "for r in map(json.loads, open(\"report.jsonl\")):\n"
        "    for launch in r.get(\"launches\", []): launch[\"stack\"] = [{\"module\": \"/opt/libk.so\"}]\n"
        "    print(json.dumps(r))' >bare.jsonl\n"
        "cudacheck report --root=$ROOT --junit=j.xml --sarif=s bare.jsonl >&2; %s";
    json_t *found = sarif_run(run(command, "cat s"));
    ASSERT_AT(found, FILE_AT "uri", "libk.so");
    ASSERT_AT(found, "results.0.relatedLocations.0.message.text", "first seen");
    ASSERT_TIMES(run(command, SHOW_JUNIT).out, "|failure tests/", 0);
}

Test(formats, ranks_that_would_share_a_file_are_warned) {
    const char *command = "PMI_RANK=0 PMI_SIZE=2 cudacheck %s $T/static-13 healthy";
    EACH(flag, "--junit=j", "--report=r") ASSERT_HAS(run(command, *flag).err, "all 2 ranks overwrite");
    EACH(flag, "--junit=j%q{PMI_RANK}", "--report=r/") ASSERT_TIMES(run(command, *flag).err, "warning", 0);
}

Test(formats, a_suspect_is_called_one_and_a_run_that_checked_nothing_is_no_success) {
    ASSERT_HAS(at(sarif_run(run("cudacheck --sarif=s $T/static-13 beside_another_stream >&2; cat s")),
                  "results.0.message.text"),
               "only a suspect");
    ASSERT_HAS(run("cudacheck --junit=j.xml $T/static-13 beside_another_stream; " SHOW_JUNIT).out, " (a suspect): ");
    ASSERT_AT(sarif_run(run("cudacheck --sarif=s true; cat s")), "invocations.0.executionSuccessful", "false");
}

Test(formats, odd_names_stay_text) {
    const char *command =
        "export CUDACHECK_TEST=$'<a b=\"&\">]]>{0}\\e[2J\\n\\xff\\xef\\xbf\\xbe'; cudacheck --junit=j.xml --sarif=s "
        "$T/static-13 bad_copy; %s";
    struct run r = run(command, SHOW_JUNIT);
    ASSERT_HAS(r.out, "<a b=\"&\">]]>{0}\\x1b[2J\\x0a\\xff\\xef\\xbf\\xbe|failure");
    ASSERT_TIMES(r.err, "\033", 0);
    ASSERT_HAS(at(sarif_run(run(command, "cat s")), "results.0.message.text"), "]]>{{0}}\\x1b[2J");
}

Test(formats, a_path_that_cannot_be_written_is_refused_and_nothing_is_lost) {
    EACH(flags, "--junit=no/j", "--sarif=.", "--gen-suppressions=no/s", "--report=no/%p", "--log=no/l",
         "--junit=a --sarif=./a", "--suppress=keep --junit=keep", "--suppress=keep --log=keep",
         "--junit=keep --sarif=no/s", "--root=no", "--junit=app", "--log app") {
        struct run r =
            run("echo error=1 >keep; cp /bin/true app; cudacheck %s echo started; echo $?; cat keep", *flags);
        cr_assert_str_eq(r.out, "125\nerror=1\n", "%s: %s", *flags, r.out);
    }
    ASSERT_STATUS(run("CUDACHECK_REPORT=no/r cudacheck $T/static-13 healthy"), 125);
    ASSERT_STATUS(run("cudacheck --junit=/dev/full $T/static-13 healthy"), 125);
}

Test(formats, a_signal_still_gives_the_summary_and_the_files) {
    struct run r = run(
        "cudacheck --junit=j.xml sh -c \"$T/static-13 bad_copy; kill \\$PPID; exec sleep 50\"; echo $?; " SHOW_JUNIT);
    ASSERT_HAS(r.out, "143\n1 1 0 0\n");
    ASSERT_HAS(r.err, "ended by signal 15 (Terminated); found 1 error");
    struct run obeys =
        run("cudacheck --sarif=s sh -c \"trap 'exit 0' TERM; $T/static-13 healthy >&2; kill \\$PPID; while :; do sleep "
            "0.05; done\"; cat s");
    ASSERT_HAS(obeys.err, "passed: no errors, until signal 15");
    ASSERT_AT(sarif_run(obeys), "invocations.0.executionSuccessful", "false");
    struct run deaf =
        run("cudacheck --junit=j.xml sh -c \"trap '' TERM; $T/static-13 bad_copy; kill \\$PPID\n"
            "until grep -qs /testsuites j.xml; do sleep 0.1; done; kill -9 \\$PPID\"; " SHOW_JUNIT);
    ASSERT_HAS(deaf.out, "1 1 0 0\n");
}
