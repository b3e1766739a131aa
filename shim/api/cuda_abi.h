/* The few numbers and layouts of CUDA's binary interface that cudacheck relies on, so that it builds without a
 * toolkit. The runtime and the driver use the same number for the same error. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    CODE_SUCCESS = 0,
    CODE_INVALID_VALUE = 1,
    CODE_OUT_OF_MEMORY = 2,
    CODE_NOT_INITIALIZED = 3,
    CODE_SHUTTING_DOWN = 4,
    CODE_INVALID_CONFIGURATION = 9,
    CODE_INVALID_PITCH = 12,
    CODE_INVALID_SYMBOL = 13,
    CODE_INVALID_CHANNELS = 20,
    CODE_INVALID_DIRECTION = 21,
    CODE_INVALID_FILTER = 26,
    CODE_INVALID_NORM = 27,
    CODE_STUB_DRIVER = 34,
    CODE_NO_DRIVER = 35,
    CODE_CALL_TOO_NEW = 36,
    CODE_DEVICE_UNAVAILABLE = 46,
    CODE_INVALID_FUNCTION = 98,
    CODE_NO_DEVICE = 100,
    CODE_INVALID_DEVICE = 101,
    CODE_INVALID_IMAGE = 200,
    CODE_NO_CONTEXT = 201,
    CODE_MAP_FAILED = 205,
    CODE_NO_KERNEL_IMAGE = 209,
    CODE_UNSUPPORTED_LIMIT = 215,
    CODE_NO_PEER_ACCESS = 217,
    CODE_INVALID_PTX = 218,
    CODE_PTX_TOO_NEW = 222,
    CODE_INVALID_SOURCE = 300,
    CODE_FILE_NOT_FOUND = 301,
    CODE_SYMBOL_MISSING = 302,
    CODE_OPERATING_SYSTEM = 304,
    CODE_INVALID_HANDLE = 400,
    CODE_ILLEGAL_STATE = 401,
    CODE_NOT_FOUND = 500,
    CODE_NOT_READY = 600,
    CODE_ILLEGAL_ADDRESS = 700,
    CODE_OUT_OF_RESOURCES = 701,
    CODE_PEER_ALREADY_ENABLED = 704,
    CODE_PEER_NOT_ENABLED = 705,
    CODE_CONTEXT_DESTROYED = 709,
    CODE_ASSERT = 710,
    CODE_ALREADY_REGISTERED = 712,
    CODE_NOT_REGISTERED = 713,
    CODE_STACK = 714,
    CODE_ILLEGAL_INSTRUCTION = 715,
    CODE_WRONG_ADDRESS_SPACE = 717,
    CODE_COOPERATIVE_TOO_LARGE = 720,
    CODE_NOT_PERMITTED = 800,
    CODE_NOT_SUPPORTED = 801,
    CODE_DRIVER_MISMATCH = 803,
    CODE_NO_FORWARD_COMPATIBILITY = 804,
    CODE_CAPTURE_UNSUPPORTED = 900,
    CODE_CAPTURE_INVALIDATED = 901,
    CODE_CAPTURE_MERGE = 902,
    CODE_CAPTURE_UNMATCHED = 903,
    CODE_CAPTURE_UNJOINED = 904,
    CODE_CAPTURE_ISOLATION = 905,
    CODE_LEGACY_STREAM_IN_CAPTURE = 906,
    CODE_CAPTURED_EVENT = 907,
    CODE_CAPTURE_WRONG_THREAD = 908,
    CODE_GRAPH_UPDATE_REFUSED = 910,
    CODE_INVALID_CLUSTER = 912,
    CODE_UNKNOWN = 999,
    CODE_LIMIT = 1024, /* above every code */
};

enum capture_mode { CAPTURE_MODE_GLOBAL, CAPTURE_MODE_THREAD_LOCAL, CAPTURE_MODE_RELAXED };
enum { FIRST_WITH_64_BITS = 3020 }; /* the version of the driver's functions */
enum { PROC_ADDRESS_PER_THREAD = 2 };
enum { STREAM_NON_BLOCKING = 1 };
enum { CONTEXT_SYNC_MEMOPS = 0x80 };
enum { EVENT_WITHOUT_TIMING = 2, EVENT_BETWEEN_PROCESSES = 4 };
enum { MEMORY_UNKNOWN, MEMORY_HOST, MEMORY_DEVICE, MEMORY_ARRAY, MEMORY_UNIFIED };
enum { REGISTER_PORTABLE = 1, REGISTER_MAPPED = 2, REGISTER_IO = 4, REGISTER_READ_ONLY = 8 };
enum { INSTANTIATE_AUTO_FREE = 1, INSTANTIATE_FOR_DEVICE_LAUNCH = 4 };
enum {
    MEMORY_OPERATION_WAIT_32 = 1,
    MEMORY_OPERATION_WRITE_32,
    MEMORY_OPERATION_WAIT_64 = 4,
    MEMORY_OPERATION_WRITE_64
};

