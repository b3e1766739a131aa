/* Why a kernel faulted: its arguments, and the text of its assert. */
#include "../../run.h"

Test(fault_causes, a_bad_argument_is_named_with_how_sure_that_is) {
    const char *const cases[][4] = {
        {"host", "host-pointer", "likely", "argument 3 (float*) is host memory (a global variable)"},
        {"null", "null-pointer", "possible", "argument 3 (float*) is a null pointer"},
        {"freed", "not-allocated", "likely", "freed before the launch, by cudaFree at freed_block"},
        {"other_gpus", "wrong-device", "likely", "argument 2 (float*) is memory of GPU 0, which GPU 1"},
        {"untyped", "host-pointer", "likely", "if the argument is a pointer"},
        {"reference", "host-pointer", "likely", "argument 1 (View&) is host memory (on the stack)"},
        {"in_struct", "host-pointer", "possible", "argument 1 at byte 8 (View)"},
        {"host_among_suspects", "host-pointer", "likely", "argument 3 (float*) of suspect typed, from launch"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct run r = run("checked $T/static-13 passes_%s", cases[i][0]);
        ASSERT_AT(only_error(r), "cause", cases[i][1]);
        ASSERT_AT(only_error(r), "likelihood", cases[i][2]);
        ASSERT_HAS(at(only_error(r), "message"), cases[i][3]);
        ASSERT_HAS(r.err, cases[i][2]);
    }
    assert_points_at(only_error(run("checked $T/static-13 passes_freed")), "related.1.stack", "freed_block");
}

Test(fault_causes, arguments_that_only_look_bad_get_no_cause) {
    EACH(name, "address_as_number", "untyped_zero", "stale_bytes", "host_and_traps", "peers", "a_ranges_end",
         "what_it_frees_later") {
        ASSERT_AT(only_error(run("checked $T/static-13 passes_%s", *name)), "cause", "none");
    }
    ASSERT_AT(only_error(run("FAKE_REACHES_HOST=1 checked $T/static-13 passes_untyped")), "cause", "none");
    ASSERT_AT(only_error(run("checked $T/static-13 passes_untyped")), "cause", "host-pointer");
}

Test(fault_causes, the_guilty_launchs_pointers_are_described) {
    json_t *error = only_error(run("checked $T/static-13 passes_address_as_number"));
    ASSERT_AT(error, "pointers.0.name", "argument 2");
    ASSERT_AT(error, "pointers.0.size", "400");
    ASSERT_AT(error, "pointers.1.memory", "pinned");
}

Test(fault_causes, an_assert_gives_its_text_and_the_drivers_output_stays) {
    struct run r = run("CUDACHECK_LOG=log checked $T/static-13 fails_an_assert; cat log");
    cr_assert_str_eq(r.err, run("$T/static-13 fails_an_assert").err);
    ASSERT_AT(only_error(r), "assertion", "a[i] == 1 && \"`%s\033\"");
    ASSERT_AT(only_error(r), "launches.0.location",
              "{\"file\":\"dir: a/kernel.cu\",\"line\":42,\"block\":[1,2,3],\"thread\":[5,0,0]}");
    ASSERT_HAS(r.out, "`%s\\x1b\") failed at dir: a/kernel.cu:42, in block (1, 2, 3), thread (5, 0, 0) (2 threads");
}
