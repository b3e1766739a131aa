/* For uninit, leaks and advice. */
#include <stdlib.h>
#include <unistd.h>

#include "stores.h"

static char host[4096];

SCENARIO(copies_unwritten_bytes) {
    char *block = new_block(4000);
    cudaMemset(block, 0, 1000);
    SEE(cudaMemcpy(host, block, 1000, DEVICE_TO_HOST));
    SEE(cudaMemcpy(host, block, 4000, DEVICE_TO_HOST));  // here: copies_unwritten_bytes
    cudaFree(block);
}

SCENARIO(queues_a_copy_of_unwritten_bytes) {
    void *stream = new_stream();
    void *pinned;
    DRIVER(cuMemHostAlloc)(&pinned, 4000, 0);
    pause_gpu();
    char *block = new_pool_block(4000, stream);
    STORE(block, 100, 4000, stream);
    DRIVER(cuMemcpyDtoHAsync_v2)(pinned, block, 4000, stream);  // here: queues_a_copy_of_unwritten_bytes
    DRIVER(cuMemFreeAsync)(block, stream);
    cudaStreamSynchronize(stream);
    DRIVER(cuMemFreeHost)(pinned);
}

static void *freed_late;

__attribute__((destructor)) static void free_late(void) {
    if (freed_late) cudaFree(freed_late);
}

SCENARIO(leaks) {
    void *block;
    for (int i = 0; i < 10; i++) cudaMalloc(&block, 4000);  // here: leaks
    cudaMalloc(&block, 100);
    cudaFree(block);
    cudaMalloc(&freed_late, 100);
    if (given("RESET")) cudaDeviceReset();
    if (given("FAULT") && LAUNCH(scatter, NULL) == 0) cudaDeviceSynchronize();
    if (given("QUIT")) _exit(0);
}

SCENARIO(leaks_in_two_ways) {
    void *block;
    for (int i = 0; i < 2; i++) {
        i &&given("PINS") ? DRIVER(cuMemHostAlloc)(&block, 100, 0) : cudaMalloc(&block, 100);
        if (!i && given("RESET")) cudaDeviceReset();
    }
}

SCENARIO(shares_ids) {
    void *block;
    cudaMalloc(&block, 100);
    cudaMalloc(&block, 200);
    cudaMalloc(&block, 300);
    cudaFree(WILD);
    for (int i = 0; i < 5; i++) cudaFree(WILD);
}

SCENARIO(copies_asynchronously) {
    void *stream = new_stream();
    char *block = new_block(4000);
    void *pinned;
    DRIVER(cuMemHostAlloc)(&pinned, 4000, 0);
    DRIVER(cuMemcpyDtoHAsync_v2)(pinned, block, 4000, stream);
    DRIVER(cuMemcpyDtoHAsync_v2)(host, block, 8, stream);
    DRIVER(cuMemcpyDtoHAsync_v2)(host, block, 4000, STREAM_LEGACY);
    cudaMemcpy(host, block, 4000, DEVICE_TO_HOST);
    for (int i = 0; i < 3; i++) DRIVER(cuMemcpyDtoHAsync_v2)(host, block, 4000, stream);  // here: pageable
}
