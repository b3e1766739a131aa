// Each step allocates a buffer that nothing frees. Use CHECKS=leaks.
#include <cstdio>

void step() {
    float *buffer;
    cudaMalloc(&buffer, 1000 * sizeof(float));  // mistake
    cudaMemset(buffer, 0, 1000 * sizeof(float));
}

int main() {
    for (int i = 0; i < 10; i++) step();
    printf("allocated\n");
}
