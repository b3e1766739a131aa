// Programs for streamcheck. `races NAME 1` runs a case with its mistake, and `races NAME 0` without.
//
// The earlier operation of a race ends in "// earlier", and the later in "// later: WORDS", which the finding must
// have. A case without them is correct either way. races.py runs them all.
#pragma once

#include <cuda.h>

#include <cstdio>

#include "../named_cases.h"

const int COUNT = 256;
const size_t BYTES = COUNT * sizeof(int);

// All are zeroed, and that is waited for.
int *device_ints(size_t count = COUNT);
int *pinned_ints(size_t count = COUNT);
int *managed_ints();

CUstream new_stream(unsigned flags = CU_STREAM_NON_BLOCKING);
CUevent new_event();

// Uses these two, and then more streams than cudacheck follows.
CUstream last_of_very_many(CUstream first, CUstream second);

// Makes the second wait for what the first has been given.
void order(CUstream first, CUstream second);

inline CUdeviceptr address(const volatile void *pointer) { return (CUdeviceptr)pointer; }

// Each thread takes the element at `stride` times its number.
__global__ void fill(int *data, int stride);
__global__ void copy(int *to, const int *from);
__global__ void count(int *total);
