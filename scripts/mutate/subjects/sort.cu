// A bitonic sort within one block, padded to a power of two.
#include <algorithm>
#include <climits>

#include "subject.h"

const int COUNT = 100, THREADS = 128;

__global__ void sort(int *keys, int count) {
    extern __shared__ int tile[];
    int own = threadIdx.x;
    tile[own] = own < count ? keys[own] : INT_MAX;
    __syncthreads();
    for (int size = 2; size <= blockDim.x; size *= 2) {
        for (int distance = size / 2; distance > 0; distance /= 2) {
            if (!(own & distance)) {
                int low = min(tile[own], tile[own + distance]), high = max(tile[own], tile[own + distance]);
                tile[own] = own & size ? high : low;
                tile[own + distance] = own & size ? low : high;
            }
            __syncthreads();
        }
    }
    if (own < count) keys[own] = tile[own];
}

int main() {
    auto input = numbers<int>(COUNT, 1000), result = input;
    int *keys;
    cudaMalloc(&keys, COUNT * sizeof(int));
    cudaMemcpy(keys, input.data(), COUNT * sizeof(int), cudaMemcpyHostToDevice);
    sort<<<1, THREADS, THREADS * sizeof(int)>>>(keys, COUNT);
    cudaMemcpy(result.data(), keys, COUNT * sizeof(int), cudaMemcpyDeviceToHost);
    std::sort(input.begin(), input.end());
    verify(result.data(), input);
    cudaFree(keys);
}
