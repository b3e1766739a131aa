// cudaMalloc gets the pointer in place of its address. The cast silences the compiler.
#include <cstdio>

int main() {
    float *data = nullptr;
    cudaMalloc((void **)data, 1000 * sizeof *data);  // mistake
    puts(data ? "allocated" : "still null");
    cudaFree(data);
}
