/* Memory in green contexts. MORE is how many bytes a kernel writes past its block. */
#include "driver_only.h"
#include "stores.h"

static void *new_green(void) {
    void *green;
    BARE(cuInit)(0);
    SEE(BARE(cuGreenCtxCreate)(&green, NULL, 0, 1));
    return green;
}

static void *enter_new_green(void) {
    void *green = new_green();
    void *context;
    BARE(cuCtxFromGreenCtx)(&context, green);
    BARE(cuCtxSetCurrent)(context);
    return green;
}

static void *new_driver_block(void) {
    void *block;
    SEE(BARE(cuMemAlloc_v2)(&block, 1000));
    return block;
}

static void fill(char *block, void *stream) {
    void *arguments[] = {&block, &(long){0}, &(long){1000 + given("MORE")}};
    SEE(BARE(cuLaunchKernel)(&store, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL));  // here: fills_in_green
}

SCENARIO(green_alone) {
    void *green = enter_new_green();
    void *block = new_driver_block();
    fill(block, NULL);
    SEE(BARE(cuMemFree_v2)(block));
    SEE(BARE(cuGreenCtxDestroy)(green));
}

SCENARIO(green_outlives_a_release) {
    void *primary;
    if (given("RETAINS_FIRST")) BARE(cuDevicePrimaryCtxRetain)(&primary, 0);
    void *green = enter_new_green();
    if (!given("RETAINS_FIRST")) BARE(cuDevicePrimaryCtxRetain)(&primary, 0);
    void *block = new_driver_block();
    SEE(BARE(cuDevicePrimaryCtxRelease_v2)(0));
    fill(block, NULL);
    SEE(BARE(cuMemFree_v2)(block));
    SEE(BARE(cuGreenCtxDestroy)(green));
}

SCENARIO(green_ends_before_its_block) {
    void *first = enter_new_green();
    void *block = new_driver_block();
    fill(block, NULL);
    void *second = enter_new_green();
    SEE(BARE(cuGreenCtxDestroy)(first));
    SEE(BARE(cuMemFree_v2)(block));
    SEE(BARE(cuGreenCtxDestroy)(second));
}

SCENARIO(green_comes_back) {
    SEE(BARE(cuGreenCtxDestroy)(enter_new_green()));
    green_alone();
}

SCENARIO(green_with_a_pools_block) {
    void *green = enter_new_green();
    void *stream;
    BARE(cuGreenCtxStreamCreate)(&stream, green, STREAM_NON_BLOCKING, 0);
    BARE(fake_gpu_step)(0);
    void *block;
    SEE(BARE(cuMemAllocAsync)(&block, 1000, stream));
    fill(block, stream);
    SEE(BARE(cuMemFreeAsync)(block, stream));
    SEE(BARE(cuStreamSynchronize)(stream));
    SEE(BARE(cuGreenCtxDestroy)(green));
}

SCENARIO(green_leaves_its_block) {
    char byte[8];
    void *green = enter_new_green();
    BARE(cuMemcpyDtoH_v2)(byte, new_driver_block(), sizeof byte);
    BARE(cuGreenCtxDestroy)(green);
}

SCENARIO(green_forbids_a_reset) {
    void *green = enter_new_green();
    void *block = new_driver_block();
    SEE(BARE(cuDevicePrimaryCtxReset_v2)(0));
    fill(block, NULL);
    SEE(BARE(cuMemFree_v2)(block));
    SEE(BARE(cuGreenCtxDestroy)(green));
}
