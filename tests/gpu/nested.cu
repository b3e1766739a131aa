// Kernels that launch kernels, which takes separate compilation.
#include "cases.h"

__global__ void parent(float *data, size_t index) { store<<<1, 1>>>(data, index); }

CASE(among_parents) {
    for (int i = 1; i <= 40; i++) {
        parent<<<i, 1>>>(data, i == 23 ? FAR : 0);
        if (i == 10) cudaDeviceSynchronize();
    }
}
