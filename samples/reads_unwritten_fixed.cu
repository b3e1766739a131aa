// reads_unwritten.cu, where the sum is cleared first.
#include <cstdio>

__global__ void add_ones(float *sum, int n) {
    for (int i = 0; i < n; i++) *sum += 1;
}

int main() {
    float *sum, result;
    cudaMalloc(&sum, sizeof *sum);
    cudaMemset(sum, 0, sizeof *sum);
    add_ones<<<1, 1>>>(sum, 4);
    cudaMemcpy(&result, sum, sizeof result, cudaMemcpyDeviceToHost);
    printf("%g\n", result);
    cudaFree(sum);
}
