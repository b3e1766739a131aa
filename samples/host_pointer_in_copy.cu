// A device-to-device copy from the host's buffer, whose name is nearly that of the device's.
#include <cstdio>

int main() {
    float values[4] = {1, 2, 3, 4}, *device_values, *backup;
    cudaMalloc(&device_values, sizeof values);
    cudaMalloc(&backup, sizeof values);
    cudaMemcpy(device_values, values, sizeof values, cudaMemcpyHostToDevice);
    cudaMemset(backup, 0, sizeof values);
    cudaMemcpy(backup, values, sizeof values, cudaMemcpyDeviceToDevice);  // mistake
    cudaMemcpy(values, backup, sizeof values, cudaMemcpyDeviceToHost);
    printf("%g\n", values[3]);
    cudaFree(backup);
    cudaFree(device_values);
}
