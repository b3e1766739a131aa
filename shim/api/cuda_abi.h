/* The few numbers and layouts of CUDA's binary interface that cudacheck relies on, so that it builds without a
 * toolkit. The runtime and the driver use the same number for the same error. */
#pragma once

#include <stdint.h>

enum {
    CODE_SUCCESS = 0,
    CODE_INVALID_VALUE = 1,
    CODE_OUT_OF_MEMORY = 2,
    CODE_NOT_INITIALIZED = 3,
    CODE_SHUTTING_DOWN = 4,
    CODE_STUB_DRIVER = 34,
    CODE_NO_DRIVER = 35,
    CODE_DEVICE_UNAVAILABLE = 46,
    CODE_NO_DEVICE = 100,
    CODE_NO_CONTEXT = 201,
    CODE_NO_KERNEL_IMAGE = 209,
    CODE_SYMBOL_MISSING = 302,
    CODE_INVALID_HANDLE = 400,
    CODE_NOT_FOUND = 500,
    CODE_NOT_READY = 600,
    CODE_PEER_ALREADY_ENABLED = 704,
    CODE_PEER_NOT_ENABLED = 705,
    CODE_CONTEXT_DESTROYED = 709,
    CODE_ASSERT = 710,
    CODE_NOT_PERMITTED = 800,
    CODE_NOT_SUPPORTED = 801,
    CODE_CAPTURE_UNSUPPORTED = 900,
    CODE_CAPTURE_INVALIDATED = 901,
    CODE_CAPTURE_UNJOINED = 904,
    CODE_LEGACY_STREAM_IN_CAPTURE = 906,
    CODE_GRAPH_UPDATE_REFUSED = 910,
    CODE_LIMIT = 1024, /* above every code */
};

enum { CAPTURE_MODE_RELAXED = 2 };
enum { PROC_ADDRESS_PER_THREAD = 2 };
enum { STREAM_NON_BLOCKING = 1 };
enum { EVENT_WITHOUT_TIMING = 2 };
enum { POINTER_MEMORY_TYPE = 2, MEMORY_UNKNOWN = 0, MEMORY_HOST = 1 };
enum { REGISTER_PORTABLE = 1, REGISTER_MAPPED = 2 };
enum { INSTANTIATE_FOR_DEVICE_LAUNCH = 4 };
enum { MEMORY_OPERATION_WRITE_32 = 2 };

/* The keys of a launch's `extra`. */
enum { EXTRA_END, EXTRA_BUFFER, EXTRA_BUFFER_SIZE };

enum graph_node_type {
    NODE_KERNEL = 0,
    NODE_COPY = 1,
    NODE_SET = 2,
    NODE_CHILD_GRAPH = 4,
    NODE_EVENT_RECORD = 7,
    NODE_ALLOCATE = 10,
    NODE_FREE = 11,
    NODE_MEMORY_OPERATION = 12,
    NODE_CONDITIONAL = 13,
};

#define STREAM_LEGACY ((void *)1)
#define STREAM_PER_THREAD ((void *)2)

struct launch_shape {
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t shared_bytes;
};

enum { ATTRIBUTE_OVERLAP = 6, ATTRIBUTE_PROGRAMMATIC_EVENT = 7, ATTRIBUTE_COMPLETION_EVENT = 12 };

/* CUlaunchAttribute */
struct launch_attribute {
    int id;
    _Alignas(8) int value[16];
};

/* CUlaunchConfig */
struct launch_config {
    struct launch_shape shape;
    void *stream;
    const struct launch_attribute *attributes;
    unsigned attribute_count;
};

/* CUDA_LAUNCH_PARAMS */
struct device_launch {
    void *function;
    struct launch_shape shape;
    void *stream;
    void **arguments;
};

/* CUDA_KERNEL_NODE_PARAMS_v2. `kernel` counts only where `function` is null, which the first version forbids. */
struct kernel_node {
    void *function;
    struct launch_shape shape;
    void **arguments;
    void **extra;
    void *kernel;
    void *context;
};

/* The start of CUgraphNodeParams. */
struct graph_node {
    int type;
    int reserved[3];
    union {
        struct kernel_node kernel;
        void *child;
    };
};

/* CUstreamBatchMemOpParams, for a write. */
struct memory_operation {
    int type;
    uint64_t address;
    uint64_t value;
    uint64_t rest[3];
};

/* CUDA_BATCH_MEM_OP_NODE_PARAMS */
struct memory_operation_node {
    void *context;
    unsigned count;
    struct memory_operation *operations;
    unsigned flags;
};
