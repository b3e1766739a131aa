/* The rewriter on real code; tests/ptx/assemble.sh says what must hold. */
#include "../run.h"

TestSuite(corpus, .disabled = UNDER_TSAN);

static const char *assemble(const char *part, const char *images, size_t least_checked, size_t refused) {
    struct run r = run("$ROOT/tests/ptx/assemble.sh %s $T/corpus/%s", part, images);
    ASSERT_STATUS(r, 0);
    cr_assert_geq(occurrences(r.out, ": lines "), least_checked, "%s", r.out);
    cr_assert_eq(occurrences(r.out, "\n") - occurrences(r.out, ": lines"), refused, "%s", r.out);
    return r.out;
}

#define ASSEMBLES(name, ...)                                            \
    Test(corpus, name) { assemble("bounds", __VA_ARGS__); }             \
    Test(corpus, name##_with_races) { assemble("races", __VA_ARGS__); } \
    Test(corpus, name##_with_all_checks) { assemble("all", __VA_ARGS__); }

ASSEMBLES(samples, "samples/*", 25, 0)
ASSEMBLES(each_kind_of_access, "optimized/*", 30, 2)
ASSEMBLES(without_optimization, "debug/*", 30, 2)
ASSEMBLES(cub, "libraries/kernels", 15, 0)
ASSEMBLES(thrust, "libraries/start", 15, 0)

Test(corpus, triton_with_its_lines) {
    if (run("test -e $T/corpus/triton/matmul.cubin").status) cr_skip_test("run scripts/deps.sh install triton");
    char expected[64];
    char *line = run("sed -n '/here: softmax/=' $ROOT/tests/ptx/with_triton.py").out;
    snprintf(expected, sizeof expected, "softmax: lines %s ", strsep(&line, "\n"));
    EACH(part, "bounds", "races", "all") ASSERT_HAS(assemble(*part, "triton/*", 3, 0), expected);
}

Test(corpus, a_kernel_may_end_without_ret_after_a_contested_load) {
    struct run r = run(
        "echo '.version 8.0 .target sm_90 .address_size 64 .entry k(.param .u64 out) { .reg .b32 r<3>; .reg .b64 p;"
        ".shared .align 4 .b8 tile[4096]; mov.u32 r0, %%tid.x; mov.u32 r1, tile; mad.lo.u32 r1, r0, 4, r1;"
        "ld.param.u64 p, [out]; st.shared.u32 [r1], r0; ld.shared.u32 r2, [r1+4]; st.global.u32 [p], r2; }' >k.ptx\n"
        "CHECKS=8 $BUILT/tests/rewrite check k.ptx .");
    ASSERT_STATUS(r, 0);
    ASSERT_HAS(r.out, "races by arguments");
}

Test(corpus, each_warp_of_a_twin_keeps_its_registers) {
    struct run r =
        run("echo '.version 8.0 .target sm_90a .address_size 64 .entry k(.param .u64 out) .maxntid 384 { .reg .b64 p;"
            "ld.param.u64 p, [out]; setmaxnreg.dec.sync.aligned.u32 40; st.global.u32 [p], 0; ret; }' >k.ptx\n"
            "REGISTERS=168 $BUILT/tests/rewrite check k.ptx . && cat 0.ptx");
    ASSERT_HAS(r.out, ".maxnreg 168");
    ASSERT_TIMES(r.out, "setmaxnreg", 0);
}

Test(corpus, floats_round_as_in_the_original) {
    struct run r =
        run("on_host python3 $ROOT/tests/ptx/fusion.py $BUILT/tests/rewrite \"$(dirname \"$($ROOT/scripts/toolkit.sh "
            "nvcc)\")/ptxas\"");
    cr_assert_str_eq(r.out, "--fmad=false has DADD FADD\nhas DADD DFMA FADD FFMA\nhas DADD DFMA FADD FFMA\nhas FFMA\n",
                     "%s%s", r.out, r.err);
}

static void assert_yields_help(const char *arguments) {
    if (run("test -e $ROOT/.deps/triton").status) cr_skip_test("run scripts/deps.sh install triton");
    struct run r = run("$ROOT/tests/ptx/parting.sh $T/corpus/%s", arguments);
    ASSERT_STATUS(r, 0);
    cr_assert(strncmp(r.out, "0 0\n", 4) == 0, "%s", r.out);
    if (strcmp(r.out, "0 0\n0 0\n") == 0) cr_skip_test("this toolkit makes no mistake even without the yields");
}

Test(corpus, no_register_that_a_warp_shares_is_lost_in_a_call) {
    assert_yields_help("libraries/kernels Onesweep 63 ^");
}
Test(corpus, no_predicate_that_a_warp_shares_is_lost_in_a_call) {
    assert_yields_help("triton/normalize.cubin normalize 63 'for good'");
}
Test(corpus, no_mask_that_each_access_makes_anew_is_lost) { assert_yields_help("masks scale_rows 63 'for good'"); }
Test(corpus, no_mask_is_lost_behind_a_table_of_jumps) { assert_yields_help("masks scale_in_a_case 63 'for good'"); }
Test(corpus, no_warp_counts_twice_at_the_barrier_after_a_sine) {
    assert_yields_help("triton/rotate.cubin rotate 63 'for good'");
}
Test(corpus, no_warp_counts_twice_at_the_barrier_after_a_join) { assert_yields_help("joins join_after 2 'for good'"); }
