/* The runtime's last error, between a program and a library. */
#include "../../run.h"

static json_t *stale_warning(const char *scenario) {
    struct run r = run("checked $T/uses_library %s", scenario);
    cr_assert_str_eq(r.out, run("$T/uses_library %s", scenario).out);
    ASSERT_AT(r.summary, "errors", "1");
    ASSERT_AT(r.summary, "warnings", "1");
    ASSERT_AT(r.records, "2.kind", "stale-error");
    ASSERT_AT(r.records, "2.related.0.role", "error-set");
    return json_array_get(r.records, 2);
}

Test(stale_error, a_library_that_takes_the_blame_for_its_caller_gets_a_warning) {
    json_t *warning = stale_warning("leaves_an_error");
    ASSERT_HAS(at(warning, "message"), "cudaGetLastError gave library.so an old error of uses_library");
    assert_points_at(warning, "stack", "library_work");
    assert_points_at(warning, "related.0.stack", "leaves_an_error");
    assert_points_at(stale_warning("leaves_an_error_to_a_jump"), "stack", "library_check");
}

Test(stale_error, so_does_a_caller_that_takes_it_for_a_library) {
    json_t *warning = stale_warning("gets_the_librarys_error");
    assert_points_at(warning, "stack", "gets_the_librarys_error");
    assert_points_at(warning, "related.0.stack", "library_probe");
}

Test(stale_error, an_error_that_its_own_module_reads_is_an_echo) {
    EACH(name, "clears_its_error", "library_clears_its_error", "leaves_an_error_on_another_thread") {
        struct run r = run("checked $T/uses_library %s", *name);
        ASSERT_AT(r.errors, "0.call", "cudaFree");
        ASSERT_AT(r.summary, "warnings", "0");
    }
    ASSERT_AT(run("checked $T/uses_library leaves_an_error").summary, "warnings", "1");
}

Test(stale_error, pytorchs_check_clears_errors_for_its_callers) {
    const char *command =
        "name=%s; cp $T/library.so $name; CUDACHECK_REPORT=report.jsonl "
        "LD_PRELOAD=$LIBRARY:./$name $T/uses_library leaves_an_error";
    struct run r = run(command, "libc10_cuda.so");
    ASSERT_AT(r.summary, "errors", "1");
    ASSERT_AT(r.summary, "warnings", "0");
    ASSERT_HAS(at(only_warning(run(command, "libother.so")), "message"), "gave libother.so an old error");
}

Test(stale_error, a_failure_that_is_no_error_may_be_cleared_at_once_by_a_helper) {
    struct run cleared = run("checked $T/uses_library clears_a_note_through_the_library");
    cr_assert_str_eq(cleared.out, "704\n");
    ASSERT_SILENT(cleared);
    ASSERT_AT(run("checked $T/uses_library leaves_a_note").summary, "warnings", "1");
}

Test(stale_error, the_wrapper_counts_it_apart_from_errors) {
    ASSERT_HAS(run("cudacheck $T/uses_library leaves_an_error").err, "failed: 1 error and 1 warning\n");
}
