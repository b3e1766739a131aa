#include <dlfcn.h>

#include <cstdlib>

#include "inside.h"

static struct {
    float *data;
    int count;
} arrays[16];
static int array_count;

float *new_floats(int count) {
    float *data;
    cudaMalloc(&data, count * sizeof *data);
    cudaMemset(data, 0, count * sizeof *data);
    arrays[array_count++] = {data, count};
    return data;
}

void step_fake_gpu(int steps) {
    if (auto step = (void (*)(int))dlsym(RTLD_DEFAULT, "fake_gpu_step")) step(steps);
}

__global__ void peek(float *out, const float *data, long index) {
    *out = data[index];  // here: peek
}

__global__ void poke(float *data, long index) {
    data[index] = 1;  // here: poke
}

// In another unit than its caller.
__device__ float element_of(const float *data, int index) {
    return data[index];  // here: element_of
}

static void print_hash(const float *data, int count) {
    unsigned *bits = (unsigned *)malloc(count * sizeof *bits);
    unsigned hash = 0;
    cudaMemcpy(bits, data, count * sizeof *bits, cudaMemcpyDeviceToHost);
    for (int i = 0; i < count; i++) hash = hash * 31 + bits[i];
    printf("%x\n", hash);
    free(bits);
}

int main(int argc, char **argv) {
    const NamedCase *chosen = chosen_case(argc, argv);
    if (!chosen) return 2;
    cudaFree(nullptr);
    chosen->run(atoi(argv[2]));
    int code = cudaDeviceSynchronize();
    printf("failed: %d\n", code != cudaSuccess);
    for (int i = 0; !code && i < array_count; i++) print_hash(arrays[i].data, arrays[i].count);
}
