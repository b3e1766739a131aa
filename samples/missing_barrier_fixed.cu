// missing_barrier.cu, where all threads write before any reads.
#include <cstdio>

__global__ void reverse(float *data) {
    __shared__ float tile[128];
    int i = threadIdx.x;
    tile[i] = i;
    __syncthreads();
    data[i] = tile[127 - i];
}

int main() {
    float *data, result;
    cudaMalloc(&data, 128 * sizeof(float));
    reverse<<<1, 128>>>(data);
    cudaMemcpy(&result, &data[123], sizeof result, cudaMemcpyDeviceToHost);
    printf("%g\n", result);
    cudaFree(data);
}
