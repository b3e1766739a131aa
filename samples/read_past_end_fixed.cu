// read_past_end.cu, where the last element keeps its value.
#include <cstdio>
#include <vector>

__global__ void add_next(float *sums, const float *data, int n) {
    int i = threadIdx.x;
    sums[i] = data[i] + (i + 1 < n ? data[i + 1] : 0);
}

int main() {
    std::vector<float> values(1000, 2);
    float *data, *sums;
    cudaMalloc(&data, 1000 * sizeof(float));
    cudaMalloc(&sums, 1000 * sizeof(float));
    cudaMemcpy(data, values.data(), 1000 * sizeof(float), cudaMemcpyHostToDevice);
    add_next<<<1, 1000>>>(sums, data, 1000);
    cudaMemcpy(values.data(), sums, 1000 * sizeof(float), cudaMemcpyDeviceToHost);
    printf("%g\n", values.front());
    cudaFree(sums);
    cudaFree(data);
}
