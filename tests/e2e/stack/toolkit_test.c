/* The frames of programs from the real nvcc, with the real runtime and no driver. */
#include <stdlib.h>

#include "../run.h"

#define NO_DRIVER "LD_LIBRARY_PATH=$T/no-driver checked $T/launches-"

Test(toolkit, the_first_frame_is_the_users_line) {
    EACH(build, "debug", "optimized", "shared") {
        EACH(mark, "plain", "unmangled", "generic", "hidden", "malloc", "last", "free") {
            json_t *error = only_error(run(NO_DRIVER "%s %s", *build, *mark));
            ASSERT_AT(error, "error.name", "cudaErrorInsufficientDriver");
            ASSERT_HAS(at(error, "error.text"), "driver version is insufficient");
            assert_points_at(error, "stack", *mark);
        }
    }
}

Test(toolkit, a_failed_launch_has_its_kernel_and_its_arguments) {
    EACH(build, "plain", "debug", "optimized") {
        json_t *error = only_error(run(NO_DRIVER "%s generic", *build));
        ASSERT_AT(error, "call", "cudaLaunchKernel");
        ASSERT_AT(error, "kernel", "void outer::generic<float>(float*)");
        ASSERT_AT(error, "stack.0.function", "main");
    }
}

Test(toolkit, the_id_is_the_same_in_every_build) {
    const char *id = at(only_error(run(NO_DRIVER "plain last")), "id");
    EACH(build, "debug", "optimized", "shared") ASSERT_AT(only_error(run(NO_DRIVER "%s last", *build)), "id", id);
}
