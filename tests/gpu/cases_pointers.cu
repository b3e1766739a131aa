// Pointers that are followed on the wrong side.
#include <csignal>

#include "cases.h"

struct view {
    size_t length;
    float *values;
};

__global__ void through_view(view view) { view.values[0] = view.length; }

CASE(null_argument) { harmless<<<1, 1>>>(nullptr); }

CASE(freed_argument) {
    float *large;
    cudaMalloc(&large, 64 << 20);
    cudaFree(large);
    store<<<1, 1>>>(large, 8 << 20);
}

CASE(host_pointer_in_struct) { through_view<<<1, 1>>>({1, new float[4]}); }

CASE(pinned_argument) { store<<<1, 1>>>((float *)new_flag(), FAR); }

CASE(freed_after_the_launch) {
    float *pooled;
    cudaMallocAsync(&pooled, 64, 0);
    store_later<<<1, 1>>>(pooled, FAR, 20000);
    cudaFreeAsync(pooled, 0);
}

CASE(host_writes) {
    if (variant) signal(SIGSEGV, [](int) { _exit(7); });
    *(volatile float *)data = 1;  // here: host_writes
}

CASE(host_frees) {
    float *next;
    cudaMalloc(&next, 1024);
    free(next);  // here: host_frees
}

CASE(copy_to_freed) {
    float *large, value = 1;
    cudaMalloc(&large, 64 << 20);
    cudaFree(large);
    cudaMemcpy(large + (8 << 20), &value, sizeof value, cudaMemcpyDefault);  // here: copy_to_freed
}
