/* Programs from the real nvcc, with the real runtime and no driver or the stub, or with the fake. */
#include <stdlib.h>

#include "run.h"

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

Test(toolkit, every_function_of_the_static_runtime_is_redirected) {
    ASSERT_AT(run(NO_DRIVER "plain malloc").summary, "coverage",
              "{\"layers\":[\"static-runtime\"],\"filled\":[],\"unchecked\":[]}");
}

Test(toolkit, the_stub_driver_is_reported) {
    if (run("test -f $CUDA_LIB/stubs/libcuda.so").status != 0) cr_skip_test("this toolkit has no stub driver");
    const char *with_stub = "ln -s $CUDA_LIB/stubs/libcuda.so libcuda.so.1; LD_LIBRARY_PATH=. checked $T/";
    ASSERT_AT(only_error(run("%slaunches-debug malloc", with_stub)), "error.name", "cudaErrorStubLibrary");
    json_t *direct = only_error(run("%slinked_driver", with_stub));
    ASSERT_AT(direct, "error", "{\"code\":34,\"name\":\"CUDA_ERROR_STUB_LIBRARY\",\"text\":\"stub library\"}");
    ASSERT_AT(direct, "cause", "no-driver");
    ASSERT_HAS(at(direct, "message"), "libcuda.so.1 is the toolkit's stub");
    assert_points_at(direct, "stack", "linked_init");
}

Test(toolkit, samples_are_caught_on_the_fake) {
    EACH(sample, "wrong_direction", "block_too_large") {
        assert_points_at(only_error(run("checked $T/samples/%s", *sample)), "stack", "mistake");
    }
    struct run fixed = run("checked $T/samples/wrong_direction_fixed");
    cr_assert_str_eq(fixed.out, "4\n");
    ASSERT_SILENT(fixed);
}

Test(toolkit, our_kernels_assemble) {
    struct run r =
        run("\"$($ROOT/scripts/toolkit.sh nvcc)\" -cubin -arch=sm_75 $ROOT/shim/checks/memory/kernels.ptx && ls");
    ASSERT_SILENT(r);
    ASSERT_HAS(r.out, "kernels.cubin");
}
