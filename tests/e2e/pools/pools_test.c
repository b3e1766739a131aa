/* The frameworks' caching allocators, and NO_POOLS. */
#include "../run.h"

Test(pools, their_allocations_are_no_leaks_and_the_summary_says_what_they_hide) {
    const char *command = "CUDACHECK_CHECKS=standard checked $T/plugin_host leaks $T/libc10_cuda.so";
    struct run r = run("%s", command);
    ASSERT_AT(r.summary, "warnings", "0");
    ASSERT_HAS(at(r.summary, "coverage"), "inside the memory pool of libc10_cuda.so");
    ASSERT_TIMES(at(run("CUDACHECK_NO_POOLS=1 %s", command).summary, "coverage"), "memory pool", 0);
    ASSERT_AT(only_warning(run("CUDACHECK_CHECKS=standard checked $T/plugin_host leaks $T/plugin-13.so")), "kind",
              "leak");
}

Test(pools, no_pools_switches_off_the_allocators) {
    const char *cupy =
        "import types; print('loaded'); cuda = types.SimpleNamespace(set_allocator=lambda: print('off'))";
    const char *program = "import os, cupy; print(os.getenv('PYTORCH_NO_CUDA_MEMORY_CACHING'))";
    EACH_IN(python, "PYTHONS") {
        const char *form = "echo \"%s\" > cupy.py; CUDACHECK_NO_POOLS=%d checked %s -c \"%s\"";
        cr_assert_str_eq(run(form, cupy, 1, python, program).out, "loaded\noff\n1\n");
        cr_assert_str_eq(run(form, cupy, 0, python, program).out, "loaded\nNone\n");
        struct run broken = run(form, "print('loaded'); raise ImportError('broken')", 1, python, program);
        cr_assert_str_eq(broken.out, "loaded\n");
        ASSERT_HAS(broken.err, "ImportError: broken");
    }
}

Test(pools, a_version_that_is_not_known_is_the_first_line_of_the_summary) {
    const char *form =
        "FAKE_MEBIBYTES=128 cudacheck --checks=standard $T/plugin_host stores_in_the_middle_piece $T/%s 2>&1 "
        ">/dev/null";
    const char *first = "cudacheck: not checked: overruns and unwritten bytes inside the memory pool of libc10_cuda.so";
    cr_assert_eq(strncmp(run(form, "libc10_cuda.so").out, first, strlen(first)), 0);
    ASSERT_TIMES(run(form, "torch/libc10_cuda.so").out, "memory pool", 0);
}

Test(pools, cupys_arrays_have_their_python_lines_and_its_statistics_stay) {
    const char *form =
        "FAKE_MEBIBYTES=128 CUDACHECK_CHECKS=%s checked %s $ROOT/tests/e2e/programs/cupy_pool.py "
        "$T/cupy/cuda/memory.so %d";
    EACH_IN(python, "PYTHONS") {
        struct run native = run(form, "none", python, 1001);
        cr_assert_str_eq(native.out, "1024 1024 1047552\n0\n", "%s", native.err);
        ASSERT_SILENT(run(form, "redzones", python, 1000));
        struct run r = run(form, "redzones", python, 1001);
        cr_assert_str_eq(r.out, native.out);
        ASSERT_HAS(r.err, "1 byte past the end of the 1000-byte array made at <module>");
        ASSERT_HAS(at(only_error(r), "related.0.python.0.file"), "cupy_pool.py");
    }
}

Test(pools, without_its_pool_a_frameworks_graph_keeps_its_memory) {
    const char *form =
        "CUDACHECK_NO_POOLS=%d CUDACHECK_CHECKS=%s checked $T/plugin_host captures_without_a_pool $T/libc10_cuda.so";
    ASSERT_HAS(run(form, 0, "none").out, "\n900\n");
    EACH(checks, "none", "standard") cr_assert_str_eq(run(form, 1, *checks).out, "0\n0\n0\n0\n0\n1\n");
}

Test(pools, the_header_compiles_in_old_and_strict_dialects_and_does_nothing_alone) {
    EACH(compiler, "cc -std=c89", "cc -std=c11",
         "c++ -x c++ -std=c++98 -Wold-style-cast -Wzero-as-null-pointer-constant") {
        struct run r =
            run("echo '#include \"cudacheck.h\"\nint main(void) { cudacheck_pool_freed(\"\"); "
                "return cudacheck_pool_zone() != 0; }' >p.c; %s -Wall -Wextra -Wpedantic -Werror "
                "-I$ROOT/include p.c -ldl && ./a.out && ! CUDACHECK_CHECKS=redzones checked ./a.out",
                *compiler);
        ASSERT_STATUS(r, 0);
    }
}
