/* What a finding says, and when there is one. */
#include <stdlib.h>

#include "run.h"

Test(findings, a_healthy_program_gets_a_start_and_a_summary_and_no_text) {
    struct run r = run("RANK=3 WORLD_SIZE=8 checked $T/shared-13 healthy");
    ASSERT_SILENT(r);
    cr_assert_eq(json_array_size(r.records), 2);
    ASSERT_AT(r.records, "0.type", "start");
    ASSERT_AT(r.records, "0.schema", "1");
    ASSERT_AT(r.records, "0.command.1", "healthy");
    ASSERT_AT(r.records, "0.world_size", "8");
    ASSERT_AT(r.records, "0.options.SYNC", "false");
    ASSERT_AT(r.summary, "rank", "3");
    ASSERT_AT(r.summary, "calls", "2");
    ASSERT_AT(r.summary, "contexts", "1");
    ASSERT_AT(r.summary, "errors", "0");
}

Test(findings, both_outputs_have_the_call_the_error_and_the_drivers_words) {
    struct run r = run("checked $T/static-13 bad_copy");
    json_t *error = only_error(r);
    ASSERT_AT(error, "kind", "api-error");
    ASSERT_AT(error, "args", "{\"dst\":\"0x1234\",\"src\":\"0x0\",\"count\":24,\"kind\":\"cudaMemcpyHostToDevice\"}");
    ASSERT_AT(error, "error", "{\"code\":1,\"name\":\"cudaErrorInvalidValue\",\"text\":\"invalid argument\"}");
    ASSERT_AT(error, "driver_log", "[\"the fake driver has no such allocation\"]");
    ASSERT_AT(error, "gpu", "{\"index\":0,\"uuid\":\"GPU-00010203-0405-0607-0809-0a0b0c0d0e0f\"}");
    ASSERT_AT(error, "stack.2.function", "main");
    ASSERT_AT(error, "stack.3", "none");
    ASSERT_HAS(r.err,
               "cudacheck: error: cudaMemcpy failed: cudaErrorInvalidValue (1), invalid argument [null-pointer]\n"
               "  at bad_copy (");
    ASSERT_HAS(
        r.err,
        "  cudaMemcpy(dst=0x1234, src=0x0, count=24, kind=cudaMemcpyHostToDevice)\n  called from scenario_run (");
    ASSERT_HAS(r.err, "  driver: the fake driver has no such allocation\n");
}

Test(findings, the_drivers_words_on_the_runtimes_search_for_a_context_are_left_out) {
    ASSERT_HAS(run("$T/static-13 hears_the_driver").out, "thread\nReturning 201");
    ASSERT_AT(only_error(run("checked $T/static-13 bad_copy")), "driver_log",
              "[\"the fake driver has no such allocation\"]");
}

Test(findings, odd_arguments_are_shown_as_they_are) {
    ASSERT_AT(only_error(run("checked $T/static-13 bad_kind")), "args.kind", "17");
    ASSERT_HAS(run("checked $T/static-13 negative_size; cat report.jsonl").out, "\"size\":18446744073709551612}");
    EACH(sync, "0", "1") {
        struct run r = run("CUDACHECK_SYNC=%s checked $T/static-13 wild_launch", *sync);
        cr_assert_str_eq(r.out, "400\n1\n");
        ASSERT_HAS(r.err, "blockDimY=5, blockDimZ=6, sharedMemBytes=7, hStream=0x0, kernelParams=0x1234, extra=0x0)");
        ASSERT_AT(r.errors, "1.args.config", "0x0");
    }
}

Test(findings, the_program_sees_the_same_codes_and_errno) {
    EACH(scenario, "bad_free", "keeps_errno", "fault", "broken_capture", "needs_the_host", "forks") {
        cr_assert_str_eq(run("checked $T/static-13 %s", *scenario).out, run("$T/static-13 %s", *scenario).out);
    }
}

Test(findings, repeats_are_counted) {
    const char *const cases[][2] = {{"repeated", "1000"}, {"threads", "8000"}};
    for (size_t i = 0; i < 2; i++) {
        struct run r = run("checked $T/static-13 %s", cases[i][0]);
        ASSERT_AT(json_object_get(r.summary, "counts"), at(only_error(r), "id"), cases[i][1]);
        ASSERT_TIMES(r.err, "cudacheck: error:", 1);
    }
}

Test(findings, recursion_is_one_place_however_deep) {
    struct run r = run("checked $T/static-13 recursion");
    cr_assert_leq(json_array_size(r.errors), 3, "%s", r.err); /* the deepest stacks lose their outer frames */
}

