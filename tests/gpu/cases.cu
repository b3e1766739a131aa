// The kernels and the helpers of cases.h.
#include <map>
#include <string>

#include "cases.h"

float *data;
int variant;

static __device__ long long microseconds_now() {
    long long nanoseconds;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds / 1000;
}

__global__ void store(float *data, size_t index) { data[index] = 1; }
__global__ void harmless(float *data) { data[0] += 1; }

__global__ void store_later(float *data, size_t index, int microseconds) {
    for (long long start = microseconds_now(); microseconds_now() - start < microseconds;) {
    }
    data[index] = 1;
}

__global__ void wait_for_host(volatile int *flag, int seconds) {
    for (long long start = microseconds_now(); !*flag && microseconds_now() - start < seconds * 1000000LL;) {
    }
}

void show(int code) { printf("%d\n", code); }

cudaStream_t new_stream() {
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    return stream;
}

int *new_flag() {
    int *flag;
    cudaMallocHost(&flag, sizeof *flag);
    *flag = 0;
    return flag;
}

void load_kernels() {
    cudaFuncAttributes attributes;
    for (const void *kernel : {(void *)store, (void *)harmless, (void *)store_later, (void *)wait_for_host}) {
        cudaFuncGetAttributes(&attributes, kernel);
    }
}

static std::map<std::string, void (*)()> &cases() {
    static std::map<std::string, void (*)()> all;
    return all;
}

bool add_case(const char *name, void (*run)()) { return cases().emplace(name, run).second; }

CASE(has_pageable_access) {
    int has = 0;
    cudaDeviceGetAttribute(&has, cudaDevAttrPageableMemoryAccess, 0);
    exit(!has);
}

int main(int argc, char **argv) {
    variant = argc > 2 ? atoi(argv[2]) : 0;
    cudaMalloc(&data, 1024);
    load_kernels();
    cases().at(argv[1])();
    show(cudaDeviceSynchronize());
}
