// A second half that is copied with the size of the whole. Nothing is copied, and the program prints 0.
#include <cstdio>

int main() {
    float values[4] = {1, 2, 3, 4}, last = 0, *device;
    cudaMalloc(&device, sizeof values);
    cudaMemset(device, 0, sizeof values);
    cudaMemcpy(device + 2, values + 2, sizeof values, cudaMemcpyHostToDevice);  // mistake
    cudaMemcpy(&last, device + 3, sizeof last, cudaMemcpyDeviceToHost);
    printf("%g\n", last);
    cudaFree(device);
}
