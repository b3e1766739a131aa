// A kernel that ends with its bad store, while another has a warp on every SM. The variant is the kind of store.
#include "cases.h"

static __device__ void spin(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {
    }
}

// Kernels share an SM more readily if they ask for the same split of its memory.
template <bool has_tile>
__global__ void bystander() {
    if constexpr (has_tile) {
        __shared__ volatile float tile[32];
        tile[threadIdx.x] = 0;
    }
    spin(40000000);
}

__global__ void ends_misaligned(float *data, int offset) {
    spin(4000000);
    *(volatile float *)((char *)data + offset) = 1;
}

__global__ void ends_outside_shared(float *, int offset) {
    __shared__ volatile float tile[32];
    spin(4000000);
    tile[offset * 100000] = 1;
}

__global__ void ends_far_away(float *data, int offset) {
    spin(4000000);
    data[offset * FAR] = 1;
}

// Prints the code of a wait for the guilty kernel alone.
CASE(ends_beside_a_bystander) {
    void (*kernels[])(float *, int) = {ends_misaligned, ends_outside_shared, ends_far_away};
    cudaStream_t own = new_stream(), other = new_stream();
    cudaFuncAttributes attributes;
    cudaDeviceProp properties;
    cudaGetDeviceProperties(&properties, 0);
    cudaFuncGetAttributes(&attributes, kernels[variant]);
    (variant == 1 ? bystander<true> : bystander<false>)<<<4 * properties.multiProcessorCount, 32, 0, other>>>();
    kernels[variant]<<<1, 1, 0, own>>>(data, 1);
    show(cudaStreamSynchronize(own));
}
