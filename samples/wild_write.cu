// A kernel writes far outside its buffer. The error surfaces at the copy, two launches later.
#include <cstdio>

__global__ void scatter(float *data, size_t offset) { data[offset + threadIdx.x] = 1; }
__global__ void twice(float *data) { data[threadIdx.x] *= 2; }

int main() {
    float *data, last = 0;
    cudaMalloc(&data, 128 * sizeof *data);
    scatter<<<1, 128>>>(data, size_t(1) << 34);  // mistake
    for (int i = 0; i < 2; i++) twice<<<1, 128>>>(data);
    cudaMemcpy(&last, data + 127, sizeof last, cudaMemcpyDeviceToHost);
    printf("%g\n", last);
    cudaFree(data);
}
