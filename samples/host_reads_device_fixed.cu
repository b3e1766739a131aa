// host_reads_device.cu, with the result copied to the host first.
#include <cstdio>

__global__ void square(float *result, float value) { *result = value * value; }

int main() {
    float *result, on_host = 0;
    cudaMalloc(&result, sizeof *result);
    square<<<1, 1>>>(result, 2);
    cudaMemcpy(&on_host, result, sizeof on_host, cudaMemcpyDeviceToHost);
    printf("%g\n", on_host);
    cudaFree(result);
}
