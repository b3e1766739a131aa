// `PROGRAM NAME WRONG SIZE...` runs a scenario at each size, with a mistake for each check if WRONG is 1. scenarios.py
// says what each must give, and scaling.py measures them. Lines of output that begin with # differ from run to run.
#pragma once

#include <cuda.h>

#include <cstdio>
#include <shared_mutex>

#include "../named_cases.h"

// The elements of an array, and the threads of a block.
const int COUNT = 32;

extern int size;

// Ends the program if a call has failed.
#define MUST(call) must(int(call), #call)
void must(int code, const char *call);

// The first holds 0, 1, 2 and so on. The last adds an array to the sum that the program prints.
float *new_floats(cudaStream_t stream = nullptr);
float *new_unwritten(size_t count = COUNT);
void add_to_sum(const float *data);
void add_to_sum(float value);

cudaStream_t new_stream();

size_t free_bytes();

// Prints how much of the GPU's memory the scenario has taken so far.
void print_memory();

// Each launches one kernel. The first is one of KERNELS different ones, which use shared memory. The second loads its
// pointer.
const int KERNELS = 16;
void reverse(float *data, cudaStream_t stream, int kernel = 0);
void increment_through(float *const *pointer, cudaStream_t stream);
void count_up(float *data, size_t count, cudaStream_t stream);

// A module that is loaded from PTX, and has a variable.
struct Module {
    CUmodule module;
    CUfunction function;

    // The two variants have kernels of the same name and parameters, which store different numbers.
    explicit Module(int variant);
    void launch(float *data, cudaStream_t stream, int threads = COUNT) const;
    void unload() const;
};

// A launch for each check, with its mistake or without.
struct Mistakes {
    cudaStream_t streams[2];
    cudaEvent_t event;
    float *arrays[7];

    Mistakes();
    void launch(int wrong) const;
    void free() const;
};

// Another thread's free waits for the GPU, and so would order the two launches that race. It shares this lock.
extern std::shared_mutex racing;

void make_mistakes(int wrong);

// From now on, the fake driver runs work only when it is waited for.
void hold_fake_gpu();
