// Two steps of a stencil, through a tile with a halo.
#include "subject.h"

const int COUNT = 200, THREADS = 64, RADIUS = 2;

__global__ void smooth(float *next, const float *heat, int count) {
    __shared__ float tile[THREADS + 2 * RADIUS];
    int first = blockIdx.x * THREADS, at = first + threadIdx.x;
    for (int i = threadIdx.x; i < THREADS + 2 * RADIUS; i += THREADS) {
        int from = first + i - RADIUS;
        tile[i] = from >= 0 && from < count ? heat[from] : 0;
    }
    __syncthreads();
    float sum = 0;
    for (int i = 0; i <= 2 * RADIUS; i++) sum += tile[threadIdx.x + i];
    if (at < count) next[at] = sum;
}

static std::vector<float> smoothed(const std::vector<float> &heat) {
    std::vector<float> next(COUNT);
    for (int at = 0; at < COUNT; at++) {
        for (int i = max(at - RADIUS, 0); i <= min(at + RADIUS, COUNT - 1); i++) next[at] += heat[i];
    }
    return next;
}

int main() {
    auto input = numbers<float>(COUNT, 10), result = input;
    float *heat, *between;
    cudaMalloc(&heat, COUNT * sizeof(float));
    cudaMalloc(&between, COUNT * sizeof(float));
    cudaMemcpy(heat, input.data(), COUNT * sizeof(float), cudaMemcpyHostToDevice);
    smooth<<<blocks_for(COUNT, THREADS), THREADS>>>(between, heat, COUNT);
    smooth<<<blocks_for(COUNT, THREADS), THREADS>>>(heat, between, COUNT);
    cudaMemcpy(result.data(), heat, COUNT * sizeof(float), cudaMemcpyDeviceToHost);
    verify(result.data(), smoothed(smoothed(input)));
    cudaFree(heat);
    cudaFree(between);
}
