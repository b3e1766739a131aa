/* Where memcheck finds PTX, and what it says where it cannot check. */
#include "../../run.h"

#define MEMCHECK "CUDACHECK_CHECKS=memcheck checked "
#define SOURCE "printf 'extern \"C\" __global__ void clear(float *data) {\\n data[threadIdx.x] = 0;\\n}' >clear.cu\n"
#define COMPILE(flags) SOURCE "$($ROOT/scripts/toolkit.sh nvcc) -arch=sm_90 " flags " clear.cu -o image\n"
#define PTX COMPILE("-lineinfo -ptx")

static void assert_found(struct run r, const char *count) {
    json_t *error = only_error(r);
    ASSERT_AT(error, "access", "{\"space\":\"global\",\"op\":\"write\",\"size\":4}");
    ASSERT_AT(error, "launches.0.location.line", "2");
    ASSERT_AT(error, "launches.0.location.thread", "[10,0,0]");
    ASSERT_AT(r.summary, "coverage.kernels.checked", count);
}

Test(kernel_sources, ptx_reaches_the_driver_in_many_ways) {
    EACH(way, "module", "library", "link", "buffer") {
        struct run r = run(PTX MEMCHECK "$T/loads_ptx %s image 11", *way);
        assert_found(r, "3");
        cr_assert_str_eq(r.out, "0 0 0 0\n");
    }
    assert_found(run(PTX "sed -i 's/$/\\r/' image; " MEMCHECK "$T/loads_ptx module image 11"), "3");
}

Test(kernel_sources, images_of_each_kind_and_compression) {
    EACH(flags, "-cubin", "-fatbin", "-fatbin -Xfatbin -compress=false", "-fatbin -Xfatbin -compress-all")
    assert_found(run(COMPILE("-lineinfo %s") MEMCHECK "$T/loads_ptx library image 11", *flags), "3");
    struct run lz4 = run(SOURCE
                         "nvcc=$($ROOT/scripts/toolkit.sh nvcc)\n"
                         "$nvcc -arch=sm_90 -lineinfo -fatbin $($nvcc -h | grep -qe --compress-mode && echo "
                         "--compress-mode=speed) clear.cu -o image\n" MEMCHECK "$T/loads_ptx library image 11");
    assert_found(lz4, "3");
}

Test(kernel_sources, a_kernel_is_compiled_once_and_only_if_it_is_launched) {
    struct run r = run(
        PTX
        "sed -n '/\\.entry/,/^}/s/clear/idle/g;/\\.entry/,/^}/p' image | grep -v BB >idle; cat idle >>image\n" MEMCHECK
        "$T/loads_ptx module image 10");
    cr_assert_str_eq(r.err, "1 compiled\n");
    ASSERT_AT(r.summary, "coverage.kernels", "{\"checked\":3,\"unchecked\":0,\"busiest\":[]}");
    cr_assert_str_eq(run(PTX "checked $T/loads_ptx module image 10").err, "0 compiled\n");
}

Test(kernel_sources, a_finding_outlives_its_module) {
    struct run r = run(PTX MEMCHECK "$T/loads_ptx reload image 11");
    ASSERT_AT(json_array_get(r.errors, 0), "launches.0.location.line", "2");
    ASSERT_AT(r.summary, "coverage.kernels.checked", "6");
    ASSERT_HAS(r.err, "2 compiled");
}

Test(kernel_sources, without_lines_the_hint_says_how_to_get_them) {
    json_t *error = only_error(run(COMPILE("-ptx") MEMCHECK "$T/loads_ptx module image 11"));
    ASSERT_AT(error, "launches.0.location.line", "none");
    ASSERT_AT(error, "launches.0.location.thread", "[10,0,0]");
    ASSERT_HAS(at(error, "hint"), "-lineinfo");
}

