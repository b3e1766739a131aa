// Squares a matrix in tiles, which reach past its edges.
#include "subject.h"

const int SIDE = 20, TILE = 8;

__global__ void square(float *product, const float *matrix, int side) {
    __shared__ float left[TILE][TILE];
    __shared__ float right[TILE][TILE];
    int row = threadIdx.y, column = threadIdx.x, y = blockIdx.y * TILE + row, x = blockIdx.x * TILE + column;
    float dot = 0;
    for (int start = 0; start < side; start += TILE) {
        left[row][column] = y < side && start + column < side ? matrix[y * side + start + column] : 0;
        right[row][column] = start + row < side && x < side ? matrix[(start + row) * side + x] : 0;
        __syncthreads();
        for (int step = 0; step < TILE; step++) dot += left[row][step] * right[step][column];
        __syncthreads();
    }
    if (y < side && x < side) product[y * side + x] = dot;
}

int main() {
    std::vector<float> input = numbers<float>(SIDE * SIDE, 5), result(SIDE * SIDE), expected(SIDE * SIDE);
    size_t bytes = input.size() * sizeof(float);
    float *matrix, *product;
    cudaMalloc(&matrix, bytes);
    cudaMalloc(&product, bytes);
    cudaMemcpy(matrix, input.data(), bytes, cudaMemcpyHostToDevice);
    square<<<dim3(blocks_for(SIDE, TILE), blocks_for(SIDE, TILE)), dim3(TILE, TILE)>>>(product, matrix, SIDE);
    cudaMemcpy(result.data(), product, bytes, cudaMemcpyDeviceToHost);
    for (int i = 0; i < SIDE * SIDE; i++) {
        for (int k = 0; k < SIDE; k++) expected[i] += input[i / SIDE * SIDE + k] * input[k * SIDE + i % SIDE];
    }
    verify(result.data(), expected);
    cudaFree(matrix);
    cudaFree(product);
}
