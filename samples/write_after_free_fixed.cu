// write_after_free.cu, with the free after the last use.
#include <cstdio>

__global__ void square(float *result, float *scratch) {
    *scratch = 2;
    *result = *scratch * *scratch;
}

int main() {
    float value, *result, *scratch;
    cudaMalloc(&result, sizeof(float));
    cudaMalloc(&scratch, sizeof(float));
    square<<<1, 1>>>(result, scratch);
    cudaMemcpy(&value, result, sizeof value, cudaMemcpyDeviceToHost);
    printf("%g\n", value);
    cudaFree(scratch);
    cudaFree(result);
}
