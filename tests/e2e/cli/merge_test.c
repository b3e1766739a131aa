/* `cudacheck report`, and jobs with ranks. */
#include "../run.h"

#define RANK "rank() { RANK=$1 WORLD_SIZE=$2 CUDACHECK_REPORT=r/ LD_PRELOAD=$LIBRARY $T/static-13 $3 &>/dev/null; }; "

Test(merge, a_saved_finding_reads_as_it_did_when_it_happened) {
    EACH(scenario, "negative_size", "free_causes", "with_arguments", "beside_another_stream", "overruns_among_others",
         "leaks", "capture", "broken_capture", "in_a_loop") {
        struct run r =
            run("CUDACHECK_CHECKS=standard CUDACHECK_LOG=live checked $T/static-13 %s >&2; touch live\n"
                "findings() { awk '/^cudacheck/ { keep = /^cudacheck: (error|warning)/ } keep && !/^  seen /' "
                "| sort; }\n"
                "diff <(findings <live) <(cudacheck report report.jsonl 2>&1 | findings)",
                *scenario);
        cr_assert_eq(r.status, 0, "%s:\n%s", *scenario, r.out);
    }
}

Test(merge, a_report_of_the_first_release_opens) {
    struct run r = run("cudacheck report $ROOT/tests/e2e/reports/schema-1-first.jsonl");
    ASSERT_STATUS(r, 66);
    ASSERT_HAS(r.err, "devPtr is 8 bytes into a block that was already freed");
    ASSERT_HAS(r.err, "allocated at ");
    ASSERT_HAS(r.err, "launched <<<");
}

Test(merge, one_bug_on_a_thousand_ranks_is_one_entry_after_an_earlier_one) {
    struct run r = run(RANK
                       "rank 999 1000 bad_copy; mv r/* z.jsonl; rank 0 1000 bad_free; mkdir r/deep; mv z.jsonl r/deep\n"
                       "awk '{ line[NR] = $0 } END { for (k = 1; k < 999; k++) { file = \"r/deep/\" k; for (i = 1; i "
                       "<= NR; i++) { l = line[i]\n"
                       "sub(/\"rank\":0/, \"\\\"rank\\\":\" k, l); sub(/\"host\":\"/, \"&h\" k, l); print l >file }; "
                       "close(file) } }' r/*.jsonl\n"
                       "echo notes >r/notes.txt; cudacheck report r r/deep/ --exitcode=3");
    ASSERT_STATUS(r, 3);
    ASSERT_TIMES(r.err, "cudacheck: error:", 2);
    cr_assert_lt(strstr(r.err, "cudaMemcpy failed"), strstr(r.err, "cudaFree failed"));
    ASSERT_HAS(r.err, "on 999 ranks: 0-998\n");
    ASSERT_HAS(r.err, "in 1000 processes");
    ASSERT_HAS(r.err, "left out 1 file that is no report, such as r/notes.txt");
    ASSERT_TIMES(r.err, "missing", 0);
}

Test(merge, files_of_one_name_in_two_folders_are_two_places_but_for_ranks) {
    const char *command =
        "%s checked $T/static-13 bad_copy; sed 's|tests/e2e|other|g' report.jsonl >other; cudacheck report "
        "report.jsonl other";
    ASSERT_HAS(run(command, "").err, "failed: 2 errors");
    ASSERT_HAS(run(command, "RANK=0").err, "failed: 1 error");
}

Test(merge, missing_ranks_are_too_little) {
    struct run r = run(RANK "rank 0 5 healthy; rank 3 5 healthy; cudacheck report r");
    ASSERT_STATUS(r, 67);
    ASSERT_HAS(r.err, "3 ranks: 1-2, 4, of 5");
    ASSERT_STATUS(run(RANK "rank 0 2 healthy; cudacheck report --allow-no-cuda r"), 0);
    ASSERT_STATUS(run(RANK "rank 0 2 healthy; rank 1 2 healthy; cudacheck report r"), 0);
    ASSERT_STATUS(
        run(RANK "rank 0 2 healthy; rank 1 2 healthy; TORCHELASTIC_RUN_ID=b rank 0 2 healthy; cudacheck report r"), 67);
    ASSERT_STATUS(run("mkdir r; cudacheck report r"), 67);
}

