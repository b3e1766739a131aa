// Kernels for the checks inside kernels. `PROGRAM NAME 1` runs a case with its mistake, and `PROGRAM NAME 0` without.
// cases.py runs them all, as these comments say:
//
//   finds KIND [SPACE OP[|OP] [of SIZE]] in MARK [and MARK]: WORDS
//       The launch on the next line has the mistake. The kernel's lines end in a comment "here: MARK", and can be
//       reported in either order. The message has those words.
//   check: CHECKS      The cases below run under these, and again under all of them. Without it, only under memcheck.
//   with: OPTION=VALUE The case runs with that option.
//   unchecked: WORDS   A kernel must be left out for that reason.
//   gap: WORDS         The summary must list that among what it could not check.
#pragma once

#include <cuda.h>

#include <cstdio>

#include "../named_cases.h"

const int COUNT = 100;

// A kernel that is compiled with its mistake and without.
#define EITHER(kernel) (wrong ? kernel<true> : kernel<false>)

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
