#include "diagnose/memory_kinds.h"

#define FREE "cudaFree", "cuMemFree"

const struct memory_kind memory_kinds[ALLOCATION_KINDS] = {
    [ALLOCATION_DEVICE] = {"device", "device memory", "allocated", FREE, "*Free?(Async)"},
    [ALLOCATION_PITCHED] = {"pitched", "pitched device memory", "allocated", FREE, "*Free?(Async)"},
    [ALLOCATION_MANAGED] = {"managed", "managed memory", "allocated", FREE, "*Free"},
    [ALLOCATION_PINNED] = {"pinned", "pinned host memory", "allocated", "cudaFreeHost", "cuMemFreeHost", "*FreeHost"},
    [ALLOCATION_REGISTERED] = {"registered", "registered host memory", "registered", "cudaHostUnregister",
                               "cuMemHostUnregister", "*Unregister"},
    [ALLOCATION_STREAM_ORDERED] = {"stream-ordered", "stream-ordered memory", "allocated", "cudaFreeAsync",
                                   "cuMemFreeAsync", "*Free?(Async)"},
    [ALLOCATION_VIRTUAL] = {"virtual", "mapped virtual memory", "mapped", NULL, "cuMemUnmap", "*Unmap"},
    [ALLOCATION_IPC] = {"ipc", "another process's device memory", "opened", "cudaIpcCloseMemHandle",
                        "cuIpcCloseMemHandle", "*CloseMemHandle"},
    [ALLOCATION_GRAPH] = {"graph", "a graph's memory", "allocated", "cudaFreeAsync", "cuMemFreeAsync", "*Free?(Async)"},
    [ALLOCATION_OTHER] = {"other", "CUDA's memory", NULL, NULL, NULL, "*"},
};
