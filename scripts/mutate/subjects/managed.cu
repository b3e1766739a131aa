// The host and a kernel take turns with managed memory, until a managed variable says that nothing has changed.
#include <algorithm>

#include "subject.h"

const int COUNT = 100, THREADS = 64, TURNS_MAX = 6;

__managed__ int has_changed;

__global__ void halve_even(int *values, int count) {
    int at = blockIdx.x * THREADS + threadIdx.x;
    if (at < count && values[at] && values[at] % 2 == 0) values[at] /= 2, has_changed = 1;
}

int main() {
    auto input = numbers<int>(COUNT, 16);
    int *values;
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMallocManaged(&values, COUNT * sizeof(int));
    std::copy(input.begin(), input.end(), values);
    for (int turn = 0; turn < TURNS_MAX; turn++) {
        has_changed = 0;
        halve_even<<<blocks_for(COUNT, THREADS), THREADS, 0, stream>>>(values, COUNT);
        cudaDeviceSynchronize();
        if (!has_changed) break;
    }
    for (int &value : input) value /= value ? value & -value : 1;
    verify(values, input);
    cudaFree(values);
}
