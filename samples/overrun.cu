// 1024 threads double 1000 floats. CUDA returns no error, and the program prints 4. Use CHECKS=redzones.
#include <cstdio>
#include <vector>

__global__ void twice(float *data, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    data[i] *= 2;
}

int main() {
    std::vector<float> values(1000, 2);
    float *device;
    cudaMalloc(&device, 1000 * sizeof(float));
    cudaMemcpy(device, values.data(), 1000 * sizeof(float), cudaMemcpyHostToDevice);
    twice<<<4, 256>>>(device, 1000);  // mistake
    cudaMemcpy(values.data(), device, 1000 * sizeof(float), cudaMemcpyDeviceToHost);
    printf("%g\n", values.back());
    cudaFree(device);
}
