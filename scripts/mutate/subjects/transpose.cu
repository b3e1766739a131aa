// Transposes a matrix whose sides are no multiples of the tile's.
#include "subject.h"

const int ROWS = 20, COLUMNS = 27, TILE = 16;

__global__ void transpose(float *flipped, const float *matrix, int rows, int columns) {
    __shared__ float tile[TILE][TILE + 1];
    int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    if (x < columns && y < rows) tile[threadIdx.y][threadIdx.x] = matrix[y * columns + x];
    __syncthreads();
    x = blockIdx.y * TILE + threadIdx.x, y = blockIdx.x * TILE + threadIdx.y;
    if (x < rows && y < columns) flipped[y * rows + x] = tile[threadIdx.x][threadIdx.y];
}

int main() {
    auto input = numbers<float>(ROWS * COLUMNS, 100), result = input, expected = input;
    size_t bytes = input.size() * sizeof(float);
    float *matrix, *flipped;
    cudaMalloc(&matrix, bytes);
    cudaMalloc(&flipped, bytes);
    cudaMemcpy(matrix, input.data(), bytes, cudaMemcpyHostToDevice);
    dim3 grid(blocks_for(COLUMNS, TILE), blocks_for(ROWS, TILE));
    transpose<<<grid, dim3(TILE, TILE)>>>(flipped, matrix, ROWS, COLUMNS);
    cudaMemcpy(result.data(), flipped, bytes, cudaMemcpyDeviceToHost);
    for (int i = 0; i < ROWS * COLUMNS; i++) expected[i % COLUMNS * ROWS + i / COLUMNS] = input[i];
    verify(result.data(), expected);
    cudaFree(matrix);
    cudaFree(flipped);
}
