// Each warp takes rows in turn, and finds the most frequent of a row's 32 keys in its own part of shared memory.
#include <algorithm>

#include "subject.h"

const int ROWS = 5, WARPS = 2, KEYS = 8;

__global__ void count_most_frequent(int *most, const int *keys, int rows) {
    __shared__ int counts[WARPS][KEYS];
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    for (int row = warp; row < rows; row += WARPS) {
        if (lane < KEYS) counts[warp][lane] = 0;
        __syncwarp();
        atomicAdd(&counts[warp][keys[row * 32 + lane] & (KEYS - 1)], 1);
        __syncwarp();
        if (lane == 0) {
            int largest = 0;
            for (int key = 0; key < KEYS; key++) largest = max(largest, counts[warp][key]);
            most[row] = largest;
        }
        __syncwarp();
    }
}

int main() {
    std::vector<int> input = numbers<int>(ROWS * 32, KEYS), result(ROWS), expected(ROWS);
    int *keys, *most, counts[ROWS][KEYS] = {};
    cudaMalloc(&keys, input.size() * sizeof(int));
    cudaMalloc(&most, ROWS * sizeof(int));
    cudaMemcpy(keys, input.data(), input.size() * sizeof(int), cudaMemcpyHostToDevice);
    count_most_frequent<<<1, WARPS * 32>>>(most, keys, ROWS);
    cudaMemcpy(result.data(), most, ROWS * sizeof(int), cudaMemcpyDeviceToHost);
    for (int i = 0; i < ROWS * 32; i++) expected[i / 32] = std::max(expected[i / 32], ++counts[i / 32][input[i]]);
    verify(result.data(), expected);
    cudaFree(keys);
    cudaFree(most);
}
