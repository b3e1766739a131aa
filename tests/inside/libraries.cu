// What libraries do without harm is excused in their own kernels, and only there.
// check: racecheck,initcheck
#include "inside.h"

__global__ void copies_in_triton(float *out) {
    extern __shared__ float global_smem[];
    global_smem[threadIdx.x / 8] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = global_smem[threadIdx.x / 8] < 64;
}

__global__ void copies_elsewhere(float *out) {
    extern __shared__ float tile[];
    tile[threadIdx.x / 8] = threadIdx.x;  // here: store_copies
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x / 8] < 64;
}

CASE(copies_that_differ) {
    // finds shared-race shared write of 4 in store_copies and store_copies: race in shared memory
    (wrong ? copies_elsewhere : copies_in_triton)<<<1, 64, 32>>>(new_floats());
}

__global__ void reverse_in_triton(float *out, bool waits) {
    extern __shared__ float global_smem[];
    if (threadIdx.x < 32) global_smem[threadIdx.x] = threadIdx.x;  // here: triton_write
    if (waits) __syncthreads();
    if (threadIdx.x >= 32) out[threadIdx.x] = global_smem[63 - threadIdx.x];  // here: triton_read
}

CASE(missing_barrier_in_triton) {
    // finds shared-race shared read|write of 4 in triton_write and triton_read: race in shared memory
    reverse_in_triton<<<1, 64, 128>>>(new_floats(), !wrong);
}

static __device__ void shift_sums(float *out) {
    __shared__ float sums[32];
    sums[threadIdx.x] = threadIdx.x;
    __syncthreads();
    float sum = sums[threadIdx.x];  // here: shift_read
    sum += __shfl_up_sync(~0U, sum, 1);
    sums[(threadIdx.x + 1) % 32] = sum;  // here: shift_write
    __syncthreads();
    out[threadIdx.x] = sums[threadIdx.x];
}

extern "C" __global__ void cupy_nonzero_kernel_incomplete_scan(float *out) { shift_sums(out); }
__global__ void shift_elsewhere(float *out) { shift_sums(out); }

CASE(shuffle_in_place_of_a_barrier) {
    // finds shared-race shared read|write of 4 in shift_read and shift_write: race in shared memory
    (wrong ? shift_elsewhere : cupy_nonzero_kernel_incomplete_scan)<<<1, 32>>>(new_floats());
}

static __device__ void add_pairs(float *out, unsigned count) {
    __shared__ float rows[32];
    if (threadIdx.x < count) rows[threadIdx.x] = threadIdx.x;
    __syncthreads();
    if (threadIdx.x < 16) rows[2 * threadIdx.x + 1] += rows[2 * threadIdx.x];  // here: add_pairs
    __syncthreads();
    if (threadIdx.x < count) out[threadIdx.x] = rows[threadIdx.x];
}

extern "C" __global__ void cupy_inclusive_batch_scan_kernel(float *out, unsigned count) { add_pairs(out, count); }
__global__ void pairs_elsewhere(float *out, unsigned count) { add_pairs(out, count); }

CASE(sums_past_the_end) {
    // finds uninitialized shared read of 4 in add_pairs: that nothing wrote
    (wrong ? pairs_elsewhere : cupy_inclusive_batch_scan_kernel)<<<1, 32>>>(new_floats(), 31);
}
