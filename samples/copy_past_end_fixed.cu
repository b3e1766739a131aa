// copy_past_end.cu, with the size of the half.
#include <cstdio>

int main() {
    float values[4] = {1, 2, 3, 4}, last = 0, *device;
    cudaMalloc(&device, sizeof values);
    cudaMemset(device, 0, sizeof values);
    cudaMemcpy(device + 2, values + 2, sizeof values / 2, cudaMemcpyHostToDevice);
    cudaMemcpy(&last, device + 3, sizeof last, cudaMemcpyDeviceToHost);
    printf("%g\n", last);
    cudaFree(device);
}
