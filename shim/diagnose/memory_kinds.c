#include "diagnose/memory_kinds.h"

#define FREE "cudaFree", "cuMemFree"

const struct memory_kind memory_kinds[ALLOCATION_KINDS] = {
    [ALLOCATION_DEVICE] = {"device", "device memory", "allocated", FREE, "*Free?(Async)", "allocation"},
    [ALLOCATION_PITCHED] = {"pitched", "pitched device memory", "allocated", FREE, "*Free?(Async)", "allocation"},
    [ALLOCATION_MANAGED] = {"managed", "managed memory", "allocated", FREE, "*Free", "allocation"},
    [ALLOCATION_PINNED] = {"pinned", "pinned host memory", "allocated", "cudaFreeHost", "cuMemFreeHost", "*FreeHost",
                           "allocation"},
    [ALLOCATION_REGISTERED] = {"registered", "registered host memory", "registered", "cudaHostUnregister",
                               "cuMemHostUnregister", "*Unregister", "allocation"},
    [ALLOCATION_STREAM_ORDERED] = {"stream-ordered", "stream-ordered memory", "allocated", "cudaFreeAsync",
                                   "cuMemFreeAsync", "*Free?(Async)", "allocation"},
    [ALLOCATION_VIRTUAL] = {"virtual", "mapped virtual memory", "mapped", NULL, "cuMemUnmap", "*Unmap", "allocation"},
    [ALLOCATION_IPC] = {"ipc", "another process's device memory", "opened", "cudaIpcCloseMemHandle",
                        "cuIpcCloseMemHandle", "*CloseMemHandle", "allocation"},
    [ALLOCATION_GRAPH] = {"graph", "a graph's memory", "allocated", "cudaFreeAsync", "cuMemFreeAsync", "*Free?(Async)",
                          "allocation"},
    [ALLOCATION_OTHER] = {"other", "CUDA's memory", NULL, NULL, NULL, "*", "allocation"},
    [ALLOCATION_TENSOR] = {"pooled", "PyTorch's pool", "allocated", FREE, "", "tensor"},
    [ALLOCATION_ARRAY] = {"pooled", "a memory pool", "allocated", FREE, "", "array"},
    [ALLOCATION_PIECE] = {"pooled", "a memory pool", "allocated", FREE, "", "piece"},
};