Test(findings, two_lines_are_two_findings_with_one_id) {
    struct run r = run("checked $T/static-13 two_lines");
    ASSERT_AT(r.summary, "errors", "2");
    ASSERT_AT(r.errors, "1.id", at(r.errors, "0.id"));
    ASSERT_AT(json_object_get(r.summary, "counts"), at(r.errors, "0.id"), "2");
}

Test(findings, the_end_of_a_broken_capture_is_an_echo) {
    struct run r = run("checked $T/static-13 broken_capture");
    cr_assert_str_eq(r.out, "900\n901\n901\n");
    assert_points_at(only_error(r), "stack", "broken_capture");
}

Test(findings, a_fault_after_a_reset_is_a_new_one) {
    ASSERT_AT(run("checked $T/static-13 two_faults").summary, "errors", "2");
}

Test(findings, a_failed_launch_names_its_kernel) {
    json_t *error = only_error(run("checked $T/static-13 too_large"));
    ASSERT_AT(error, "kernel", "harmless()");
    ASSERT_AT(error, "args.blockDim", "[1280,1,1]");
}

Test(findings, a_probe_is_a_note_that_only_verbose_shows) {
    struct run quiet = run("CUDACHECK_HALT=1 checked $T/static-13 probes");
    ASSERT_SILENT(quiet);
    ASSERT_STATUS(quiet, 0);
    ASSERT_AT(quiet.summary, "notes", "2");
    ASSERT_HAS(run("CUDACHECK_VERBOSE=1 checked $T/static-13 probes").err, "cudacheck: note: cuGetProcAddress failed");
}

Test(findings, a_question_whose_answer_is_an_error_is_a_note_unless_it_is_malformed) {
    struct run r = run("CUDACHECK_HALT=1 checked $T/static-13 asks_questions");
    cr_assert_str_eq(r.out, "1\n500\n2\n");
    ASSERT_SILENT(r);
    ASSERT_AT(r.summary, "notes", "3");
    ASSERT_STATUS(run("cudacheck $T/static-13 asks_questions"), 0);
    ASSERT_AT(run("checked $T/static-13 asks_badly").summary, "errors", "3");
}

Test(findings, a_frame_that_does_not_come_is_no_fault_and_hides_none) {
    struct run r = run("checked $T/static-13 waits_for_frames");
    cr_assert_str_eq(r.out, "702\n702\n702\n702\n");
    ASSERT_SILENT(r);
    EACH(code, "700", "702") {
        r = run("FAULT=%s checked $T/static-13 waits_for_frames", *code);
        assert_blames_scatter(r, "after_frames");
        ASSERT_AT(only_error(r), "error.code", *code);
    }
}

Test(findings, a_contained_error_can_be_a_kernels_access_to_a_peer) {
    json_t *error = only_error(run("FAULT=226 checked $T/static-13 waits_for_frames"));
    ASSERT_AT(error, "launches.0.kernel", SCATTER);
    ASSERT_AT(error, "certain", "false");
    ASSERT_HAS(at(error, "hint"), "a peer GPU's memory over NVLink, or from the hardware");
}

Test(findings, out_of_memory_is_a_note_in_a_known_pool_alone) {
    ASSERT_AT(run("checked $T/plugin_host negative_size $T/libc10_cuda.so").records, "1.severity", "note");
    ASSERT_AT(run("checked $T/plugin_host negative_size $T/libc10_cuda.so").records, "1.cause", "none");
    ASSERT_AT(run("checked $T/plugin_host negative_size $T/plugin-13.so").records, "1.severity", "error");
}

Test(findings, without_lines_it_gives_what_it_has_and_says_once_how_to_get_them) {
    struct run named = run("checked $T/no-lines two_lines");
    ASSERT_TIMES(named.err, "at two_lines (no-lines+0x", 2);
    ASSERT_TIMES(named.err, "compile with -g", 1);
    ASSERT_HAS(run("checked $T/stripped bad_free").err, "at stripped+0x");
}

Test(findings, names_from_outside_stay_text) {
    struct run r = run("name=$'a\\e[2J\\n\\xff\"b'; cp $T/no-lines \"$name\"; checked \"./$name\" bad_free");
    ASSERT_HAS(r.err, "(a\\x1b[2J\\x0a\\xff\"b)");
    cr_assert_null(strchr(r.err, '\033'));
    ASSERT_AT(r.records, "0.command.0", "./a\033[2J\n\\xff\"b");
}
