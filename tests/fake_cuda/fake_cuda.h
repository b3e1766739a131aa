/* A stand-in for CUDA that needs no GPU. Kernels are host functions or PTX, or do nothing. Where it fails, it gives the
 * code that the real one gave on an H100 with CUDA 13.0, or for two GPUs the one that NVIDIA documents. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "api/cuda_abi.h"

/* What a launch takes in place of a kernel. */
struct fake_kernel {
    const char *symbol;
    int fault;                    /* the sticky code that the next wait on its stream returns, or 0 */
    const _Atomic int *waits_for; /* it runs until this is set */
    unsigned short parameter_sizes[8];
    _Atomic int *blocks_its_launch; /* the launch sets this, and returns once it is clear, as if the queue were full */
    const char *assertion;          /* the condition that it prints as it faults */
    int refusal;                    /* the code with which every launch of it fails */
    int launch_bounds, registers, static_shared, dynamic_shared_most; /* 0 is the default */
    int (*code)(const uint64_t *words); /* gets its arguments, each rounded up to words, and returns its fault or 0 */
    int launches_kernels;
    int local; /* bytes for each thread */
    struct fake_module *module;
    const struct ptx_function *function; /* which the driver interprets */
    const struct program *program;       /* the same, decoded */
    int has_set_shared_most;             /* so that dynamic_shared_most counts even if it is 0 */
    int cluster, has_large_clusters;     /* the first in blocks, or 0 */
};

struct ipc_handle {
    char bytes[64];
};

struct array_shape;
struct driver_copy_2d;
struct memory_access;

struct dim3 {
    unsigned x, y, z;
};

struct location {
    int type, id;
};

enum { FAKE_DRIVER_VERSION = 99000 }; /* newer than any that cudacheck knows */
enum { HOST_TO_DEVICE = 1, DEVICE_TO_HOST = 2, DEVICE_TO_DEVICE = 3 };

int cudaDeviceEnablePeerAccess(int device, unsigned flags); /* it is on already */
int cudaDeviceReset(void);
int cudaDeviceSynchronize(void);
int cudaFree(void *pointer);
int cudaFuncSetAttribute(const void *kernel, int attribute, int value);
int cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version, uint64_t flags, int *status);
const char *cudaGetErrorString(int code);
int cudaGetLastError(void);
int cudaGraphInstantiate(void **executable, void *graph, uint64_t flags);
int cudaGraphLaunch(void *executable, void *stream);
int cudaLaunchKernel(const void *kernel, struct dim3 grid, struct dim3 block, void **args, size_t shared, void *stream);
int cudaMalloc(void **pointer, size_t size);
int cudaMemcpy(void *to, const void *from, size_t size, int kind);
int cudaMemset(void *pointer, int value, size_t size);
int cudaPeekAtLastError(void);
int cudaRuntimeGetVersion(int *version);
int cudaStreamBeginCapture(void *stream, int mode);
int cudaStreamCreate(void **stream);
int cudaStreamEndCapture(void *stream, void **graph);
int cudaStreamQuery(void *stream);
int cudaStreamSynchronize(void *stream);
#if FAKE_MAJOR == 12
int cudaMemPrefetchAsync(const void *pointer, size_t size, int device, void *stream);
#else
int cudaMemPrefetchAsync(const void *pointer, size_t size, struct location to, unsigned flags, void *stream);
#endif

/* These fail with the code that was last given to the first. */
void fake_runtime_will_return(int code);
int cudaCreateTextureObject(void *texture, const void *resource, const void *sampler, const void *view);
int cudaArrayGetInfo(void *format, void *extent, unsigned *flags, void *array);
int cudaMallocArray(void *array, const void *format, size_t width, size_t height, unsigned flags);
int cudaMemcpy2DToArray(void *array, size_t x, size_t y, const void *from, size_t pitch, size_t width, size_t height,
                        int kind);
int cudaMemcpy3D(const void *copy);

/* With this flag, cuGetProcAddress gives fake_scripted for any name. That returns the code that this thread last gave
 * to fake_will_return. For FAKE_MAKES_HANDLE it succeeds, and writes a new handle. */
