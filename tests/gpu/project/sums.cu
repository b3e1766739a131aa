// Three healthy tests in one program.
#include <cstring>

__global__ void sum(int *total) { atomicAdd(total, 1); }

int main(int, char **argv) {
    int threads = strcmp(argv[1], "half") == 0 ? 32 : strcmp(argv[1], "twice") == 0 ? 128 : 64;
    int total = 0, *device;
    cudaMalloc(&device, sizeof total);
    cudaMemset(device, 0, sizeof total);
    sum<<<1, threads>>>(device);
    cudaMemcpy(&total, device, sizeof total, cudaMemcpyDeviceToHost);
    cudaFree(device);
    return total != threads;
}
