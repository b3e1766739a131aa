// A thread can read its element before another has written it. CUDA returns no error. Use CHECKS=racecheck.
#include <cstdio>

__global__ void reverse(float *data) {
    __shared__ float tile[128];
    int i = threadIdx.x;
    tile[i] = i;              // found here
    data[i] = tile[127 - i];  // found here
}

int main() {
    float *data, result;
    cudaMalloc(&data, 128 * sizeof(float));
    reverse<<<1, 128>>>(data);  // mistake
    cudaMemcpy(&result, &data[123], sizeof result, cudaMemcpyDeviceToHost);
    printf("%g\n", result);
    cudaFree(data);
}
