/* Failures that healthy programs provoke and handle. */
#include "../../run.h"

Test(notes, a_probe_is_a_note_that_only_verbose_shows) {
    struct run quiet = run("CUDACHECK_HALT=1 checked $T/static-13 probes");
    ASSERT_SILENT(quiet);
    ASSERT_STATUS(quiet, 0);
    ASSERT_AT(quiet.summary, "notes", "2");
    ASSERT_HAS(run("CUDACHECK_VERBOSE=1 checked $T/static-13 probes").err, "cudacheck: note: cuGetProcAddress failed");
}

Test(notes, a_question_whose_answer_is_an_error_is_a_note_unless_it_is_malformed) {
    struct run r = run("CUDACHECK_HALT=1 checked $T/static-13 asks_questions");
    cr_assert_str_eq(r.out, "1\n500\n2\n");
    ASSERT_SILENT(r);
    ASSERT_AT(r.summary, "notes", "3");
    ASSERT_STATUS(run("cudacheck $T/static-13 asks_questions"), 0);
    ASSERT_AT(run("checked $T/static-13 asks_badly").summary, "errors", "3");
}

Test(notes, out_of_memory_is_a_note_in_a_known_pool_alone) {
    ASSERT_AT(run("checked $T/plugin_host negative_size $T/libc10_cuda.so").records, "1.severity", "note");
    ASSERT_AT(run("checked $T/plugin_host negative_size $T/libc10_cuda.so").records, "1.cause", "none");
    ASSERT_AT(run("checked $T/plugin_host negative_size $T/plugin-13.so").records, "1.severity", "error");
}
