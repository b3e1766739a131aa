/* The frameworks' caching allocators, and NO_POOLS. */
#include "../../run.h"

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
