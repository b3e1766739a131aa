// An inclusive scan in two kernels: each block scans its part, and then adds the totals of the blocks before it.
#include <numeric>

#include "subject.h"

const int COUNT = 300, THREADS = 128;

__global__ void scan_blocks(int *values, int *totals, int count) {
    extern __shared__ int sums[];
    int own = threadIdx.x, at = blockIdx.x * blockDim.x + own;
    sums[own] = at < count ? values[at] : 0;
    for (int distance = 1; distance < blockDim.x; distance *= 2) {
        __syncthreads();
        int before = own >= distance ? sums[own - distance] : 0;
        __syncthreads();
        sums[own] += before;
    }
    if (at < count) values[at] = sums[own];
    if (own == blockDim.x - 1) totals[blockIdx.x] = sums[own];
}

__global__ void add_totals(int *values, const int *totals, int count) {
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at >= count) return;
    for (int block = blockIdx.x; block--;) values[at] += totals[block];
}

int main() {
    auto input = numbers<int>(COUNT, 10), result = input;
    int *values, *totals, blocks = blocks_for(COUNT, THREADS);
    cudaMalloc(&values, COUNT * sizeof(int));
    cudaMalloc(&totals, blocks * sizeof(int));
    cudaMemcpy(values, input.data(), COUNT * sizeof(int), cudaMemcpyHostToDevice);
    scan_blocks<<<blocks, THREADS, THREADS * sizeof(int)>>>(values, totals, COUNT);
    add_totals<<<blocks, THREADS>>>(values, totals, COUNT);
    cudaMemcpy(result.data(), values, COUNT * sizeof(int), cudaMemcpyDeviceToHost);
    std::partial_sum(input.begin(), input.end(), input.begin());
    verify(result.data(), input);
    cudaFree(values);
    cudaFree(totals);
}
