// leak.cu, where each step frees its buffer.
#include <cstdio>

void step() {
    float *buffer;
    cudaMalloc(&buffer, 1000 * sizeof(float));
    cudaMemset(buffer, 0, 1000 * sizeof(float));
    cudaFree(buffer);
}

int main() {
    for (int i = 0; i < 10; i++) step();
    printf("allocated\n");
}
