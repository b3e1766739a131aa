// A kernel gets an allocation that was freed. CUDA returns no error, and the program prints 4. Use CHECKS=redzones.
#include <cstdio>

__global__ void square(float *result, float *scratch) {
    *scratch = 2;
    *result = *scratch * *scratch;
}

int main() {
    float value, *result, *scratch;
    cudaMalloc(&result, sizeof(float));
    cudaMalloc(&scratch, sizeof(float));
    cudaFree(scratch);
    square<<<1, 1>>>(result, scratch);  // mistake
    cudaMemcpy(&value, result, sizeof value, cudaMemcpyDeviceToHost);
    printf("%g\n", value);
    cudaFree(result);
}
