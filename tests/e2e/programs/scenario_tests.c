/* A test runner in one process. */
#include <stdlib.h>

#include "scenario.h"

static void shared_helper(void) {
    cudaFree(WILD);  // here: shared_helper
}

SCENARIO(runs_tests) {
    static const char *const tests[] = {"t.py::test_rejects[1-2] (call)", "t.py::test_sum (call)",
                                        "t.py::test_sum (call)", "t.py::test_mean (call)"};
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
        setenv("PYTEST_CURRENT_TEST", tests[i], 1);
        shared_helper();
    }
}

static void first_caller(void) { shared_helper(); }

static void second_caller(void) { shared_helper(); }

SCENARIO(two_callers) {
    first_caller();
    second_caller();
}
