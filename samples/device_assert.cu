// A label that is one past the last class trips the kernel's assert.
#include <cassert>
#include <cstdio>

const int classes = 10;

__global__ void count_label(int *counts, int label) {
    assert(label < classes);
    atomicAdd(&counts[label], 1);
}

int main() {
    int *counts, last = 0;
    cudaMalloc(&counts, classes * sizeof *counts);
    cudaMemset(counts, 0, classes * sizeof *counts);
    count_label<<<1, 1>>>(counts, classes);  // mistake
    cudaMemcpy(&last, counts + classes - 1, sizeof last, cudaMemcpyDeviceToHost);
    printf("%d\n", last);
    cudaFree(counts);
}