enum pointer_attribute {
    POINTER_CONTEXT = 1,
    POINTER_MEMORY_TYPE = 2,
    POINTER_ON_HOST = 4,
    POINTER_SYNC_MEMOPS = 6,
    POINTER_IS_MANAGED = 8,
    POINTER_DEVICE = 9,
    POINTER_RANGE_START = 11,
    POINTER_RANGE_SIZE = 12,
    POINTER_HANDLE_TYPES = 14,
    POINTER_POOL = 17,
};

enum device_attribute {
    DEVICE_THREADS_MAX = 1,
    DEVICE_BLOCK_X_MAX = 2, /* y and z follow */
    DEVICE_GRID_X_MAX = 5,  /* so they do here */
    DEVICE_REGISTERS_MAX = 12,
    DEVICE_TEXTURE_ALIGNMENT = 14,
    DEVICE_MULTIPROCESSORS = 16,
    DEVICE_MAJOR = 75,
    DEVICE_MINOR = 76,
    DEVICE_REACHES_HOST = 88,
    DEVICE_SHARES_MANAGED = 89,
    DEVICE_SHARED_MAX = 97, /* for a kernel that opts in */
    DEVICE_PERSISTING_MAX = 108,
    DEVICE_WINDOW_MAX = 109,
    DEVICE_HAS_MPS = 133,
};

enum kernel_attribute {
    KERNEL_THREADS_MAX = 0,
    KERNEL_STATIC_SHARED = 1,
    KERNEL_LOCAL = 3,
    KERNEL_REGISTERS = 4,
    KERNEL_PTX_TARGET = 5,
    KERNEL_BINARY_TARGET = 6,
    KERNEL_DYNAMIC_SHARED_MAX = 8,
    KERNEL_CARVEOUT = 9,
    KERNEL_NEEDS_CLUSTER = 10,
    KERNEL_CLUSTER_X = 11,
    KERNEL_CLUSTER_Y = 12,
    KERNEL_CLUSTER_Z = 13,
    KERNEL_LARGE_CLUSTERS = 14,
    KERNEL_CLUSTER_POLICY = 15,
};

enum { JIT_ERROR_LOG = 5, JIT_ERROR_LOG_SIZE = 6, JIT_OPTIMIZATION = 7, JIT_CACHE_MODE = 14, JIT_CACHE_BYPASS = 1 };

/* Cubins, PTX and fat binaries come before objects. */
enum { LINK_INPUT_PTX = 1, LINK_INPUT_OBJECT = 3 };

enum { LIMIT_STACK, LIMIT_PRINTF, LIMIT_HEAP, LIMIT_SYNC_DEPTH, LIMIT_L2_FETCH = 5, LIMIT_PERSISTING };

/* The keys of a launch's `extra`. */
enum { EXTRA_END, EXTRA_BUFFER, EXTRA_BUFFER_SIZE };

enum graph_node_type {
    NODE_KERNEL = 0,
    NODE_COPY = 1,
    NODE_MEMSET = 2,
    NODE_HOST = 3,
    NODE_CHILD_GRAPH = 4,
    NODE_EMPTY = 5,
    NODE_EVENT_WAIT = 6,
    NODE_EVENT_RECORD = 7,
    NODE_SEMAPHORE_SIGNAL = 8,
    NODE_SEMAPHORE_WAIT = 9,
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

/* It saturates. */
static inline uint64_t extent_volume(const uint32_t extent[3]) {
    uint64_t volume = (uint64_t)extent[0] * extent[1];
    return __builtin_mul_overflow(volume, extent[2], &volume) ? UINT64_MAX : volume;
}

enum {
    ATTRIBUTE_ACCESS_WINDOW = 1,
    ATTRIBUTE_COOPERATIVE = 2,
    ATTRIBUTE_CLUSTER = 4,
    ATTRIBUTE_OVERLAP = 6,
    ATTRIBUTE_PROGRAMMATIC_EVENT = 7,
    ATTRIBUTE_COMPLETION_EVENT = 12,
    ATTRIBUTE_DEVICE_UPDATABLE = 13
};

/* CUlaunchAttribute */
struct launch_attribute {
    int id;
    _Alignas(8) int value[16];
};

enum { ACCESS_PERSISTING = 2 };

/* CUaccessPolicyWindow */
struct access_window {
    uintptr_t start;
    size_t size;
    float hit_ratio;
    int on_hit, on_miss;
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

struct graph_update_result {
    int result;
    void *node, *from_node;
};

enum { GRAPH_NODE_BYTES = 256 };

/* The start of CUgraphNodeParams, which has that size. */
struct graph_node {
    int type;
    int reserved[3];
    union {
        struct kernel_node kernel;
        void *child;
        struct {
            uint64_t handle;
            int type;
            unsigned body_count;
            void **bodies;
        } conditional;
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
