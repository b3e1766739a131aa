// The sum starts from whatever the allocation held. CUDA returns no error. Use CHECKS=initcheck.
#include <cstdio>

__global__ void add_ones(float *sum, int n) {
    for (int i = 0; i < n; i++) *sum += 1;  // found here
}

int main() {
    float *sum, result;
    cudaMalloc(&sum, sizeof *sum);
    add_ones<<<1, 1>>>(sum, 4);  // mistake
    cudaMemcpy(&result, sum, sizeof result, cudaMemcpyDeviceToHost);
    printf("%g\n", result);
    cudaFree(sum);
}
