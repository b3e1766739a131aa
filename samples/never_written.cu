// cudaMemset counts bytes, so it clears a quarter of the counters. CUDA returns no error. Use CHECKS=uninit.
#include <cstdio>

__global__ void count(int *counters) { atomicAdd(&counters[0], 1); }

int main() {
    int counts[1000], *counters;
    cudaMalloc(&counters, sizeof counts);
    cudaMemset(counters, 0, 1000);
    count<<<1, 4>>>(counters);
    cudaMemcpy(counts, counters, sizeof counts, cudaMemcpyDeviceToHost);  // mistake
    printf("%d\n", counts[0]);
    cudaFree(counters);
}
