// Each block counts in shared memory, and adds its counts to the global ones.
#include "subject.h"

const int COUNT = 1000, THREADS = 128, BINS = 50;

__global__ void count_keys(unsigned *counts, const unsigned char *keys, int count) {
    __shared__ unsigned own[BINS];
    if (threadIdx.x < BINS) own[threadIdx.x] = 0;
    __syncthreads();
    for (int at = blockIdx.x * THREADS + threadIdx.x; at < count; at += gridDim.x * THREADS)
        atomicAdd(&own[keys[at] % BINS], 1);
    __syncthreads();
    if (threadIdx.x < BINS) atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
}

int main() {
    auto input = numbers<unsigned char>(COUNT, 256);
    std::vector<unsigned> result(BINS), expected(BINS);
    unsigned char *keys;
    unsigned *counts;
    cudaMalloc(&keys, COUNT);
    cudaMalloc(&counts, BINS * sizeof(unsigned));
    cudaMemcpy(keys, input.data(), COUNT, cudaMemcpyHostToDevice);
    cudaMemset(counts, 0, BINS * sizeof(unsigned));
    count_keys<<<2, THREADS>>>(counts, keys, COUNT);
    cudaMemcpy(result.data(), counts, BINS * sizeof(unsigned), cudaMemcpyDeviceToHost);
    for (unsigned char key : input) expected[key % BINS]++;
    verify(result.data(), expected);
    cudaFree(keys);
    cudaFree(counts);
}
