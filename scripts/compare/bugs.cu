// The bugs of compare.py. `bugs` lists them, and `bugs NUMBER` runs one and exits with whether CUDA returned an error.
#include <cstdio>
#include <cstdlib>

extern "C" {
#include "../../tests/e2e/programs/library.h"
}

const int N = 1000, BYTES = N * sizeof(float);
static float host[N];

__global__ void store(float *data, long index) { data[index] = 1; }
__global__ void load(float *out, const float *data, long index) { *out = data[index]; }
__global__ void twice(float *data) { data[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }

__global__ void store_shared(float *out, int index) {
    __shared__ float tile[32];
    tile[threadIdx.x] = 0;
    __syncthreads();
    if (threadIdx.x == 0) tile[index] = 1;
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x];
}

__global__ void store_in_next_shared(float *out, int index) {
    __shared__ volatile float first[32], second[32];
    first[threadIdx.x] = second[threadIdx.x] = 0;
    __syncthreads();
    if (threadIdx.x == 0) first[index] = 1;
    __syncthreads();
    out[threadIdx.x] = first[threadIdx.x] + second[threadIdx.x];
}

__global__ void store_local(float *out, int index) {
    volatile float own[16];
    for (int i = 0; i < 16; i++) own[i] = 0;
    own[index] = 1;
    *out = own[index / 2];
}

__global__ void reverse(float *data) {
    __shared__ float tile[128];
    tile[threadIdx.x] = data[threadIdx.x];
    data[threadIdx.x] = tile[127 - threadIdx.x];
}

__global__ void sync_outside_mask(float *data, unsigned mask) {
    data[threadIdx.x] = 1;
    if (threadIdx.x <= 16) __syncwarp(mask);
}

__global__ void load_unwritten_shared(float *out, int written) {
    __shared__ float tile[32];
    if (threadIdx.x < written) tile[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = 2 * tile[31 - threadIdx.x];
}

__global__ void swap_in_warp(float *data) {
    __shared__ float tile[32];
    tile[threadIdx.x] = threadIdx.x;
    data[threadIdx.x] = tile[threadIdx.x ^ 1];
}

__global__ void sync_in_branch(float *data, int count) {
    if (threadIdx.x < count) {
        data[threadIdx.x] += 1;
        __syncthreads();
    }
    data[threadIdx.x] += 2;
    __syncthreads();
    data[threadIdx.x] += 3;
}

__global__ void divide(float *data) { data[0] = data[1] / data[2]; }

__global__ void spin(long cycles) {
    for (long start = clock64(); clock64() - start < cycles;) __nanosleep(100000);
}

static float *unwritten() {
    float *block;
    cudaMalloc(&block, BYTES);
    return block;
}

static float *a, *b;

static float *freed() {
    float *block = unwritten();
    cudaFree(block);
    return block;
}

static void overrun_pool() {
    float *block;
    cudaMallocAsync(&block, BYTES, 0);
    store<<<1, 1>>>(block, N);
    cudaFreeAsync(block, 0);
}

static void overrun_managed() {
    float *block;
    cudaMallocManaged(&block, BYTES);
    store<<<1, 1>>>(block, N);
    cudaFree(block);
}

static void copy_unwritten() {
    float *block = unwritten();
    cudaMemset(block, 0, N);
    cudaMemcpy(host, block, BYTES, cudaMemcpyDeviceToHost);
    cudaFree(block);
}

static void load_unwritten() {
    float *block = unwritten();
    load<<<1, 1>>>(a, block, 5);
    cudaMemcpy(host, a, BYTES, cudaMemcpyDeviceToHost);
    cudaFree(block);
}

static void read_managed_early() {
    float *block;
    cudaMallocManaged(&block, BYTES);
    block[0] = 0;
    store<<<1, 1>>>(block, 0);
    host[0] = block[0];
    cudaFree(block);
}

static void race_on_two_streams() {
    cudaStream_t first, second;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    store<<<1, 1, 0, first>>>(a, 5);
    load<<<1, 1, 0, second>>>(b, a, 5);
}

static void leave_an_error() {
    cudaFree(host);
    library_work();
}

static const struct {
    const char *title;
    void (*run)();
} bugs[] = {
    {"No bug", [] { store<<<1, 1>>>(a, N - 1); }},
    {"A copy past the end", [] { cudaMemcpy(a + 1, host, BYTES, cudaMemcpyHostToDevice); }},
    {"An old error that a library reads and clears", leave_an_error},
    {"A write through a null pointer", [] { store<<<1, 1>>>(nullptr, 0); }},
    {"A kernel that runs past its time limit", [] { spin<<<1, 1>>>(12e9); }},
    {"The host reads device memory", [] { printf("%g\n", *a); }},
    {"1024 threads write to 1000 floats", [] { twice<<<4, 256>>>(a); }},
    {"A write before the start", [] { store<<<1, 1>>>(b, -1); }},
    {"A write past a stream-ordered allocation", overrun_pool},
    {"A write to a freed allocation", [] { store<<<1, 1>>>(freed(), 5); }},
    {"A read past the end", [] { load<<<1, 1>>>(b, a, N); }},
    {"A read of a freed allocation", [] { load<<<1, 1>>>(a, freed(), 5); }},
    {"A read before the start", [] { load<<<1, 1>>>(a, b, -1); }},
    {"A write that jumps into another allocation", [] { store<<<1, 1>>>(a, b - a + 5); }},
    {"A write past a managed allocation", overrun_managed},
    {"A copy of unwritten bytes to the host", copy_unwritten},
    {"A kernel reads unwritten bytes", load_unwritten},
    {"A kernel reads unwritten shared memory", [] { load_unwritten_shared<<<1, 32>>>(a, 31); }},
    {"A leak", [] { unwritten(); }},
    {"An asynchronous copy to pageable memory", [] { cudaMemcpyAsync(host, a, BYTES, cudaMemcpyDeviceToHost); }},
    {"A write from one shared array into the next", [] { store_in_next_shared<<<1, 32>>>(a, 32); }},
    {"A write past all shared memory", [] { store_shared<<<1, 32>>>(a, 32); }},
    {"A write past a local array", [] { store_local<<<1, 1>>>(a, 16); }},
    {"A race in shared memory", [] { reverse<<<1, 128>>>(a); }},
    {"A race within a warp", [] { swap_in_warp<<<1, 32>>>(a); }},
    {"A barrier that one warp skips", [] { sync_in_branch<<<1, 64>>>(a, 32); }},
    {"A warp barrier with a wrong mask", [] { sync_outside_mask<<<1, 32>>>(a, 0xffff); }},
    {"A kernel divides 0 by 0", [] { divide<<<1, 1>>>(a); }},
    {"A race between two streams", race_on_two_streams},
    {"The host reads managed memory before a synchronization", read_managed_early},
};

int main(int count, char **words) {
    if (count < 2) {
        for (const auto &bug : bugs) puts(bug.title);
        return 0;
    }
    a = unwritten(), b = unwritten();
    cudaMemset(a, 0, BYTES);
    cudaMemset(b, 0, BYTES);
    bugs[atoi(words[1])].run();
    bool failed = cudaDeviceSynchronize() || cudaGetLastError();
    cudaFree(a);
    cudaFree(b);
    return failed;
}