enum { FAKE_SCRIPTED = 1 << 30, FAKE_MAKES_HANDLE = -1 };
int fake_scripted(void **result);
void fake_will_return(int code);

void fake_call_back(void (*function)(void));
void fake_set_node_type(void *node, int type);

/* From now on the record of progress is as FAKE_RING=how makes it. */
void fake_ring_becomes(const char *how);

/* How often the GPU was asked whether work has ended. */
int fake_queries(void);

int cuArray3DCreate_v2(void **array, const struct array_shape *shape);
int cuCoredumpGetAttributeGlobal(int attribute, void *value, size_t *size);
int cuCoredumpSetAttribute(int attribute, void *value, size_t *size);
int cuCoredumpSetAttributeGlobal(int attribute, void *value, size_t *size);
int cuCtxAttach(void **context, unsigned flags);
int cuCtxDetach(void *context);
int cuCtxEnablePeerAccess(void *context, unsigned flags);
int cuCtxFromGreenCtx(void **context, void *green);
int cuCtxGetDevice(int *device);
int cuCtxGetFlags(unsigned *flags);
int cuCtxSetCurrent(void *context);
int cuCtxSynchronize(void);
int cuCtxSynchronize_v2(void *context); /* it takes only null, for the current one */
int cuDeviceGet(int *device, int ordinal);
int cuDevicePrimaryCtxRelease_v2(int device);
int cuDevicePrimaryCtxReset_v2(int device);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuDevicePrimaryCtxSetFlags_v2(int device, unsigned flags);
int cuEventCreate(void **event, unsigned flags);
int cuEventQuery(void *event);
int cuEventRecord(void *event, void *stream);
int cuEventSynchronize(void *event);
int cuFuncGetAttribute(int *value, int attribute, const struct fake_kernel *kernel);
int cuFuncSetAttribute(struct fake_kernel *kernel, int attribute, int value);
int cuGetErrorString(int code, const char **text);
int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *status);
int cuGraphAddKernelNode_v2(void **node, void *graph, void *const *after, size_t count,
                            const struct kernel_node *params);
int cuGraphCreate(void **graph, unsigned flags);
int cuGraphExecDestroy(void *executable);
int cuGraphExecKernelNodeSetParams_v2(void *executable, void *node, const struct kernel_node *params);
int cuGraphExecUpdate_v2(void *executable, void *graph, struct graph_update_result *result);
int cuGraphGetNodes(void *graph, void **nodes, size_t *count);
int cuGraphInstantiateWithFlags(void **executable, void *graph, uint64_t flags);
int cuGraphKernelNodeGetParams_v2(const void *node, struct kernel_node *params);
int cuGraphKernelNodeSetParams_v2(void *node, const struct kernel_node *params);
int cuGraphLaunch(void *executable, void *stream);
int cuGreenCtxCreate(void **green, void *resources, int device, unsigned flags);
int cuGreenCtxDestroy(void *green);
int cuGreenCtxStreamCreate(void **stream, void *green, unsigned flags, int priority);
int cuInit(unsigned flags);
int cuIpcGetMemHandle(struct ipc_handle *handle, void *pointer);
int cuIpcCloseMemHandle(void *pointer);
int cuIpcOpenMemHandle_v2(void **pointer, struct ipc_handle handle, unsigned flags);
int cuLaunchKernel(const void *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                   unsigned block_y, unsigned block_z, unsigned shared, void *stream, void **args, void **extra);
int cuLaunchKernelEx(const struct launch_config *config, const void *kernel, void **args, void **extra);
int cuLaunchHostFunc(void *stream, void (*function)(void *), void *flag);
int cuLibraryGetKernel(const struct fake_kernel **kernel, void *library, const char *name);
int cuLibraryLoadData(void **library, const void *image, void *options, void *values, unsigned count, void *more,
                      void *more_values, unsigned more_count);
int cuLinkAddData_v2(void *state, int type, void *data, size_t size, const char *name, unsigned count, void *options,
                     void *values);
