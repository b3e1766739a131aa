/* Memory in green contexts. MORE is how many bytes a kernel writes past its block. */
#include <dlfcn.h>

#include "stores.h"

/* The runtime must not start, since it would retain the primary context. */
#undef DRIVER
#define DRIVER(symbol) \
    ((typeof(symbol) *)dlsym(dlopen("libcuda.so.1", RTLD_NOW), #symbol))  // NOLINT(bugprone-macro-parentheses)

static void *new_green(void) {
    void *green;
    DRIVER(cuInit)(0);
    SEE(DRIVER(cuGreenCtxCreate)(&green, NULL, 0, 1));
    return green;
}

static void *enter_new_green(void) {
    void *green = new_green();
    void *context;
    DRIVER(cuCtxFromGreenCtx)(&context, green);
    DRIVER(cuCtxSetCurrent)(context);
    return green;
}

static void *new_driver_block(void) {
    void *block;
    SEE(DRIVER(cuMemAlloc_v2)(&block, 1000));
    return block;
}

static void fill(char *block, void *stream) {
    void *arguments[] = {&block, &(long){0}, &(long){1000 + given("MORE")}};
    SEE(DRIVER(cuLaunchKernel)(&store, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL));  // here: fills_in_green
}

SCENARIO(green_alone) {
    void *green = enter_new_green();
    void *block = new_driver_block();
    fill(block, NULL);
    SEE(DRIVER(cuMemFree_v2)(block));
    SEE(DRIVER(cuGreenCtxDestroy)(green));
}

SCENARIO(green_outlives_a_release) {
    void *primary;
    if (given("RETAINS_FIRST")) DRIVER(cuDevicePrimaryCtxRetain)(&primary, 0);
    void *green = enter_new_green();
    if (!given("RETAINS_FIRST")) DRIVER(cuDevicePrimaryCtxRetain)(&primary, 0);
    void *block = new_driver_block();
    SEE(DRIVER(cuDevicePrimaryCtxRelease_v2)(0));
    fill(block, NULL);
    SEE(DRIVER(cuMemFree_v2)(block));
    SEE(DRIVER(cuGreenCtxDestroy)(green));
}

SCENARIO(green_ends_before_its_block) {
    void *first = enter_new_green();
    void *block = new_driver_block();
    fill(block, NULL);
    void *second = enter_new_green();
    SEE(DRIVER(cuGreenCtxDestroy)(first));
    SEE(DRIVER(cuMemFree_v2)(block));
    SEE(DRIVER(cuGreenCtxDestroy)(second));
}

SCENARIO(green_comes_back) {
    SEE(DRIVER(cuGreenCtxDestroy)(enter_new_green()));
    green_alone();
}

SCENARIO(green_with_a_pools_block) {
    void *green = enter_new_green();
    void *stream;
    DRIVER(cuGreenCtxStreamCreate)(&stream, green, STREAM_NON_BLOCKING, 0);
    DRIVER(fake_gpu_step)(0);
    void *block;
    SEE(DRIVER(cuMemAllocAsync)(&block, 1000, stream));
    fill(block, stream);
    SEE(DRIVER(cuMemFreeAsync)(block, stream));
    SEE(DRIVER(cuStreamSynchronize)(stream));
    SEE(DRIVER(cuGreenCtxDestroy)(green));
}

SCENARIO(green_leaves_its_block) {
    char byte[8];
    void *green = enter_new_green();
    DRIVER(cuMemcpyDtoH_v2)(byte, new_driver_block(), sizeof byte);
    DRIVER(cuGreenCtxDestroy)(green);
}
