// An empty group has a mean of 0 / 0, and the next kernel passes that NaN on. Use CHECKS=nancheck.
#include <cstdio>

__global__ void average(float *sums, const int *counts) {
    int i = threadIdx.x;
    sums[i] = sums[i] / counts[i];  // found here
}

__global__ void add_up(float *means) { means[0] += means[1] + means[2]; }

int main() {
    float host_sums[] = {6, 0, 5}, *sums, result;
    int host_counts[] = {2, 0, 5}, *counts;
    cudaMalloc(&sums, sizeof host_sums);
    cudaMalloc(&counts, sizeof host_counts);
    cudaMemcpy(sums, host_sums, sizeof host_sums, cudaMemcpyHostToDevice);
    cudaMemcpy(counts, host_counts, sizeof host_counts, cudaMemcpyHostToDevice);
    average<<<1, 3>>>(sums, counts);  // mistake
    add_up<<<1, 1>>>(sums);
    cudaMemcpy(&result, sums, sizeof result, cudaMemcpyDeviceToHost);
    printf("%g\n", result);
    cudaFree(counts);
    cudaFree(sums);
}
