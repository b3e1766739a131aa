// malloc_without_address.cu, with the pointer's address passed.
#include <cstdio>

int main() {
    float *data = nullptr;
    cudaMalloc(&data, 1000 * sizeof *data);
    puts(data ? "allocated" : "still null");
    cudaFree(data);
}
