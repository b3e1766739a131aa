/* Segmentation faults. */
#include "../../run.h"

static struct run as_without_us(const char *options, const char *scenario) {
    struct run r = run("%s checked $T/static-13 %s", options, scenario);
    struct run plain = run("$T/static-13 %s", scenario);
    ASSERT_STATUS(r, plain.status);
    cr_assert_str_eq(r.out, plain.out, "%s gave %s", scenario, r.out);
    return r;
}

Test(host_access, it_names_the_line_and_the_allocation_and_the_program_goes_on_as_it_would_have) {
    const char *const cases[][2] = {
        {"host_reads", "12 bytes into the 400-byte allocation made at new_block"},
        {"host_copies", "it writes to"},
        {"host_frees", "it calls free or delete on"},
        {"host_reads_freed", "was freed by cudaFree at host_reads_freed"},
        {"driver_reads", "a CUDA call took for host memory"},
        {"handler_before", "it writes to"},
        {"handler_after", "it writes to"},
        {"handler_comes_unseen", "it writes to"},
        {"handler_recovers", "it writes to"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (SANITIZED && strcmp(cases[i][0], "host_frees") == 0) continue; /* a sanitizer has a free of its own */
        if (UNDER_TSAN && strstr(cases[i][0], "handler")) continue;
        json_t *error = only_error(as_without_us("", cases[i][0]));
        ASSERT_AT(error, "kind", "host-access");
        ASSERT_HAS(at(error, "message"), cases[i][1]);
        assert_points_at(error, "stack", cases[i][0]);
        assert_points_at(error, "related.0.stack", "touched_block");
    }
}

Test(host_access, other_faults_and_signals_get_no_finding) {
    EACH(name, "wild_host_pointer", "just_before_a_block", "sent_the_signal", "ignores_the_signal",
         "guards_freed_addresses") {
        struct run r = as_without_us("", *name);
        ASSERT_AT(r.records, "0.type", "start");
        cr_assert_eq(json_array_size(r.errors), 0, "%s", *name);
    }
    ASSERT_AT(only_error(as_without_us("", "host_reads")), "kind", "host-access");
}

Test(host_access, it_can_be_turned_off, .disabled = UNDER_TSAN) {
    EACH(name, "host_reads", "handler_after") {
        cr_assert_eq(json_array_size(as_without_us("CUDACHECK_HANDLE_SEGV=0", *name).errors), 0);
        ASSERT_AT(only_error(as_without_us("CUDACHECK_HANDLE_SEGV=1", *name)), "kind", "host-access");
    }
}

Test(host_access, halt_stops_a_program_that_would_recover) {
    struct run r = run("CUDACHECK_HALT=1 checked $T/static-13 handler_recovers");
    ASSERT_STATUS(r, 66);
    cr_assert_str_empty(r.out);
}

Test(host_access, the_handlers_of_asan_and_of_python_still_run, .disabled = SANITIZED) {
    struct run asan = run("checked $T/with-asan host_reads");
    assert_points_at(only_error(asan), "stack", "host_reads");
    ASSERT_HAS(asan.err, "AddressSanitizer: SEGV");
    struct run python =
        run("checked python3 -X faulthandler -c 'from ctypes import *; cuda = CDLL(\"libcudart.so.13\")\n"
            "block = c_void_p(); cuda.cudaMalloc(byref(block), 8)\nstring_at(block, 8)'");
    ASSERT_STATUS(python, 139);
    ASSERT_AT(only_error(python), "python.1.line", "3");
    ASSERT_HAS(python.err, "Fatal Python error: Segmentation fault");
}
