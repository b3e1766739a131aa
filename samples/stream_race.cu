// The kernel does not wait for its input, which is uploaded on another stream. Use CHECKS=streamcheck.
#include <cstdio>

__global__ void twice(float *data) { data[threadIdx.x] *= 2; }

int main() {
    float *data, *host;
    cudaStream_t upload, compute;
    cudaMalloc(&data, 128 * sizeof(float));
    cudaMallocHost(&host, 128 * sizeof(float));
    cudaStreamCreate(&upload);
    cudaStreamCreate(&compute);
    for (int i = 0; i < 128; i++) host[i] = 2;
    cudaMemcpyAsync(data, host, 128 * sizeof(float), cudaMemcpyHostToDevice, upload);
    twice<<<1, 128, 0, compute>>>(data);  // mistake
    cudaMemcpy(host, data, sizeof(float), cudaMemcpyDeviceToHost);
    printf("%g\n", host[0]);
    cudaFree(data);
    cudaFreeHost(host);
}
