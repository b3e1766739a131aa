// The host reads the result of a copy that it has not waited for. Use CHECKS=streamcheck.
#include <cstdio>

__global__ void count(int *total) { atomicAdd(total, 1); }

int main() {
    int *total, *result;
    cudaMalloc(&total, sizeof *total);
    cudaMallocHost(&result, sizeof *result);
    cudaMemset(total, 0, sizeof *total);
    count<<<1, 4>>>(total);
    cudaMemcpyAsync(result, total, sizeof *total, cudaMemcpyDeviceToHost);
    printf("%d\n", *result);  // mistake
    cudaFree(total);
    cudaFreeHost(result);
}
