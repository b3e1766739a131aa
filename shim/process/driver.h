/* The real driver, for our own calls. They bypass every wrapper and never touch the runtime's last error. */
#pragma once

#include "api/array_abi.h"
#include "api/cuda_abi.h"
#include "api/memory_abi.h"
#include "process/lock_ranks.h"
#include "process/this_thread.h"

typedef void driver_log_callback(void *data, int level, char *message, size_t length);

#define DRIVER_FUNCTIONS(X)                                                                                         \
    X(cuArray3DGetDescriptor_v2, (struct array_shape * shape, void *array))                                         \
    X(cuCoredumpGetAttribute, (int attribute, void *value, size_t *size))                                           \
    X(cuCoredumpGetAttributeGlobal, (int attribute, void *value, size_t *size))                                     \
    X(cuCoredumpSetAttributeGlobal, (int attribute, void *value, size_t *size))                                     \
    X(cuCtxFromGreenCtx, (void **context, void *green))                                                             \
    X(cuCtxGetCurrent, (void **context))                                                                            \
    X(cuCtxGetFlags, (unsigned *flags))                                                                             \
    X(cuCtxPopCurrent_v2, (void **context))                                                                         \
    X(cuCtxPushCurrent_v2, (void *context))                                                                         \
    X(cuCtxSetFlags, (unsigned flags))                                                                              \
    X(cuCtxSynchronize, (void))                                                                                     \
    X(cuDeviceGetAttribute, (int *value, int attribute, int device))                                                \
    X(cuDeviceGetCount, (int *count))                                                                               \
    X(cuDeviceGetUuid_v2, (uint8_t uuid[16], int device))                                                           \
    X(cuDevicePrimaryCtxGetState, (int device, unsigned *flags, int *active))                                       \
    X(cuDevicePrimaryCtxRelease_v2, (int device))                                                                   \
    X(cuDevicePrimaryCtxRetain, (void **context, int device))                                                       \
    X(cuDeviceTotalMem_v2, (size_t * total, int device))                                                            \
    X(cuEventCreate, (void **event, unsigned flags))                                                                \
    X(cuEventDestroy_v2, (void *event))                                                                             \
    X(cuEventElapsedTime, (float *milliseconds, void *start, void *end))                                            \
    X(cuEventQuery, (void *event))                                                                                  \
    X(cuEventRecord, (void *event, void *stream))                                                                   \
    X(cuFuncGetAttribute, (int *value, int attribute, void *function))                                              \
    X(cuFuncGetModule, (void **module, void *function))                                                             \
    X(cuFuncSetAttribute, (void *function, int attribute, int value))                                               \
    X(cuFuncGetName, (const char **name, void *function))                                                           \
    X(cuFuncGetParamInfo, (void *function, size_t index, size_t *offset, size_t *size))                             \
    X(cuGetErrorString, (int code, const char **text))                                                              \
    X(cuGraphAddBatchMemOpNode,                                                                                     \
      (void **node, void *graph, void *const *after, size_t count, const struct memory_operation_node *params))     \
    X(cuGraphAddDependencies, (void *graph, void *const *from, void *const *to, size_t count))                      \
    X(cuGraphBatchMemOpNodeGetParams, (void *node, struct memory_operation_node *params))                           \
    X(cuGraphEventRecordNodeGetEvent, (void *node, void **event))                                                   \
    X(cuGraphEventWaitNodeGetEvent, (void *node, void **event))                                                     \
    X(cuGraphGetEdges_v2, (void *graph, void **from, void **to, uint64_t *data, size_t *count))                     \
    X(cuGraphMemcpyNodeGetParams, (void *node, void *params))                                                       \
    X(cuGraphMemsetNodeGetParams, (void *node, void *params))                                                       \
    X(cuGraphChildGraphNodeGetGraph, (void *node, void **graph))                                                    \
    X(cuGraphDestroyNode, (void *node))                                                                             \
    X(cuGraphExecGetFlags, (void *executable, uint64_t *flags))                                                     \
    X(cuGraphGetEdges, (void *graph, void **from, void **to, size_t *count))                                        \
    X(cuGraphGetNodes, (void *graph, void **nodes, size_t *count))                                                  \
    X(cuGraphKernelNodeGetAttribute, (void *node, int attribute, void *value))                                      \
    X(cuGraphKernelNodeSetParams_v2, (void *node, const struct kernel_node *params))                                \
    X(cuGraphKernelNodeGetParams_v2, (void *node, struct kernel_node *params))                                      \
    X(cuGraphNodeFindInClone, (void **node, void *original, void *clone))                                           \
    X(cuGraphNodeGetType, (void *node, int *type))                                                                  \
    X(cuKernelGetFunction, (void **function, void *kernel))                                                         \
    X(cuKernelGetLibrary, (void **library, void *kernel))                                                           \
    X(cuKernelGetName, (const char **name, void *kernel))                                                           \
    X(cuKernelGetParamInfo, (void *kernel, size_t index, size_t *offset, size_t *size))                             \
    X(cuLaunchKernel,                                                                                               \
      (void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,       \
       unsigned block_z, unsigned shared_bytes, void *stream, void **arguments, void **extra))                      \
    X(cuLibraryEnumerateKernels, (void **kernels, unsigned count, void *library))                                   \
    X(cuLibraryGetKernelCount, (unsigned *count, void *library))                                                    \
    X(cuLinkAddData_v2, (void *link, int type, const void *data, size_t size, const char *name, unsigned count,     \
                         const int *options, void **values))                                                        \
    X(cuLinkComplete, (void *link, void **cubin, size_t *size))                                                     \
    X(cuLinkCreate_v2, (unsigned count, const int *options, void **values, void **link))                            \
    X(cuLinkDestroy, (void *link))                                                                                  \
    X(cuLogsRegisterCallback, (driver_log_callback * callback, void *data, void **handle))                          \
    X(cuMemAddressFree, (uintptr_t start, size_t size))                                                             \
    X(cuMemAddressReserve, (uintptr_t * start, size_t size, size_t alignment, uintptr_t wanted, uint64_t flags))    \
    X(cuMemAllocAsync, (uintptr_t * start, size_t size, void *stream))                                              \
    X(cuMemAlloc_v2, (uintptr_t * start, size_t size))                                                              \
    X(cuMemCreate, (uint64_t * handle, size_t size, const struct physical_memory *properties, uint64_t flags))      \
    X(cuMemFreeAsync, (uintptr_t start, void *stream))                                                              \
    X(cuMemFree_v2, (uintptr_t start))                                                                              \
    X(cuMemGetAccess, (uint64_t * access, const struct memory_location *location, uintptr_t address))               \
    X(cuMemGetAllocationGranularity, (size_t * granule, const struct physical_memory *properties, int option))      \
    X(cuMemGetInfo_v2, (size_t * available, size_t * total))                                                        \
    X(cuMemHostGetDevicePointer_v2, (uint64_t * address, void *memory, unsigned flags))                             \
    X(cuMemHostRegister_v2, (void *memory, size_t size, unsigned flags))                                            \
    X(cuMemMap, (uintptr_t start, size_t size, size_t offset, uint64_t handle, uint64_t flags))                     \
    X(cuMemRelease, (uint64_t handle))                                                                              \
    X(cuMemSetAccess, (uintptr_t start, size_t size, const struct memory_access *list, size_t count))               \
    X(cuMemUnmap, (uintptr_t start, size_t size))                                                                   \
    X(cuMemcpyDtoHAsync_v2, (void *to, uint64_t from, size_t size, void *stream))                                   \
    X(cuMemcpyHtoDAsync_v2, (uint64_t to, const void *from, size_t size, void *stream))                             \
    X(cuMemsetD8Async, (uint64_t start, uint8_t value, size_t size, void *stream))                                  \
    X(cuMemsetD2D8Async, (uint64_t start, size_t pitch, uint8_t value, size_t width, size_t height, void *stream))  \
    X(cuModuleEnumerateFunctions, (void **functions, unsigned count, void *module))                                 \
    X(cuModuleGetFunction, (void **function, void *module, const char *name))                                       \
    X(cuModuleGetFunctionCount, (unsigned *count, void *module))                                                    \
    X(cuModuleGetGlobal_v2, (uint64_t * address, size_t * size, void *module, const char *name))                    \
    X(cuModuleLoadDataEx, (void **module, const void *image, unsigned count, const int *options, void **values))    \
    X(cuModuleUnload, (void *module))                                                                               \
    X(cuModuleLoadData, (void **module, const void *image))                                                         \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor, (int *blocks, void *function, int threads, size_t shared_bytes)) \
    X(cuOccupancyMaxPotentialClusterSize, (int *blocks, void *function, const struct launch_config *config))        \
    X(cuPointerGetAttributes, (unsigned count, const int *attributes, void **values, const void *pointer))          \
    X(cuStreamCreateWithPriority, (void **stream, unsigned flags, int priority))                                    \
    X(cuStreamDestroy_v2, (void *stream))                                                                           \
    X(cuStreamGetCaptureInfo_v3, (void *stream, int *status, uint64_t *id, void **graph, void *const **last_nodes,  \
                                  const void **edges, size_t *last_node_count))                                     \
    X(cuStreamGetCtx, (void *stream, void **context))                                                               \
    X(cuStreamGetFlags, (void *stream, unsigned *flags))                                                            \
    X(cuStreamGetId, (void *stream, uint64_t *id))                                                                  \
    X(cuStreamGetPriority, (void *stream, int *priority))                                                           \
    X(cuStreamIsCapturing, (void *stream, int *status))                                                             \
    X(cuStreamQuery, (void *stream))                                                                                \
    X(cuStreamSynchronize, (void *stream))                                                                          \
    X(cuStreamWaitEvent, (void *stream, void *event, unsigned flags))                                               \
    X(cuStreamWriteValue32_v2, (void *stream, uint64_t address, uint32_t value, unsigned flags))                    \
    X(cuThreadExchangeStreamCaptureMode, (int *mode))

struct driver {
#define X(name, params) int(*_Atomic name) params; /* NOLINT(bugprone-macro-parentheses) */
    DRIVER_FUNCTIONS(X)
#undef X
};

extern struct driver driver;

/* Calls a driver function. One that this driver lacks fails as "not supported". */
#define DRIVER(name, ...)                                                              \
    ({                                                                                 \
        ASSERT_UNLOCKED(#name);                                                        \
        this_thread.is_in_own_call = true;                                             \
        int driver_code = driver.name ? driver.name(__VA_ARGS__) : CODE_NOT_SUPPORTED; \
        this_thread.is_in_own_call = false;                                            \
        driver_code;                                                                   \
    })

/* Finds the functions if the program has loaded the driver, and keeps it loaded. Never call it under the lock. */
void driver_find(void);

/* False until the driver is found. */
struct module;
bool driver_module(struct module *module);
