// Sums an array by a tree in shared memory, whose last levels are within one warp.
#include <numeric>

#include "subject.h"

const int COUNT = 1000, THREADS = 128;

__global__ void sum(float *total, const float *values, int count) {
    __shared__ float partial[THREADS];
    int own = threadIdx.x;
    float mine = 0;
    for (int at = blockIdx.x * THREADS + own; at < count; at += gridDim.x * THREADS) mine += values[at];
    partial[own] = mine;
    __syncthreads();
    for (int width = THREADS / 2; width >= 32; width /= 2) {
        if (own < width) partial[own] += partial[own + width];
        __syncthreads();
    }
    if (own >= 32) return;
    for (int width = 16; width > 0; width /= 2) {
        float both = partial[own] + partial[own + width];
        __syncwarp();
        partial[own] = both;
        __syncwarp();
    }
    if (own == 0) atomicAdd(total, partial[0]);
}

int main() {
    auto input = numbers<float>(COUNT, 10);
    float *values, *total, result = 0;
    cudaMalloc(&values, COUNT * sizeof(float));
    cudaMalloc(&total, sizeof(float));
    cudaMemcpy(values, input.data(), COUNT * sizeof(float), cudaMemcpyHostToDevice);
    cudaMemset(total, 0, sizeof(float));
    sum<<<3, THREADS>>>(total, values, COUNT);
    cudaMemcpy(&result, total, sizeof(float), cudaMemcpyDeviceToHost);
    verify(&result, {std::accumulate(input.begin(), input.end(), 0.f)});
    cudaFree(values);
    cudaFree(total);
}
