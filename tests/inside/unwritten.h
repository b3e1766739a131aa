// What the cases for initcheck share.
#pragma once

#include "inside.h"

template <class T = float>
T *fresh(int count = COUNT) {
    T *data;
    cudaMalloc(&data, count * sizeof *data);
    return data;
}

// Each thread takes one element.
__global__ void fill(float *data);
__global__ void twice(float *out, const float *data);
