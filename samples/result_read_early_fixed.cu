// result_read_early.cu, where the host waits for the copy.
#include <cstdio>

__global__ void count(int *total) { atomicAdd(total, 1); }

int main() {
    int *total, *result;
    cudaMalloc(&total, sizeof *total);
    cudaMallocHost(&result, sizeof *result);
    cudaMemset(total, 0, sizeof *total);
    count<<<1, 4>>>(total);
    cudaMemcpyAsync(result, total, sizeof *total, cudaMemcpyDeviceToHost);
    cudaStreamSynchronize(0);
    printf("%d\n", *result);
    cudaFree(total);
    cudaFreeHost(result);
}
