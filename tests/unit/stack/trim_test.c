#include <criterion/criterion.h>

#include "stack/names.h"
#include "stack/trim.h"

static struct frame frame(const char *module, const char *signature, const char *file) {
    return (struct frame){module, 0, signature, signature ? names_function(signature) : NULL, file, 1};
}

#define TRIM(kernel, ...) \
    stack_trim((struct stack){(struct frame[]){__VA_ARGS__}, COUNT_OF(((struct frame[]){__VA_ARGS__}))}, kernel)

Test(trim, a_users_function_stays_though_it_looks_like_cudas) {
    struct frame helper = frame("/app", "cudaCheckedCopy(void*)", "/project/include/cuda/copy.h");
    cr_assert_eq(TRIM(NULL, helper, frame("/app", "main", NULL)).count, 2);
}

Test(trim, the_runtimes_per_thread_twins_go) {
    struct stack stack = TRIM(NULL, frame("/app", "cudaLaunchKernel_ptsz", NULL), frame("/app", "main", NULL));
    cr_assert_str_eq(stack.frames[0].function, "main");
}

Test(trim, autograds_thread_says_why_it_has_no_python_frames) {
    static const struct python_stack no_frames;
    struct frame frames[] = {
        frame("/libtorch.so", "torch::autograd::generated::GatherBackward0::apply(std::vector<at::Tensor>&&)", NULL),
        frame("/libtorch.so", "torch::autograd::Engine::thread_main()", NULL),
    };
    struct stack in_a_step = {.frames = frames, .count = 2};
    struct stack between_steps = {.frames = frames + 1, .count = 1};
    in_a_step = stack_with_python(in_a_step, &no_frames);
    between_steps = stack_with_python(between_steps, &no_frames);
    cr_assert_str_eq(in_a_step.why_no_python,
                     "no Python frames: this is autograd's thread, in backward(), at GatherBackward0");
    cr_assert_str_eq(between_steps.why_no_python, "no Python frames: this is autograd's thread, in backward()");
}

Test(trim, an_overload_of_the_kernels_name_stays) {
    struct frame stub = frame("/app", "__device_stub__Z3addPf(float*)", NULL);
    struct stack stack = TRIM(NULL, stub, frame("/app", "add(float*, int)", NULL), frame("/app", "main", NULL));
    cr_assert_str_eq(stack.frames[0].signature, "add(float*, int)");
}

Test(trim, a_library_is_folded_into_its_outermost_function) {
    struct stack stack =
        TRIM(NULL, frame("/lib/libcublasLt.so.13", NULL, NULL), frame("/lib/libcublas.so.13", "cublasSgemm_v2", NULL),
             frame("/app", "solve()", "a.cu"), frame("/lib/libc.so.6", NULL, NULL));
    cr_assert_eq(stack.count, 1);
    cr_assert_str_eq(stack.frames[0].function, "solve");
    cr_assert_str_eq(stack.library, "cublasSgemm_v2");
}

Test(trim, a_librarys_own_thread_keeps_its_frames) {
    struct stack stack = TRIM(NULL, frame("/lib/libnccl.so.2", "proxy", NULL), frame("/lib/libc.so.6", NULL, NULL));
    cr_assert_str_eq(stack.frames[0].function, "proxy");
}
