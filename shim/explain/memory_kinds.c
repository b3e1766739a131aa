#include "explain/memory_kinds.h"

#define FREE "cudaFree", "cuMemFree"

const struct memory_kind memory_kinds[BLOCK_KINDS] = {
    [BLOCK_DEVICE] = {"device", "device memory", "allocated", FREE, "*Free?(Async)"},
    [BLOCK_PITCHED] = {"pitched", "pitched device memory", "allocated", FREE, "*Free?(Async)"},
    [BLOCK_MANAGED] = {"managed", "managed memory", "allocated", FREE, "*Free"},
    [BLOCK_PINNED] = {"pinned", "pinned host memory", "allocated", "cudaFreeHost", "cuMemFreeHost", "*FreeHost"},
    [BLOCK_REGISTERED] = {"registered", "registered host memory", "registered", "cudaHostUnregister",
                          "cuMemHostUnregister", "*Unregister"},
    [BLOCK_STREAM_ORDERED] = {"stream-ordered", "stream-ordered memory", "allocated", "cudaFreeAsync", "cuMemFreeAsync",
                              "*Free?(Async)"},
    [BLOCK_VIRTUAL] = {"virtual", "mapped virtual memory", "mapped", NULL, "cuMemUnmap", "*Unmap"},
    [BLOCK_IPC] = {"ipc", "another process's device memory", "opened", "cudaIpcCloseMemHandle", "cuIpcCloseMemHandle",
                   "*CloseMemHandle"},
    [BLOCK_GRAPH] = {"graph", "a graph's memory", "allocated", "cudaFreeAsync", "cuMemFreeAsync", "*Free?(Async)"},
    [BLOCK_OTHER] = {"other", "CUDA's memory", NULL, NULL, NULL, "*"},
};