Test(kernel_sources, what_cannot_be_checked_runs_unchanged_between_red_zones) {
    const char *const cases[][2] = {
        {"FAKE_REFUSES_TWINS=222", "newer than the driver"},
        {"FAKE_REFUSES_TWINS=218", "refused to compile"},
        {"FAKE_REFUSES_TWINS=2", "no memory"},
        {"FAKE_REFUSES_TWIN_LAUNCHES=1", "refused its launch"},
        {"CUDACHECK_INSTRUMENT='other*'", "CUDACHECK_INSTRUMENT does not match"},
        {"awk '/ret;/ { while (i++ < 250000) print \"membar.gl;\" } 1' image >long; mv long image;",
         "250,000 instructions"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct run r = run(PTX "%s " MEMCHECK "$T/loads_ptx module image 11", cases[i][0]);
        cr_assert_str_eq(r.out, "0 0 0 0\n");
        ASSERT_AT(only_error(r), "kind", "overrun");
        ASSERT_AT(only_error(r), "access", "none");
        ASSERT_AT(r.summary, "coverage.kernels.checked", "0");
        ASSERT_AT(r.summary, "coverage.kernels.busiest.0.launches", "3");
        ASSERT_HAS(at(r.summary, "coverage.kernels.busiest.0.reason"), cases[i][1]);
    }
    assert_found(run(PTX "CUDACHECK_INSTRUMENT='other*,cl*' " MEMCHECK "$T/loads_ptx module image 11"), "3");
}

/* The fake driver has the same reader, and so cannot load such a module. */
Test(kernel_sources, a_module_past_the_bound_is_refused_with_the_reason) {
    const char *padded = PTX "head -c %s /dev/zero | tr '\\0' ' ' >>image; $BUILT/tests/rewrite check image .";
    ASSERT_HAS(run(padded, "128M").err, "its module has more than 128 MiB of PTX");
    ASSERT_HAS(run(padded, "1M").out, "clear: lines 2");
}

#define LONG_PTX PTX "awk '/ret;/ { while (i++ < 30000) print \"membar.gl;\" } 1' image >long; mv long image\n"
#define ON_TERMINAL "TERM=xterm on_host python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' </dev/null "
#define WRAPPED "$BUILT/cudacheck --checks=memcheck $T/loads_ptx module image 10"

Test(kernel_sources, a_long_compile_shows_progress_on_a_terminal_alone) {
    ASSERT_HAS(run(LONG_PTX ON_TERMINAL WRAPPED).out, "cudacheck: compiling kernel 1 with checks: clear\r\033[K");
    const char *quiet[] = {run(PTX ON_TERMINAL WRAPPED).out, run(LONG_PTX WRAPPED).err};
    for (size_t i = 0; i < 2; i++) {
        ASSERT_HAS(quiet[i], "checked inside their kernels: 3 of 3 launches");
        ASSERT_TIMES(quiet[i], "compiling", 0);
    }
}

Test(kernel_sources, verbose_gives_the_time_of_each_compile) {
    const char *verbose = run(PTX "CUDACHECK_VERBOSE=1 " WRAPPED).err;
    ASSERT_TIMES(verbose, "cudacheck: compiled with checks in ", 1);
    ASSERT_HAS(verbose, " s: clear\n");
    ASSERT_TIMES(run(PTX WRAPPED).err, "compiled with", 0);
}

Test(kernel_sources, the_wrapper_fails_a_run_in_which_no_launch_was_checked) {
    struct run r = run("cudacheck --checks=memcheck --report=report.jsonl $T/inside-none after_the_end 0");
    ASSERT_STATUS(r, 67);
    ASSERT_HAS(r.err, "checked inside their kernels: 0 of 1 launch");
    ASSERT_HAS(r.err, "not checked inside: peek (1 launch): there is no PTX for this GPU; build with -lineinfo");
    ASSERT_STATUS(run("cudacheck --checks=memcheck --report=r $T/inside-none after_the_end 0; cudacheck report r"), 67);
    ASSERT_STATUS(run("cudacheck --checks=memcheck,redzones $T/inside-none after_the_end 0"), 0);
    ASSERT_STATUS(run("cudacheck --checks=memcheck $T/inside-plain after_the_end 0"), 0);
    struct run both =
        run("cudacheck --checks=memcheck sh -c 'for build in none plain; do $T/inside-$build after_the_end 0; done'");
    ASSERT_STATUS(both, 0);
    ASSERT_HAS(both.err, "checked inside their kernels: 1 of 2 launches");
}
