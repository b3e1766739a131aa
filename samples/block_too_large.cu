// One thread for each pixel of a row, all in one block. A block holds at most 1024, so the kernel never runs.
#include <cstdio>

__global__ void brighten(int *row) { row[blockIdx.x * blockDim.x + threadIdx.x] += 4; }

int main() {
    const int width = 1280;
    int *row, last;
    cudaMalloc(&row, width * sizeof *row);
    cudaMemset(row, 0, width * sizeof *row);
    brighten<<<1, width>>>(row);  // mistake
    cudaMemcpy(&last, row + width - 1, sizeof last, cudaMemcpyDeviceToHost);
    printf("%d\n", last);
    cudaFree(row);
}
