// never_waited_for.cu, with the second block allocated too.
#include <cstdio>

__global__ void clear(float *data) { data[threadIdx.x] = 0; }

int main() {
    float *data, *scratch;
    cudaMalloc(&data, 128 * sizeof *data);
    cudaMalloc(&scratch, 128 * sizeof *scratch);
    clear<<<1, 128>>>(data);
    clear<<<1, 128>>>(scratch);
    puts("allocated");
}
