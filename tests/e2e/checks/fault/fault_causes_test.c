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

#define IN_GRAPH " checked $T/static-13 fails_an_assert_in_a_graph"

Test(fault_causes, an_assert_settles_the_suspects_of_a_graph_if_it_names_one) {
    json_t *error = only_error(run("KERNEL=_Z5checki CONDITION=x" IN_GRAPH));
    ASSERT_AT(error, "certain", "true");
    ASSERT_AT(error, "launches.0.grid", "[2,3,4]");
    ASSERT_TIMES(at(error, "message"), "it means", 0);
    ASSERT_AT(only_error(run("KERNEL=_Z5otheri CONDITION=x" IN_GRAPH)), "certain", "false");
}

Test(fault_causes, pytorchs_asserts_are_explained_and_name_their_kernels) {
    const char *const cases[][4] = {
        {"/p/native/cuda/Loss.cu", "t >= 0 && t < n_classes", "check", "a class label"},
        {"/p/native/cuda/Loss.cu", "input_val >= zero && x", "binary_cross_entropy_out", "not from 0 to 1"},
        {"/p/native/cuda/IndexKernel.cu", "i < n && index out of bounds", "index_elementwise_kernel", "an index is"},
        {"made.py", "index out of bounds: 0 <= tmp4 < 4", "triton_poi_fused_0", "an index is"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        json_t *error =
            only_error(run("printf 'def helper():\\r\\n  def triton_poi_fused_0(x):\\r\\n' >made.py; seq 50 >>made.py;"
                           "FAKE_ASSERT_FILE=%s CONDITION='%s' KERNEL=%s" IN_GRAPH,
                           cases[i][0], cases[i][1], cases[i][2]));
        ASSERT_AT(error, "certain", "true");
        ASSERT_HAS(at(error, "message"), cases[i][3]);
    }
}
