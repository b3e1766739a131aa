// Sums the mirror images of tiles, and copies the next tile asynchronously meanwhile.
#include <cuda_pipeline.h>

#include "subject.h"

const int TILES = 4, THREADS = 64;

__global__ void sum_mirrored(float *sums, const float *values, int tiles) {
    __shared__ float stages[2][THREADS];
    int own = threadIdx.x;
    float sum = 0;
    __pipeline_memcpy_async(&stages[0][own], &values[own], sizeof(float));
    __pipeline_commit();
    for (int tile = 0; tile < tiles; tile++) {
        int next = tile + 1;
        if (next < tiles) __pipeline_memcpy_async(&stages[next % 2][own], &values[next * THREADS + own], sizeof(float));
        __pipeline_commit();
        __pipeline_wait_prior(1);
        __syncthreads();
        sum += stages[tile % 2][THREADS - 1 - own];
        __syncthreads();
    }
    sums[own] = sum;
}

int main() {
    std::vector<float> input = numbers<float>(TILES * THREADS, 10), result(THREADS), expected(THREADS);
    float *values, *sums;
    cudaMalloc(&values, input.size() * sizeof(float));
    cudaMalloc(&sums, THREADS * sizeof(float));
    cudaMemcpy(values, input.data(), input.size() * sizeof(float), cudaMemcpyHostToDevice);
    sum_mirrored<<<1, THREADS>>>(sums, values, TILES);
    cudaMemcpy(result.data(), sums, THREADS * sizeof(float), cudaMemcpyDeviceToHost);
    for (int i = 0; i < TILES * THREADS; i++) expected[THREADS - 1 - i % THREADS] += input[i];
    verify(result.data(), expected);
    cudaFree(values);
    cudaFree(sums);
}
