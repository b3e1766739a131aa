// lock_never_released.cu, with the lock given back.
#include <cstdio>

__device__ int lock, total;

__global__ void add(int amount) {
    for (long long start = clock64(); atomicCAS(&lock, 0, 1) && clock64() - start < 5000000000;) {
    }
    total += amount;
    __threadfence();
    atomicExch(&lock, 0);
}

int main() {
    int sum = 0;
    add<<<1, 1>>>(1);
    add<<<1, 1>>>(3);
    cudaMemcpyFromSymbol(&sum, total, sizeof sum);
    printf("%d\n", sum);
}
