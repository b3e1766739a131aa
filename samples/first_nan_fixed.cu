// first_nan.cu, where the mean of an empty group is 0.
#include <cstdio>

__global__ void average(float *sums, const int *counts) {
    int i = threadIdx.x;
    sums[i] = counts[i] ? sums[i] / counts[i] : 0;
}

__global__ void add_up(float *means) { means[0] += means[1] + means[2]; }

int main() {
    float host_sums[] = {6, 0, 5}, *sums, result;
    int host_counts[] = {2, 0, 5}, *counts;
    cudaMalloc(&sums, sizeof host_sums);
    cudaMalloc(&counts, sizeof host_counts);
    cudaMemcpy(sums, host_sums, sizeof host_sums, cudaMemcpyHostToDevice);
    cudaMemcpy(counts, host_counts, sizeof host_counts, cudaMemcpyHostToDevice);
    average<<<1, 3>>>(sums, counts);
    add_up<<<1, 1>>>(sums);
    cudaMemcpy(&result, sums, sizeof result, cudaMemcpyDeviceToHost);
    printf("%g\n", result);
    cudaFree(counts);
    cudaFree(sums);
}
