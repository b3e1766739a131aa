/* What the finding of a failed call says. */
#include "../../run.h"

Test(api_error, both_outputs_have_the_call_the_error_and_the_drivers_words) {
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

Test(api_error, the_drivers_words_on_the_runtimes_search_for_a_context_are_left_out) {
    ASSERT_HAS(run("$T/static-13 hears_the_driver").out, "thread\nReturning 201");
    ASSERT_AT(only_error(run("checked $T/static-13 bad_copy")), "driver_log",
              "[\"the fake driver has no such allocation\"]");
}

Test(api_error, odd_arguments_are_shown_as_they_are) {
    ASSERT_AT(only_error(run("checked $T/static-13 bad_kind")), "args.kind", "17");
    ASSERT_HAS(run("checked $T/static-13 negative_size; cat report.jsonl").out, "\"size\":18446744073709551612}");
    EACH(sync, "0", "1") {
        struct run r = run("CUDACHECK_SYNC=%s checked $T/static-13 wild_launch", *sync);
        cr_assert_str_eq(r.out, "400\n1\n");
        ASSERT_HAS(r.err, "blockDimY=5, blockDimZ=6, sharedMemBytes=7, hStream=0x0, kernelParams=0x1234, extra=0x0)");
        ASSERT_AT(r.errors, "1.args.config", "0x0");
    }
}

Test(api_error, a_failed_launch_names_its_kernel) {
    json_t *error = only_error(run("checked $T/static-13 too_large"));
    ASSERT_AT(error, "kernel", "harmless()");
    ASSERT_AT(error, "args.blockDim", "[1280,1,1]");
}
