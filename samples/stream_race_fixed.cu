// stream_race.cu, where an event makes the kernel wait for its input.
#include <cstdio>

__global__ void twice(float *data) { data[threadIdx.x] *= 2; }

int main() {
    float *data, *host;
    cudaStream_t upload, compute;
    cudaEvent_t uploaded;
    cudaEventCreate(&uploaded);
    cudaMalloc(&data, 128 * sizeof(float));
    cudaMallocHost(&host, 128 * sizeof(float));
    cudaStreamCreate(&upload);
    cudaStreamCreate(&compute);
    for (int i = 0; i < 128; i++) host[i] = 2;
    cudaMemcpyAsync(data, host, 128 * sizeof(float), cudaMemcpyHostToDevice, upload);
    cudaEventRecord(uploaded, upload);
    cudaStreamWaitEvent(compute, uploaded);
    twice<<<1, 128, 0, compute>>>(data);
    cudaMemcpy(host, data, sizeof(float), cudaMemcpyDeviceToHost);
    printf("%g\n", host[0]);
    cudaFree(data);
    cudaFreeHost(host);
}
