// Only the threads that have an element reach the first barrier. CUDA returns no error. Use CHECKS=synccheck.
#include <cstdio>

__global__ void add_mirror(float *data, int n) {
    __shared__ float tile[128], sums[128];
    int i = threadIdx.x;
    if (i < n) {
        tile[i] = 2;
        __syncthreads();  // found here
        sums[i] = tile[i] + tile[n - 1 - i];
    }
    __syncthreads();  // found here
    if (i < n) data[i] = sums[n - 1 - i];
}

int main() {
    float *data, result;
    cudaMalloc(&data, 96 * sizeof(float));
    add_mirror<<<1, 128>>>(data, 96);  // mistake
    cudaMemcpy(&result, data, sizeof result, cudaMemcpyDeviceToHost);
    printf("%g\n", result);
    cudaFree(data);
}
