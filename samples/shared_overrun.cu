// The last thread reads past one shared array into the next. CUDA returns no error. Use CHECKS=memcheck.
#include <cstdio>

__global__ void rotate(float *data) {
    __shared__ float tile[128], weights[128];
    int i = threadIdx.x;
    tile[i] = i;
    weights[i] = 1;
    __syncthreads();
    data[i] = tile[i + 1] * weights[127 - i];
}

int main() {
    float *data, result;
    cudaMalloc(&data, 128 * sizeof(float));
    rotate<<<1, 128>>>(data);  // mistake
    cudaMemcpy(&result, &data[3], sizeof result, cudaMemcpyDeviceToHost);
    printf("%g\n", result);
    cudaFree(data);
}
