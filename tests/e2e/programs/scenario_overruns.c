/* Stray writes, for redzones and guards. */
#include <dlfcn.h>
#include <stdlib.h>

#include "api/memory_abi.h"
#include "stores.h"

static int store_range(const uint64_t *words) {
    typeof(fake_byte_at) *byte_at = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "fake_byte_at");
    for (uintptr_t at = words[0] + words[1]; at < words[0] + words[2]; at++) {
        if (!byte_at(at)) return 700;
        *byte_at(at) = 0;
    }
    return 0;
}

const struct fake_kernel store = {"_Z5storePcll", .parameter_sizes = {8, 8, 8}, .code = store_range};

char *new_block(size_t size) {
    void *block = NULL;
    cudaMalloc(&block, size);  // here: new_block
    return block;
}

char *new_pool_block(size_t size, void *stream) {
    void *block = NULL;
    DRIVER(cuMemAllocAsync)(&block, size, stream);
    return block;
}

static void end_as_given(char *block) {
    char byte;
    void *event = new_event();
    switch (given("END")) {
    case 0:
        SEE(cudaDeviceSynchronize());
        break;
    case 1:
        SEE(cudaStreamQuery(NULL));
        break;
    case 2:
        SEE(DRIVER(cuEventRecord)(event, NULL) ?: DRIVER(cuEventSynchronize)(event));
        break;
    case 3:
        SEE(cudaMemcpy(&byte, block, 1, DEVICE_TO_HOST));
        break;
    case 4:
        SEE(cudaFree(block));
        break;
    case 5:
        SEE(cudaDeviceReset());
    }
}

SCENARIO(stores_in_the_middle_block) {
    new_block(1024);
    char *block = new_block(given("SIZE") ?: 1024);
    new_block(1024);
    STORE(block, given("FIRST"), given("LAST") + 1, NULL);  // here: stores_in_the_middle_block
    end_as_given(block);
    SEE(1);
}

SCENARIO(overruns_among_others) {
    char *block = new_block(100);
    char *innocent = new_block(100);
    STORE(block, 0, 100, NULL);
    cudaDeviceSynchronize();
    STORE(innocent, 0, 100, NULL);
    STORE(block, 0, 101, NULL);  // here: overruns_among_others
    for (long i = 0; i <= given("MORE"); i++) LAUNCH(*(i % 2 ? &other : &harmless), NULL);
    cudaDeviceSynchronize();
}

SCENARIO(overruns_in_each_step) {
    char *block = new_block(100);
    for (int i = 0; i < 5; i++) {
        STORE(block, 100, 104, NULL);
        cudaDeviceSynchronize();
    }
    STORE(block, 0, 100, NULL);
}

SCENARIO(overruns_a_pools_block) {
    void *stream = new_non_blocking_stream();
    pause_gpu();
    char *block = new_pool_block(given("SIZE"), stream);
    STORE(block, given("SIZE"), given("SIZE") + 4, stream);  // here: overruns_a_pools_block
    DRIVER(cuMemFreeAsync)(block, stream);
    DRIVER(cuStreamDestroy_v2)(stream);
    cudaDeviceSynchronize();
}

SCENARIO(stores_after_the_free) {
    char *block = new_block(20000);
    STORE(block, 0, 20000, NULL);
    given("QUEUED") ? DRIVER(cuMemFreeAsync)(block, NULL) : cudaFree(block);  // here: frees_too_soon
    for (long i = 0; i < given("LATER"); i++) cudaFree(new_block(1 << 20));
    STORE(block, 12000, 12008, NULL);  // here: stores_after_the_free
    cudaDeviceSynchronize();
}

SCENARIO(overruns_a_shared_block) {
    struct ipc_handle handle;
    size_t size = given("SIZE") ?: 100;
    char *block = new_block(size);
    SEE(DRIVER(cuIpcGetMemHandle)(&handle, block));
    const struct ipc_memory *fields = (const void *)&handle;
    SEE(fields->size == size && fields->offset == (given("OFFSET") ?: (uintptr_t)block % (2 << 20)));
    STORE(block, size, size + 1, NULL);
}

SCENARIO(overruns_a_peers_block) {
    void *owner;
    void *peer;
    char *early = new_block(100);
    DRIVER(cuDevicePrimaryCtxRetain)(&owner, 0);
    DRIVER(cuDevicePrimaryCtxRetain)(&peer, 1);
    SEE(DRIVER(fake_can_access)(1, early));
    DRIVER(cuCtxEnablePeerAccess)(owner, 0);
    SEE(DRIVER(fake_can_access)(1, early));
    STORE(early, 100, 101, NULL);  // here: overruns_a_peers_block
    cudaDeviceSynchronize();
}

SCENARIO(runs_through_aligned_blocks) {
    char *first = new_block(8192);
    new_block(8192);
    STORE(first, 0, new_block(8192) - first, NULL);
}

SCENARIO(jumps_into_a_freed_block) {
    char *block = new_block(1024);
    cudaFree(new_block(1024));
    STORE(block, 2100, 2104, NULL);
}

SCENARIO(frees_before_a_queued_copy) {
    void *stream = new_non_blocking_stream();
    char *source = new_block(100);
    char *block = new_block(100);
    LAUNCH(polls_flag, stream);
    DRIVER(cuMemcpyDtoDAsync_v2)(block, source, 100, stream);
    DRIVER(cuMemFreeAsync)(block, NULL);
    flag = 1;
    cudaDeviceSynchronize();
}
