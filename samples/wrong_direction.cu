// A copy whose kind says the opposite of its pointers. Nothing is copied, and the program prints 0.
#include <cstdio>

int main() {
    float sent[4] = {1, 2, 3, 4}, received[4] = {}, *device;
    cudaMalloc(&device, sizeof sent);
    cudaMemset(device, 0, sizeof sent);
    cudaMemcpy(device, sent, sizeof sent, cudaMemcpyDeviceToHost);  // mistake
    cudaMemcpy(received, device, sizeof sent, cudaMemcpyDeviceToHost);
    printf("%g\n", received[3]);
    cudaFree(device);
}
