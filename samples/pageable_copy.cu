// An asynchronous copy to ordinary host memory, for which the host waits all the same. Use CHECKS=advice.
#include <cstdio>

__global__ void fill(float *data) { data[threadIdx.x] = 4; }

int main() {
    float *device, *values = new float[1000];
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMalloc(&device, 1000 * sizeof(float));
    fill<<<1, 1000, 0, stream>>>(device);
    cudaMemcpyAsync(values, device, 1000 * sizeof(float), cudaMemcpyDeviceToHost, stream);  // mistake
    cudaStreamSynchronize(stream);
    printf("%g\n", values[999]);
    cudaFree(device);
    delete[] values;
}
