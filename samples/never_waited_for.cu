// The last kernel faults, and the program ends without waiting for it: no call ever returns the error.
#include <cstdio>

__global__ void clear(float *data) { data[threadIdx.x] = 0; }

int main() {
    float *data, *scratch = nullptr;
    cudaMalloc(&data, 128 * sizeof *data);
    clear<<<1, 128>>>(data);
    clear<<<1, 128>>>(scratch);  // mistake
    puts("allocated");
}
