// What only a real GPU can show. `cases NAME` runs one; the test_*.py files say what must come of it.
// A trailing "// here: NAME" marks the line that the finding must point at.
#pragma once

#include <cuda.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

#define CASE(name)                                        \
    static void name();                                   \
    static bool name##_is_listed = add_case(#name, name); \
    static void name()

const size_t FAR = size_t(1) << 34;

bool add_case(const char *name, void (*run)());

__global__ void store(float *data, size_t index);
__global__ void harmless(float *data);
__global__ void store_later(float *data, size_t index, int microseconds);
__global__ void wait_for_host(volatile int *flag, int seconds);

extern float *data;

// The word after the case's name, as a number.
extern int variant;

void show(int code);
cudaStream_t new_stream();
int *new_flag();

// The first launch of a kernel loads it, which waits for the device.
void load_kernels();
