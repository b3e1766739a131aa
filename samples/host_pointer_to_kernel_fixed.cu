// host_pointer_to_kernel.cu, with the device's buffer passed.
#include <cstdio>
#include <vector>

__global__ void square(float *values) { values[threadIdx.x] *= values[threadIdx.x]; }

int main() {
    std::vector<float> values(256, 2);
    const size_t bytes = values.size() * sizeof(float);
    float *device_values;
    cudaMalloc(&device_values, bytes);
    cudaMemcpy(device_values, values.data(), bytes, cudaMemcpyHostToDevice);
    square<<<1, 256>>>(device_values);
    cudaMemcpy(values.data(), device_values, bytes, cudaMemcpyDeviceToHost);
    printf("%g\n", values[0]);
    cudaFree(device_values);
}
