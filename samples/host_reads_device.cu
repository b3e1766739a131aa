// A result that is printed straight from device memory. The program dies of a segmentation fault.
#include <cstdio>

__global__ void square(float *result, float value) { *result = value * value; }

int main() {
    float *result;
    cudaMalloc(&result, sizeof *result);
    square<<<1, 1>>>(result, 2);
    printf("%g\n", *result);  // mistake
    cudaFree(result);
}
