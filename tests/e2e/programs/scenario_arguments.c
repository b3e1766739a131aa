/* Kernels that fault, with arguments that may or may not be why. */
#include <stdlib.h>

#include "kernels.h"

static const struct fake_kernel typed = {"_Z5typedmPfS_", 700, .parameter_sizes = {8, 8, 8}};
static const struct fake_kernel untyped = {"untyped", 700, .parameter_sizes = {8, 8, 8}};
static const struct fake_kernel in_struct = {"_Z9in_struct4View", 700, .parameter_sizes = {24}};
static const struct fake_kernel trapping = {"_Z8trappingmPfS_", 719, .parameter_sizes = {8, 8, 8}};
static const struct fake_kernel by_reference = {"_Z12by_referenceR4View", 700, .parameter_sizes = {8}};
static float host[16];

static void *new_block(void) {
    void *block;
    cudaMalloc(&block, 400);
    return block;
}

static void launch(const struct fake_kernel *kernel, void *first, void *second, void *third) {
    void *values[] = {first, second, third};
    void *args[] = {&values[0], &values[1], &values[2]};
    cudaLaunchKernel(kernel, (struct dim3){1, 1, 1}, (struct dim3){1, 1, 1}, args, 0, NULL);
}

static void *freed_block(void) {
    void *block = new_block();
    cudaFree(block);  // here: freed_block
    return block;
}

static void *block_of_gpu_0(int enables_access) {
    void *first, *second;
    DRIVER(cuDevicePrimaryCtxRetain)(&first, 0);
    void *block = new_block();
    DRIVER(cuDevicePrimaryCtxRetain)(&second, 1);
    if (enables_access) DRIVER(cuCtxEnablePeerAccess)(first, 0);
    return block;
}

static void *pinned_block(void) {
    void *block;
    DRIVER(cuMemHostAlloc)(&block, 64, 0);
    return block;
}

SCENARIO(passes_host) { launch(&typed, 0, NULL, host); }
SCENARIO(passes_null) { launch(&typed, 0, new_block(), NULL); }
SCENARIO(passes_freed) { launch(&typed, 0, new_block(), freed_block()); }
SCENARIO(passes_untyped) { launch(&untyped, 0, new_block(), host); }
SCENARIO(passes_reference) { launch(&by_reference, &(int){0}, NULL, NULL); }
SCENARIO(passes_in_struct) { launch(&in_struct, 0, host, NULL); }

SCENARIO(passes_other_gpus) {
    void *block = block_of_gpu_0(0);
    launch(&typed, 0, block, block);
}

SCENARIO(passes_host_among_suspects) {
    pause_gpu();
    LAUNCH(polls_flag, new_non_blocking_stream());
    launch(&typed, 0, NULL, host);
}

SCENARIO(passes_address_as_number) { launch(&typed, host, new_block(), pinned_block()); }
SCENARIO(passes_untyped_zero) { launch(&untyped, 0, new_block(), 0); }
SCENARIO(passes_stale_bytes) { launch(&in_struct, 0, &(int){0}, "text"); }
SCENARIO(passes_host_and_traps) { launch(&trapping, 0, NULL, host); }

SCENARIO(passes_a_ranges_end) {
    char *range, *neighbour;
    cudaMalloc((void **)&range, 512);
    cudaMalloc((void **)&neighbour, 512);
    cudaFree(neighbour);
    launch(&typed, 0, range, range + 512);
}

SCENARIO(passes_peers) {
    void *block = block_of_gpu_0(1);
    launch(&typed, 0, block, block);
}

SCENARIO(passes_what_it_frees_later) {
    void *block = new_block();
    launch(&typed, 0, block, block);
    DRIVER(cuMemFreeAsync)(block, NULL);
}

SCENARIO(fails_an_assert) {
    static const struct fake_kernel checks = {"_Z5checki", 710, .assertion = "a[i] == 1 && \"`%s\033\""};
    LAUNCH(checks, NULL);
    SEE(cudaDeviceSynchronize());
}

/* The fake driver's assert is in the function `check`, in block (1, 2, 3) and thread 5. */
SCENARIO(fails_an_assert_in_a_graph) {
    const struct fake_kernel checks = {getenv("KERNEL"), 710, .assertion = getenv("CONDITION")};
    const struct fake_kernel passes = {checks.symbol};
    void *stream = new_stream();
    void *graph;
    void *executable;
    DRIVER(cuStreamBeginCapture_v2)(stream, 0);
    for (unsigned depth = 3; depth <= 4; depth++) {
        cudaLaunchKernel(&harmless, (struct dim3){2, 3, 4}, (struct dim3){8, 1, 1}, NULL, 0, stream);
        cudaLaunchKernel(depth == 3 ? &passes : &checks, (struct dim3){2, 3, depth}, (struct dim3){8, 1, 1}, NULL, 0,
                         stream);
    }
    DRIVER(cuStreamEndCapture)(stream, &graph);
    DRIVER(cuGraphInstantiateWithFlags)(&executable, graph, 0);
    SEE(DRIVER(cuGraphLaunch)(executable, stream) ?: cudaDeviceSynchronize());
}
