// never_written.cu, with the size in bytes.
#include <cstdio>

__global__ void count(int *counters) { atomicAdd(&counters[0], 1); }

int main() {
    int counts[1000], *counters;
    cudaMalloc(&counters, sizeof counts);
    cudaMemset(counters, 0, sizeof counts);
    count<<<1, 4>>>(counters);
    cudaMemcpy(counts, counters, sizeof counts, cudaMemcpyDeviceToHost);
    printf("%d\n", counts[0]);
    cudaFree(counters);
}
