// What the cases_causes*.cu files share. In them, a comment "// says CAUSE: GLOB" is about the finding from the next
// line: its cause, or "none", and a part of its message and hint. "likely" before the cause is its likelihood.
#pragma once

#include "cases.h"

const size_t GRANULE = 2 << 20;
const cudaMemLocation GPU_0 = {cudaMemLocationTypeDevice, 0}, GPU_99 = {cudaMemLocationTypeDevice, 99};
const CUmemAllocationProp ON_GPU_0 = {
    CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE}};
const CUmemAccessDesc READ_WRITE = {ON_GPU_0.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};

inline char *new_block(size_t size) {
    char *block;
    cudaMalloc(&block, size);
    return block;
}

inline char *new_managed(size_t size) {
    char *block;
    cudaMallocManaged(&block, size);
    return block;
}

inline cudaEvent_t new_event(unsigned flags = 0) {
    cudaEvent_t event;
    cudaEventCreateWithFlags(&event, flags);
    return event;
}

inline cudaGraph_t new_graph() {
    cudaGraph_t graph;
    cudaGraphCreate(&graph, 0);
    return graph;
}

// A copy of the struct, after the assignments to `it`.
#define WITH(original, ...)                       \
    [&] {                                         \
        static thread_local auto it = (original); \
        it = (original), __VA_ARGS__;             \
        return &it;                               \
    }()
