// wrong_direction.cu, with the copy's kind corrected.
#include <cstdio>

int main() {
    float sent[4] = {1, 2, 3, 4}, received[4] = {}, *device;
    cudaMalloc(&device, sizeof sent);
    cudaMemset(device, 0, sizeof sent);
    cudaMemcpy(device, sent, sizeof sent, cudaMemcpyHostToDevice);
    cudaMemcpy(received, device, sizeof sent, cudaMemcpyDeviceToHost);
    printf("%g\n", received[3]);
    cudaFree(device);
}
