// overrun.cu, where the last 24 threads do nothing.
#include <cstdio>
#include <vector>

__global__ void twice(float *data, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) data[i] *= 2;
}

int main() {
    std::vector<float> values(1000, 2);
    float *device;
    cudaMalloc(&device, 1000 * sizeof(float));
    cudaMemcpy(device, values.data(), 1000 * sizeof(float), cudaMemcpyHostToDevice);
    twice<<<4, 256>>>(device, 1000);
    cudaMemcpy(values.data(), device, 1000 * sizeof(float), cudaMemcpyDeviceToHost);
    printf("%g\n", values.back());
    cudaFree(device);
}
