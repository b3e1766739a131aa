// block_too_large.cu, with the row split into blocks.
#include <cstdio>

__global__ void brighten(int *row) { row[blockIdx.x * blockDim.x + threadIdx.x] += 4; }

int main() {
    const int width = 1280;
    int *row, last;
    cudaMalloc(&row, width * sizeof *row);
    cudaMemset(row, 0, width * sizeof *row);
    brighten<<<width / 256, 256>>>(row);
    cudaMemcpy(&last, row + width - 1, sizeof last, cudaMemcpyDeviceToHost);
    printf("%d\n", last);
    cudaFree(row);
}
