// The softmax of each row, by one block that reduces twice through the same shared array.
#include "subject.h"

const int ROWS = 3, COLUMNS = 150, THREADS = 128, WARPS = THREADS / 32;

__device__ float combine(bool adds, float a, float b) { return adds ? a + b : fmaxf(a, b); }

__device__ float reduce(bool adds, float value) {
    __shared__ float of_warp[WARPS];
    for (int distance = 16; distance > 0; distance /= 2)
        value = combine(adds, value, __shfl_xor_sync(~0u, value, distance));
    if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
    __syncthreads();
    value = of_warp[0];
    for (int warp = 1; warp < WARPS; warp++) value = combine(adds, value, of_warp[warp]);
    __syncthreads();
    return value;
}

__global__ void softmax(float *matrix, int columns) {
    float *row = matrix + blockIdx.x * columns, largest = -INFINITY, sum = 0;
    for (int x = threadIdx.x; x < columns; x += THREADS) largest = fmaxf(largest, row[x]);
    largest = reduce(false, largest);
    for (int x = threadIdx.x; x < columns; x += THREADS) sum += expf(row[x] - largest);
    sum = reduce(true, sum);
    for (int x = threadIdx.x; x < columns; x += THREADS) row[x] = expf(row[x] - largest) / sum;
}

int main() {
    auto input = numbers<float>(ROWS * COLUMNS, 8), result = input;
    float *matrix, sums[ROWS] = {};
    cudaMalloc(&matrix, input.size() * sizeof(float));
    cudaMemcpy(matrix, input.data(), input.size() * sizeof(float), cudaMemcpyHostToDevice);
    softmax<<<ROWS, THREADS>>>(matrix, COLUMNS);
    cudaMemcpy(result.data(), matrix, input.size() * sizeof(float), cudaMemcpyDeviceToHost);
    for (int i = 0; i < ROWS * COLUMNS; i++) sums[i / COLUMNS] += expf(input[i]);
    for (int i = 0; i < ROWS * COLUMNS; i++) input[i] = expf(input[i]) / sums[i / COLUMNS];
    verify(result.data(), input);
    cudaFree(matrix);
}
