/* The fake runtime, of major FAKE_MAJOR. Like the real one, it loads the driver itself and gets every function
 * through cuGetProcAddress. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>

#include "fake_cuda.h"

#define FUNCTIONS(X)                                            \
    X(cuCtxGetDevice, cuCtxGetDevice)                           \
    X(cuCtxSynchronize, cuCtxSynchronize_v2)                    \
    X(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset_v2)      \
    X(cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain)       \
    X(cuEventCreate, cuEventCreate)                             \
    X(cuEventRecord, cuEventRecord)                             \
    X(cuEventSynchronize, cuEventSynchronize)                   \
    X(cuGetErrorString, cuGetErrorString)                       \
    X(cuGetProcAddress, cuGetProcAddress_v2)                    \
    X(cuGraphInstantiateWithFlags, cuGraphInstantiateWithFlags) \
    X(cuGraphLaunch, cuGraphLaunch)                             \
    X(cuInit, cuInit)                                           \
    X(cuLaunchKernel, cuLaunchKernel)                           \
    X(cuLibraryGetKernel, cuLibraryGetKernel)                   \
    X(cuLibraryLoadData, cuLibraryLoadData)                     \
    X(cuMemAlloc, cuMemAlloc_v2)                                \
    X(cuMemAllocAsync, cuMemAllocAsync)                         \
    X(cuMemAllocManaged, cuMemAllocManaged)                     \
    X(cuMemFree, cuMemFree_v2)                                  \
    X(cuMemFreeAsync, cuMemFreeAsync)                           \
    X(cuMemFreeHost, cuMemFreeHost)                             \
    X(cuMemHostAlloc, cuMemHostAlloc)                           \
    X(cuMemcpyDtoD, cuMemcpyDtoD_v2)                            \
    X(cuMemcpyDtoDAsync, cuMemcpyDtoDAsync_v2)                  \
    X(cuMemcpyDtoH, cuMemcpyDtoH_v2)                            \
    X(cuMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2)                  \
    X(cuMemcpyHtoD, cuMemcpyHtoD_v2)                            \
    X(cuMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2)                  \
    X(cuMemsetD8, cuMemsetD8_v2)                                \
    X(cuMemsetD8Async, cuMemsetD8Async)                         \
    X(cuModuleGetGlobal, cuModuleGetGlobal_v2)                  \
    X(cuStreamBeginCapture, cuStreamBeginCapture_v2)            \
    X(cuStreamCreate, cuStreamCreate)                           \
    X(cuStreamEndCapture, cuStreamEndCapture)                   \
    X(cuStreamQuery, cuStreamQuery)                             \
    X(cuStreamSynchronize, cuStreamSynchronize)                 \
    X(cuStreamWaitEvent, cuStreamWaitEvent)

static struct {
#define X(name, symbol) typeof(symbol) *name;  // NOLINT(bugprone-macro-parentheses)
    FUNCTIONS(X)
#undef X
} driver;

static _Thread_local int last_error;

static void load_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    typeof(cuGetProcAddress_v2) *get = library ? dlsym(library, "cuGetProcAddress_v2") : NULL;
    if (!get) return;
#define X(name, symbol) get(#name, (void **)&driver.name, FAKE_MAJOR * 1000, 0, NULL);
    FUNCTIONS(X)
#undef X
    driver.cuInit(0);
}

static int prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_driver);
    if (!driver.cuInit) return 35;
    int device;
    void *context;
    return driver.cuCtxGetDevice(&device) ? driver.cuDevicePrimaryCtxRetain(&context, 0) : 0;
}

static int keep(int code) {
    if (code && code != 600) last_error = code;
    return code;
}

#define CALL(name, ...) keep(prepare() ?: driver.name(__VA_ARGS__))

const void *fake_find_in(void **library, const void *binary, const char *symbol, int is_variable) {
    const struct fake_kernel *kernel = NULL;
    uint64_t address = 0;
    if (prepare() || (!*library && driver.cuLibraryLoadData(library, binary, NULL, NULL, 0, NULL, NULL, 0)))
        return NULL;
    if (is_variable) driver.cuModuleGetGlobal(&address, NULL, *library, symbol);
    if (!is_variable) driver.cuLibraryGetKernel(&kernel, *library, symbol);
    return is_variable ? (const void *)address : kernel;
}

int cudaGetLastError(void) {
    int code = last_error;
    last_error = 0;
    return code;
}

/* The others open with room for a jump. This one stands for a function whose prologue cannot be moved. */
__attribute__((patchable_function_entry(0))) int cudaPeekAtLastError(void) {
#ifdef __aarch64__
    __asm__ volatile("cbnz xzr, cudaPeekAtLastError"); /* looks like a loop around the prologue */
#endif
    return last_error;
}

const char *cudaGetErrorString(int code) {
    const char *text = "no driver";
    if (driver.cuGetErrorString) driver.cuGetErrorString(code, &text);
    return text;
}