int cuLinkComplete(void *state, void **cubin, size_t *size);
int cuLinkCreate_v2(unsigned count, void *options, void *values, void **state);
int cuLinkDestroy(void *state);
int cuMemAddressReserve(void **pointer, size_t size, size_t alignment, void *wanted, uint64_t flags);
int cuMemAllocAsync(void **pointer, size_t size, void *stream);
int cuMemAllocManaged(void **pointer, size_t size, unsigned flags);
int cuMemAllocPitch_v2(void **pointer, size_t *pitch, size_t width, size_t height, unsigned element);
int cuMemAlloc_v2(void **pointer, size_t size);
int cuMemCreate(uint64_t *handle, size_t size, const void *properties, uint64_t flags);
int cuMemFreeAsync(void *pointer, void *stream);
int cuMemFreeHost(void *pointer);
int cuMemFree_v2(void *pointer);
int cuMemGetAddressRange_v2(void **start, size_t *size, const void *pointer);
int cuMemGetInfo_v2(size_t *available, size_t *total);
int cuMemHostAlloc(void **pointer, size_t size, unsigned flags);
int cuMemHostRegister_v2(void *memory, size_t size, unsigned flags);
int cuMemHostUnregister(void *pointer);
int cuMemMap(void *pointer, size_t size, size_t offset, uint64_t handle, uint64_t flags);
int cuMemSetAccess(void *pointer, size_t size, const struct memory_access *access, size_t count);
int cuMemUnmap(void *pointer, size_t size);
int cuMemcpy2D_v2(const struct driver_copy_2d *params);
int cuMemcpyBatchAsync_v2(void **to, void **from, size_t *sizes, size_t count, void *attributes, size_t *indices,
                          size_t attribute_count, void *stream);
int cuMemcpyDtoD_v2(void *to, const void *from, size_t size);
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size);
int cuMemcpyDtoDAsync_v2(void *to, const void *from, size_t size, void *stream);
int cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t size, void *stream);
int cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t size, void *stream);
int cuMemcpyHtoD_v2(void *to, const void *from, size_t size);
int cuMemsetD32_v2(void *pointer, unsigned value, size_t count);
int cuMemsetD8Async(void *pointer, unsigned char value, size_t size, void *stream); /* of null, it faults */
int cuMemsetD8_v2(void *pointer, unsigned char value, size_t size);
int cuModuleGetFunction(const struct fake_kernel **kernel, void *module, const char *name);
int cuModuleGetGlobal_v2(uint64_t *address, size_t *size, void *module, const char *name);
int cuModuleLoadData(void **module, const void *image);
int cuModuleUnload(void *module);
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const struct fake_kernel *kernel, int threads,
                                                size_t dynamic_shared);
int cuPointerGetAttributes(unsigned count, const int *attributes, void **values, const void *pointer);
int cuPointerSetAttribute(const void *value, int attribute, const void *pointer);
int cuStreamBeginCapture_v2(void *stream, int mode);
int cuStreamCreate(void **stream, unsigned flags);
int cuStreamCreateWithPriority(void **stream, unsigned flags, int priority);
int cuStreamDestroy_v2(void *stream);
int cuStreamEndCapture(void *stream, void **graph);
int cuStreamQuery(void *stream);
int cuStreamSynchronize(void *stream);
int cuStreamWaitEvent(void *stream, void *event, unsigned flags);

/* From the first call on, the GPU runs only these steps and one for each look at it, each on a stream that random()
 * chooses. */
void fake_gpu_step(int count);

/* For a kernel: where the byte at this address lies, or null if touching it faults. */
unsigned char *fake_byte_at(uintptr_t address);

/* How many modules with checks were loaded. */
int fake_modules_compiled(void);

/* Whether that GPU was given access to the mapping. */
int fake_can_access(int device, const void *pointer);

/* The flags with which a dump would be written now. */
int fake_dump_generation(void);

/* From now on no context is current or can be made so, as when the driver has shut down at exit. */
void fake_shut_down(void);

/* How often cuStreamWriteValue32 succeeded. With FAKE_REFUSES_MARKS set, it never does. */
int fake_marks_written(void);

/* Within the fake runtime: the kernel that nvcc registered for a host function, else the argument itself. */
const void *fake_kernel_for(const void *host_function);

/* Within the fake runtime: loads a fat binary unless `*library` is set, and finds a kernel or a variable in it. */
const void *fake_find_in(void **library, const void *binary, const char *symbol, int is_variable);
