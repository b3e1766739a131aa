// pageable_copy.cu, with pinned host memory.
#include <cstdio>

__global__ void fill(float *data) { data[threadIdx.x] = 4; }

int main() {
    float *device, *values;
    cudaMallocHost(&values, 1000 * sizeof(float));
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMalloc(&device, 1000 * sizeof(float));
    fill<<<1, 1000, 0, stream>>>(device);
    cudaMemcpyAsync(values, device, 1000 * sizeof(float), cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
    printf("%g\n", values[999]);
    cudaFree(device);
    cudaFreeHost(values);
}