int cudaMalloc(void **pointer, size_t size) { return pointer ? CALL(cuMemAlloc, pointer, size) : keep(1); }
int cudaFree(void *pointer) { return pointer ? CALL(cuMemFree, pointer) : keep(prepare()); }
int cudaMemset(void *pointer, int value, size_t size) { return CALL(cuMemsetD8, pointer, value, size); }
int cudaDeviceSynchronize(void) { return CALL(cuCtxSynchronize, NULL); }
int cudaDeviceEnablePeerAccess(int device, unsigned flags) { return keep(704); }
int cudaEGLStreamConsumerAcquireFrame(void *from, void **frame, void **stream, unsigned timeout) { return keep(702); }
int cudaDeviceReset(void) { return CALL(cuDevicePrimaryCtxReset, 0); }
int cudaStreamCreate(void **stream) { return CALL(cuStreamCreate, stream, 0); }
int cudaStreamQuery(void *stream) { return CALL(cuStreamQuery, stream); }
int cudaStreamSynchronize(void *stream) { return CALL(cuStreamSynchronize, stream); }
int cudaStreamBeginCapture(void *stream, int mode) { return CALL(cuStreamBeginCapture, stream, mode); }
int cudaStreamEndCapture(void *stream, void **graph) { return CALL(cuStreamEndCapture, stream, graph); }
int cudaGraphLaunch(void *executable, void *stream) { return CALL(cuGraphLaunch, executable, stream); }
int cudaStreamCreateWithFlags(void **stream, unsigned flags) { return CALL(cuStreamCreate, stream, flags); }
int cudaStreamWaitEvent(void *stream, void *event, unsigned flags) {
    return CALL(cuStreamWaitEvent, stream, event, flags);
}
int cudaEventCreate(void **event) { return CALL(cuEventCreate, event, 0); }
int cudaEventRecord(void *event, void *stream) { return CALL(cuEventRecord, event, stream); }
int cudaEventSynchronize(void *event) { return CALL(cuEventSynchronize, event); }
int cudaHostAlloc(void **pointer, size_t size, unsigned flags) { return CALL(cuMemHostAlloc, pointer, size, flags); }
int cudaMallocManaged(void **pointer, size_t size, unsigned flags) {
    return CALL(cuMemAllocManaged, pointer, size, flags);
}
int cudaFreeHost(void *pointer) { return CALL(cuMemFreeHost, pointer); }
int cudaMallocAsync(void **pointer, size_t size, void *stream) { return CALL(cuMemAllocAsync, pointer, size, stream); }
int cudaFreeAsync(void *pointer, void *stream) { return CALL(cuMemFreeAsync, pointer, stream); }

int cudaMemsetAsync(void *pointer, int value, size_t size, void *stream) {
    return CALL(cuMemsetD8Async, pointer, value, size, stream);
}

int cudaMemcpyAsync(void *to, const void *from, size_t size, int kind, void *stream) {
    if (kind == HOST_TO_DEVICE) return CALL(cuMemcpyHtoDAsync, to, from, size, stream);
    if (kind == DEVICE_TO_HOST) return CALL(cuMemcpyDtoHAsync, to, from, size, stream);
    return kind == DEVICE_TO_DEVICE ? CALL(cuMemcpyDtoDAsync, to, from, size, stream) : keep(21);
}

int cudaGraphInstantiate(void **executable, void *graph, uint64_t flags) {
    return CALL(cuGraphInstantiateWithFlags, executable, graph, flags);
}

int cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version, uint64_t flags, int *status) {
    return CALL(cuGetProcAddress, name, function, (int)version, flags, status);
}

int cudaFuncSetAttribute(const void *kernel, int attribute, int value) {
    typeof(cuFuncSetAttribute) *set = NULL;
    return CALL(cuGetProcAddress, "cuFuncSetAttribute", (void **)&set, FAKE_MAJOR * 1000, 0, NULL)
               ?: keep(set((struct fake_kernel *)fake_kernel_for(kernel), attribute, value));
}

int cudaMemcpy(void *to, const void *from, size_t size, int kind) {
    if (kind == HOST_TO_DEVICE) return CALL(cuMemcpyHtoD, to, from, size);
    if (kind == DEVICE_TO_HOST) return CALL(cuMemcpyDtoH, to, from, size);
    return kind == DEVICE_TO_DEVICE ? CALL(cuMemcpyDtoD, to, from, size) : keep(21);
}

int cudaLaunchKernel(const void *kernel, struct dim3 grid, struct dim3 block, void **args, size_t shared,
                     void *stream) {
    bool is_refused = !grid.x || !block.x || block.x * block.y * block.z > 1024 || block.z > 64 || grid.y > 65535;
    if (FAKE_MAJOR == 12 && is_refused) return keep(prepare() ?: 9);
    kernel = fake_kernel_for(kernel);
    return CALL(cuLaunchKernel, kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, stream, args, NULL);
}

static int next_code;

void fake_runtime_will_return(int code) { next_code = code; }
int cudaCreateTextureObject(void *texture, const void *resource, const void *sampler, const void *view) {
    return keep(prepare() ?: next_code);
}
int cudaArrayGetInfo(void *format, void *extent, unsigned *flags, void *array) { return keep(prepare() ?: next_code); }
int cudaMallocArray(void *array, const void *format, size_t width, size_t height, unsigned flags) {
    return keep(prepare() ?: next_code);
}
int cudaMemcpy2DToArray(void *array, size_t x, size_t y, const void *from, size_t pitch, size_t width, size_t height,
                        int kind) {
    return keep(prepare() ?: next_code);
}
int cudaMemcpy3D(const void *copy) { return keep(prepare() ?: next_code); }

/* No memory is managed, so both fail. Their parameters differ as the real ones do. */
#if FAKE_MAJOR == 12
int cudaMemPrefetchAsync(const void *pointer, size_t size, int device, void *stream) { return keep(1); }
#else
int cudaMemPrefetchAsync(const void *pointer, size_t size, struct location to, unsigned flags, void *stream) {
    return keep(1);
}
#endif

int cudaRuntimeGetVersion(int *version) {
    *version = FAKE_MAJOR * 1000;
    return 0;
}
