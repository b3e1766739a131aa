// A kernel gets the host's buffer. It faults, unless the system lets the GPU reach pageable memory (HMM or ATS).
#include <cstdio>
#include <vector>

__global__ void square(float *values) { values[threadIdx.x] *= values[threadIdx.x]; }

int main() {
    std::vector<float> values(256, 2);
    const size_t bytes = values.size() * sizeof(float);
    float *device_values;
    cudaMalloc(&device_values, bytes);
    cudaMemcpy(device_values, values.data(), bytes, cudaMemcpyHostToDevice);
    square<<<1, 256>>>(values.data());  // mistake
    cudaMemcpy(values.data(), device_values, bytes, cudaMemcpyDeviceToHost);
    printf("%g\n", values[0]);
    cudaFree(device_values);
}
