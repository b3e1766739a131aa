// Kernels for memcheck. `inside NAME 1` runs a case with its mistake, and `inside NAME 0` without.
//
// A launch with a mistake follows "// finds KIND SPACE OP in MARK: WORDS", where the kernel's line ends in
// "// here: MARK" and the message has those words. A case that says "// unchecked: WORDS" must be left out for that
// reason. cases.py runs them all.
#pragma once

#include <cuda.h>

#include <cstdio>

#include "../named_cases.h"

const int COUNT = 100;

// Zeroed, and printed as the program ends unless a fault came.
float *new_floats(int count = COUNT);

// From the first call on, the fake driver runs work only when it is waited for, or so many steps of it.
void step_fake_gpu(int steps);

__global__ void peek(float *out, const float *data, long index);
__global__ void poke(float *data, long index);

template <class T>
T *on_gpu(const T *values, size_t count) {
    T *copy;
    cudaMalloc(&copy, count * sizeof(T));
    cudaMemcpy(copy, values, count * sizeof(T), cudaMemcpyHostToDevice);
    return copy;
}
