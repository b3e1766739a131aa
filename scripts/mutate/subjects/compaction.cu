// Keeps the odd numbers. A block gathers its own in shared memory, and then reserves room for all of them.
#include <algorithm>

#include "subject.h"

const int COUNT = 300, THREADS = 128;

__global__ void keep_odd(int *kept, int *kept_count, const int *values, int count) {
    __shared__ int gathered[THREADS];
    __shared__ int gathered_count, start;
    int at = blockIdx.x * THREADS + threadIdx.x;
    if (threadIdx.x == 0) gathered_count = 0;
    __syncthreads();
    if (at < count && values[at] % 2) gathered[atomicAdd(&gathered_count, 1)] = values[at];
    __syncthreads();
    if (threadIdx.x == 0) start = atomicAdd(kept_count, gathered_count);
    __syncthreads();
    if (threadIdx.x < gathered_count) kept[start + threadIdx.x] = gathered[threadIdx.x];
}

int main() {
    std::vector<int> input = numbers<int>(COUNT, 1000), result(COUNT), expected;
    int *values, *kept, *kept_count, length = 0;
    cudaMalloc(&values, COUNT * sizeof(int));
    cudaMalloc(&kept, COUNT * sizeof(int));
    cudaMalloc(&kept_count, sizeof(int));
    cudaMemcpy(values, input.data(), COUNT * sizeof(int), cudaMemcpyHostToDevice);
    cudaMemset(kept_count, 0, sizeof(int));
    keep_odd<<<blocks_for(COUNT, THREADS), THREADS>>>(kept, kept_count, values, COUNT);
    cudaMemcpy(&length, kept_count, sizeof(int), cudaMemcpyDeviceToHost);
    length = std::clamp(length, 0, COUNT);
    cudaMemcpy(result.data(), kept, length * sizeof(int), cudaMemcpyDeviceToHost);
    std::copy_if(input.begin(), input.end(), back_inserter(expected), [](int value) { return value % 2; });
    std::sort(expected.begin(), expected.end());
    std::sort(result.begin(), result.begin() + length);
    verify(result.data(), expected);
    cudaFree(values);
    cudaFree(kept);
    cudaFree(kept_count);
}