#define TWO_RANKS RANK "rank 0 2 healthy; rank 1 2 "

Test(merge, an_empty_file_or_a_rank_without_a_summary_is_too_little) {
    static const char *const cases[][2] = {
        {"healthy; touch r/empty.jsonl", "there is no record in r/empty.jsonl"},
        {"healthy; printf '\\xef\\xbb\\xbf\\r\\n' >r/blank.jsonl", "there is no record in r/blank.jsonl"},
        {"healthy; printf '{\"sch' >r/cut.jsonl", "there is no record in r/cut.jsonl"},
        {"killed_when_healthy", "a process left no summary"},
        {"healthy; checked $T/static-13 killed_when_healthy; mv report.jsonl r", "a process left no summary"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct run r = run(TWO_RANKS
                           "%s; cudacheck report --exitcode=0 --sarif=s r; echo $?\n"
                           "cudacheck report --allow-no-cuda r; echo $?; cat s",
                           cases[i][0]);
        ASSERT_HAS(r.out, "67\n0\n{");
        ASSERT_HAS(r.out, "\"executionSuccessful\":false");
        ASSERT_HAS(r.err, cases[i][1]);
    }
    ASSERT_STATUS(run(TWO_RANKS "healthy; rank 1 2 killed_when_healthy; touch r/.keep; cudacheck report r"), 0);
}

Test(merge, a_compressed_report_is_refused_by_name) {
    EACH(input, "r", "r/*") {
        struct run r = run(TWO_RANKS
                           "healthy; checked $T/static-13 bad_copy; gzip <report.jsonl >r/x.JSONL.gz\n"
                           "cudacheck report %s",
                           *input);
        ASSERT_STATUS(r, 125);
        ASSERT_HAS(r.err, "r/x.JSONL.gz is compressed");
    }
}

Test(merge, a_baseline_holds_no_suppression_that_would_be_refused) {
    struct run r =
        run("checked $T/static-13 bad_copy >&2; sed 's/api-error/future/' report.jsonl >r\n"
            "sed 's/\"id\":\"[^\"]*/\"id\":\"mine/' r >odd; cudacheck report --gen-suppressions=b r odd\n"
            "cudacheck report --suppress=b r");
    ASSERT_STATUS(r, 0);
    ASSERT_HAS(r.err, "leaves out a finding whose id, mine,");
}

Test(merge, a_wrapper_answers_for_the_ranks_that_it_can_see) {
    ASSERT_STATUS(run("cudacheck env PMI_RANK=0 PMI_SIZE=2 $T/static-13 healthy"), 67);
    ASSERT_STATUS(run("PMI_RANK=1 PMI_SIZE=2 cudacheck $T/static-13 healthy"), 0);
    const char *node =
        "cudacheck sh -c 'for i in %s; do RANK=$((i + 2)) LOCAL_RANK=$i LOCAL_WORLD_SIZE=2 WORLD_SIZE=4 $T/static-13 "
        "healthy; done'";
    ASSERT_STATUS(run(node, "0 1"), 0);
    ASSERT_STATUS(run(node, "1"), 67);
    struct run batch = run(
        "ENVIRONMENT=BATCH SLURM_PROCID=0 SLURM_NTASKS=4 checked $T/static-13 healthy; cudacheck report report.jsonl");
    ASSERT_STATUS(batch, 0);
    ASSERT_AT(batch.summary, "rank", "none");
}

Test(merge, a_report_works_however_it_was_saved_or_cut) {
    static const struct {
        const char *edit;
        int status;
        const char *says;
    } cases[] = {
        {"printf '\\xef\\xbb\\xbf'; sed 's/$/\\r\\n/' good", 66, "failed: 1 error"},
        {"cat good; echo '{\"schema\":1,\"type\":\"future\"}'", 66, "failed: 1 error"},
        {"head -c -20 good", 66, "r:3: the last line is cut off"},
        {"head -c -20 good; echo", 66, "r:3: the last line is cut off"},
        {"tr '\\n' '\\r' <good", 66, "failed: 1 error"},
        {"sed '$s/,/,,/' good", 125, "r:3: the report is damaged"},
        {"head -c 5 good", 67, "r:1: the last line is cut off"},
        {"head -c -20 good; cat good", 125, "r:3: the report is damaged"},
        {"sed 2d good", 125, "the report has lost them"},
        {"sed 's/\"schema\":1/\"schema\":2/' good", 125, "r:1: the report has schema 2"},
        {"echo hello", 125, "r:1: this is not a cudacheck report"},
        {"echo '{\"a\":1}'", 125, "r:1: this is not a cudacheck report"},
        {"gzip <good", 125, "this is not a cudacheck report"},
        {"head -c 9M /dev/zero", 125, "r:1: the line is longer than 8 MiB"},
        {"echo '{\"schema\":1,\"type\":\"finding\",\"launches\":[3],\"certain\":true,\"stack\":7,\"python\":[{}]}'", 66,
         "failed: 1 error"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct run r =
            run("CUDACHECK_REPORT=good LD_PRELOAD=$LIBRARY $T/static-13 bad_copy 2>/dev/null; { %s; } >r\n"
                "cudacheck report --junit=j --sarif=s --gen-suppressions=b r",
                cases[i].edit);
        ASSERT_STATUS(r, cases[i].status);
        ASSERT_HAS(r.err, cases[i].says);
    }
}

Test(merge, mistakes_on_the_command_line_lose_no_report) {
    EACH(arguments, "", "missing", "--junit=report.jsonl .", "--sarif report.jsonl", "--sync report.jsonl") {
        struct run r = run("checked $T/static-13 bad_copy; cudacheck report %s", *arguments);
        ASSERT_STATUS(r, 125);
        only_error(r);
    }
    ASSERT_STATUS(run("cudacheck -- report"), 127);
}

Test(merge, memory_is_bounded_and_the_earliest_are_kept, .disabled = SANITIZED) {
    struct run r = run(
        "awk 'BEGIN { pad = sprintf(\"%%2000s\", \"\"); for (i = 60000; i > 0; i--) {\n"
        "printf \"{\\\"schema\\\":1,\\\"type\\\":\\\"start\\\",\\\"pid\\\":%%d,\\\"cwd\\\":\\\"%%s\\\"}\\n\", i, pad\n"
        "printf "
        "\"{\\\"schema\\\":1,\\\"type\\\":\\\"finding\\\",\\\"pid\\\":%%d,\\\"id\\\":\\\"%%d\\\",\\\"x\\\":\\\"%%s\\\","
        "\\\"time\\\":"
        "\\\"2026-01-01T00:00:00.%%06dZ\\\"}\\n\", i, i, pad, i } }' |\n"
        "(ulimit -v 97000; cudacheck report /dev/stdin 2>all); echo $?; sed -n 3p all; tail -n 5 all");
    ASSERT_HAS(r.out, "66\n  in process 1; id 1\n");
    ASSERT_HAS(r.out, "not listed, for lack of room");
    ASSERT_HAS(r.out, "failed: 60000 errors");
}

Test(merge, a_process_that_calls_exec_owes_no_summary) {
    const char *command = "%s checked $T/static-13 replaces_itself; cudacheck report report.jsonl";
    ASSERT_STATUS(run(command, ""), 0);
    EACH(way, "WAY=killed", "WAY=fails", "WAY=syscall_fails") ASSERT_STATUS(run(command, *way), 67);
    ASSERT_STATUS(run(command, "RANK=0 WORLD_SIZE=1"), 67);
}

Test(merge, another_threads_failed_exec_does_not_undo_that) {
    const char *command =
        "checked $T/static-13 replaces_itself; grep -v '\"type\":\"exec' report.jsonl >mixed.jsonl\n"
        "for failed in %s; do grep -m1 failed.:$failed report.jsonl; done >>mixed.jsonl; cudacheck report mixed.jsonl";
    ASSERT_STATUS(run(command, "false false true"), 0);
    ASSERT_STATUS(run(command, "false false true true"), 67);
}
