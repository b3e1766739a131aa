// A kernel takes a lock and keeps it, so the next one spins. (It gives up after a few seconds, to spare your GPU.)
#include <cstdio>

__device__ int lock, total;

__global__ void add(int amount) {
    for (long long start = clock64(); atomicCAS(&lock, 0, 1) && clock64() - start < 5000000000;) {
    }
    total += amount;
}

int main() {
    int sum = 0;
    add<<<1, 1>>>(1);
    add<<<1, 1>>>(3);  // mistake
    cudaMemcpyFromSymbol(&sum, total, sizeof sum);
    printf("%d\n", sum);
}
