/* Calls that fail, each for a reason of its own. A comment "// says CAUSE: GLOB" is about the finding from the next
 * line: its cause, or "none", and a part of its message and hint. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/copy_abi.h"
#include "api/memory_abi.h"
#include "kernels.h"

static char host[8192];

static char *new_block(size_t size) {
    void *block = NULL;
    cudaMalloc(&block, size);  // here: new_block
    return block;
}

static char *new_pinned(size_t size) {
    void *block = NULL;
    DRIVER(cuMemHostAlloc)(&block, size, 0);
    return block;
}

static char *two_mappings(void) {
    char *range;
    DRIVER(cuMemAddressReserve)((void **)&range, 8192, 0, NULL, 0);
    for (int i = 0; i < 2; i++) {
        DRIVER(cuMemMap)(range + 1024 * i, 1024, 0, 0, 0);
        DRIVER(cuMemSetAccess)
        (range + 1024 * i, 1024, &(struct memory_access){LOCATION_DEVICE, 0, ACCESS_READ_WRITE}, 1);
    }
    return range;
}

SCENARIO(copy_causes) {
    char *block = new_block(4000), *gone = new_block(100), *pinned = new_pinned(64), *mapped = two_mappings();
    cudaFree(gone);
    // says wrong-direction: kind is cudaMemcpyDeviceToHost*pass cudaMemcpyHostToDevice*swap dst and src
    cudaMemcpy(block, host, 4000, DEVICE_TO_HOST);
    // says wrong-direction: pass cudaMemcpyDeviceToHost*pass device memory as dst
    cudaMemcpy(host, block, 4000, DEVICE_TO_DEVICE);
    // says wrong-direction: dstDevice is host memory*cuMemcpyDtoH
    DRIVER(cuMemcpyHtoD_v2)(host, block, 8);
    // says host-pointer: dst is host memory (a global variable)*cudaMalloc
    cudaMemcpy(host, host + 8, 8, HOST_TO_DEVICE);
    // says host-pointer: (on the stack)*leave out the &
    cudaMemcpy(&block, host, 8, HOST_TO_DEVICE);
    // says host-pointer: use memset; if it is a __device__
    cudaMemset(host, 0, 8);
    // says out-of-range: copies 2024 bytes to offset 2000 of the 4000-byte allocation made at new_block*: 24 bytes too
    cudaMemcpy(block + 2000, host, 2024, HOST_TO_DEVICE);
    // says out-of-range: 4001 bytes from the start of the 4000-byte*: 1 byte too many
    cudaMemcpy(host, block, 4001, DEVICE_TO_HOST);
    // says out-of-range: 65 bytes to the start of the 64-byte allocation
    cudaMemcpy(pinned, block, 65, DEVICE_TO_HOST);
    // says out-of-range: sets 16000 bytes*12000 bytes too many*4 times that
    DRIVER(cuMemsetD32_v2)(block, 0, 4000);
    // says out-of-range: 8 bytes before the start of the nearest, the 4000-byte
    cudaMemcpy(block - 8, host, 16, HOST_TO_DEVICE);
    // says out-of-range: 10 bytes past the end of the nearest, the 4000-byte
    cudaMemset(block + 4010, 0, 4);
    // says out-of-range: the 2048 mapped bytes*: 952 bytes too many
    cudaMemset(mapped, 0, 3000);
    // says out-of-range: count is 18446744073709551612, which is -4
    cudaMemcpy(block, host, (size_t)-4, HOST_TO_DEVICE);
    // says out-of-range: 4294967292 is -4 as an int
    cudaMemset(block, 0, (unsigned)-4);
    // says not-allocated: src is 4 bytes into an allocation that was already freed, by cudaFree at copy_causes
    cudaMemcpy(host, gone + 4, 8, DEVICE_TO_HOST);
    // says not-allocated: lies in no live allocation
    cudaMemset(block + (1UL << 60), 0, 4);
    // says null-pointer: src is a null pointer
    cudaMemcpy(block, NULL, 8, HOST_TO_DEVICE);
    // says host-pointer: leave out the &
    cudaMemcpy(block, &block, 8, DEVICE_TO_DEVICE);
    // says bad-value: kind is 17, which is no cudaMemcpyKind
    cudaMemcpy(block, host, 8, 17);

    struct driver_copy_2d rows = {{.type = MEMORY_HOST, .host = (uintptr_t)host, .pitch = 100},
                                  {.y = 1, .type = MEMORY_DEVICE, .device = (uintptr_t)block, .pitch = 1000},
                                  100,
                                  4};
    // says out-of-range: 4 rows of 100 bytes with a pitch of 1000, which span 3100 bytes, to offset 1000*is 3 of these
    DRIVER(cuMemcpy2D_v2)(&rows);
    rows.dst.pitch = 25;
    // says bad-pitch: each row is 100 bytes wide, but the pitch of dstDevice is only 25
    DRIVER(cuMemcpy2D_v2)(&rows);
    // says null-pointer: pCopy is a null pointer
    DRIVER(cuMemcpy2D_v2)(NULL);

    void *to[] = {mapped, block}, *from[] = {host, pinned};
    // says out-of-range: item 1 of the batch copies 100 bytes from the start of the 64-byte
    DRIVER(cuMemcpyBatchAsync_v2)(to, from, (size_t[]){2048, 100}, 2, host, NULL, 1, NULL);
    // says none: failed
    DRIVER(cuMemcpyBatchAsync_v2)(to, from, (size_t[]){2048, 64}, 2, NULL, NULL, 1, NULL);
}

SCENARIO(free_causes) {
    char *block = new_block(4000), *gone = new_block(100), *pinned = new_pinned(64), *mapped = two_mappings();
    char *heap = malloc(64);
    void *managed, *pooled, *pitched, *shared;
    size_t pitch;
    DRIVER(cuMemAllocManaged)(&managed, 32, 1);
    DRIVER(cuMemAllocAsync)(&pooled, 48, NULL);
    DRIVER(cuMemAllocPitch_v2)(&pitched, &pitch, 100, 3, 4);
    for (int i = 0; i < 2; i++) DRIVER(cuIpcOpenMemHandle_v2)(&shared, (struct ipc_handle){0}, 1);
    DRIVER(cuIpcCloseMemHandle)(shared);
    cudaFree(gone);

    // says double-free: already freed, by cudaFree at free_causes
    cudaFree(gone);
    // says not-allocated: 8 bytes into an allocation that was already freed
    cudaFree(gone + 8);
    // says interior-pointer: 32 bytes into the 4000-byte allocation
    cudaFree(block + 32);
    // says interior-pointer: 512 bytes into the 1536-byte allocation
    cudaFree((char *)pitched + pitch);
    // says not-allocated: host memory (on the heap)*free or delete
    cudaFree(heap);
    // says not-allocated: leave out the &
    cudaFree(&block);
    // says not-allocated: lies in no live allocation
    cudaFree(block + 4000);
    // says wrong-free: pinned host memory*call cudaFreeHost
    cudaFree(pinned);
    // says wrong-free: device memory*call cuMemFree (or cudaFree)
    DRIVER(cuMemFreeHost)(block);
    // says wrong-free: managed memory
    DRIVER(cuMemFreeAsync)(managed, NULL);
    // says wrong-free: stream-ordered memory
    DRIVER(cuMemFreeHost)(pooled);
    // says wrong-free: allocation mapped at two_mappings*cuMemUnmap
    cudaFree(mapped);
    // says wrong-free: 4096-byte allocation opened at*cudaIpcCloseMemHandle
    cudaFree(shared);
    DRIVER(cuIpcCloseMemHandle)(shared);
    // says double-free: by cuIpcCloseMemHandle
    DRIVER(cuIpcCloseMemHandle)(shared);

    DRIVER(cuMemHostRegister_v2)(heap, 64, 0);
    // says wrong-free: cudaHostUnregister
    cudaFree(heap);
    DRIVER(cuMemHostUnregister)(heap);
    // says double-free: by cuMemHostUnregister
    DRIVER(cuMemHostUnregister)(heap);
    // says not-allocated: host memory
    cudaFree(heap);
    DRIVER(cuMemFreeHost)(pinned);
    // says double-free: by cuMemFreeHost
    DRIVER(cuMemFreeHost)(pinned);
    DRIVER(cuMemUnmap)(mapped, 2048);
    // says not-allocated: by cuMemUnmap
    cudaMemset(mapped + 1024, 0, 1);

    cudaDeviceReset();
    // says double-free: by cudaDeviceReset*before it
    cudaFree(block);
    // says interior-pointer: the 48-byte allocation
    cudaFree((char *)pooled + 1);
    free(heap);
}

SCENARIO(allocation_causes) {
    void *block = NULL;
    // says null-pointer: write cudaMalloc(&pointer
    cudaMalloc(block, 8);
    // says null-pointer: devPtr is a null pointer
    cudaMalloc(NULL, 1UL << 40);
    // says null-pointer: phEvent is a null pointer
    DRIVER(cuEventCreate)(NULL, 0);
    // says out-of-memory: 1099511627776 bytes (1.0 TiB), and GPU 0 has 1048576 bytes (1.0 MiB) free*whole GPU
    cudaMalloc(&block, 1UL << 40);
    // says out-of-memory: which is -8
    cudaMalloc(&block, (size_t)-8);
    new_pinned(100);
    // says out-of-memory: cannot pin that much; this process has pinned 100 bytes in 1 allocation
    DRIVER(cuMemHostAlloc)(&block, 1UL << 30, 0);
    DRIVER(cuMemCreate)(&(uint64_t){0}, 500000, NULL, 0);
    // says out-of-memory: holds only 0 bytes*nvidia-smi
    cudaMalloc(&block, 900000);
}

SCENARIO(fills_the_gpu) {
    void *block;
    cudaFree(new_block(1000));
    new_block(300000);
    for (int i = 0; i < 10; i++) cudaMalloc(&block, 50000);  // here: holds_most
    cudaMalloc(&block, 400000);
}

/* Its lower half is too large a size, wherever the system puts it. */
static char *high_address(void) {
    char *range = mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return (uint32_t)(uintptr_t)range > 1 << 19 ? range : range + (1 << 19);
}

#define TRY(kernel, grid, block, shared) cudaLaunchKernel(&(kernel), grid, block, NULL, shared, NULL)
#define REFUSED_WITH(code) ((struct fake_kernel){"refused", .refusal = (code)})
#define XYZ(x, y, z) ((struct dim3){x, y, z})
#define X(x) XYZ(x, 1, 1)

SCENARIO(launch_causes) {
    static const struct fake_kernel bounded = {"bounded", .launch_bounds = 128}, hungry = {"hungry", .registers = 128};
    static const struct fake_kernel foreign = {"foreign", .refusal = 209}, odd = {"odd", .refusal = 1};
    static struct fake_kernel tiled = {"tiled", .static_shared = 32768};
    // says block-too-large: has 1280 threads, but this GPU allows at most 1024*<<<10, 256>>>
    TRY(harmless, X(2), X(1280), 0);
    // says block-too-large: 2048 threads, as (32, 32, 2)*dim3(8, 8, 4)
    TRY(harmless, X(1), XYZ(32, 32, 2), 0);
    // says block-too-large: z is 128 threads, but this GPU allows at most 64
    TRY(harmless, X(1), XYZ(1, 1, 128), 0);
    // says block-too-large: 256 threads, but the kernel was compiled for at most 128*__launch_bounds__
    TRY(bounded, X(1), X(256), 0);
    // says too-many-registers: 128 registers*640 threads needs 81920, but this GPU has 65536*at most 512
    TRY(hungry, X(1), X(640), 0);
    // says shared-memory: 100000 dynamic
    TRY(hungry, X(1), X(640), 100000);
    // says block-too-large: -1 as an int
    TRY(harmless, X(1), X(-1), 0);
    // says shared-memory: a stream goes fourth
    TRY(harmless, X(1), X(32), (size_t)high_address());
    // says empty-grid: the grid is (4, 0, 1)
    TRY(harmless, XYZ(4, 0, 1), X(32), 0);
    // says empty-grid: the block is 0
    TRY(harmless, X(1), X(0), 0);
    // says grid-too-large: y is 70000 blocks, but this GPU allows at most 65535
    TRY(harmless, XYZ(1, 70000, 1), X(32), 0);
    // says grid-too-large: -1 as an int
    TRY(harmless, X(-1), X(32), 0);
    // says shared-memory: 52768 bytes*(32768 static and 20000 dynamic)*49152*MaxDynamicSharedMemorySize, 20000)
    TRY(tiled, X(1), X(32), 20000);
    // says shared-memory: this GPU has at most 232448*at most 199680 dynamic*more than 16384 also takes
    TRY(tiled, X(1), X(32), 300000);
    // says shared-memory: this GPU has at most 232448*at most 199680 dynamic
    DRIVER(cuFuncSetAttribute)(&tiled, KERNEL_DYNAMIC_SHARED_MAX, 200000);
    DRIVER(cuFuncSetAttribute)(&tiled, KERNEL_DYNAMIC_SHARED_MAX, 60000);
    // says shared-memory: the kernel's limit is 92768
    TRY(tiled, X(1), X(32), 60001);
    // says no-kernel-image: sm_90*-gencode arch=compute_90,code=sm_90
    TRY(foreign, X(1), X(32), 0);
    // says none: cudaErrorInvalidDeviceFunction
    TRY(REFUSED_WITH(98), X(1), X(32), 0);
    // says no-driver: supports CUDA up to 99.0, but the kernel's PTX comes from a newer toolkit*-arch=native
    TRY(REFUSED_WITH(222), X(1), X(32), 0);
    // says none: cudaErrorCallRequiresNewerDriver
    TRY(REFUSED_WITH(36), X(1), X(32), 0);
    setenv("FAKE_VERSION", "11040", 1);
    // says no-driver: supports CUDA up to 11.4, but this call of CUDA 1?.0 needs a newer one
    TRY(REFUSED_WITH(36), X(1), X(32), 0);
    unsetenv("FAKE_VERSION");
    // says no-driver: libcuda.so.1, for CUDA 99.0, does not go with the driver in the kernel
    TRY(REFUSED_WITH(803), X(1), X(32), 0);
    // says none: cudaErrorInsufficientDriver
    TRY(REFUSED_WITH(35), X(1), X(32), 0);
    // says none: failed
    TRY(odd, XYZ(1, 65535, 1), X(1024), 49152);
}

static void *query_in_capture(void *stream) {
    // says capture-broken: capture that another thread began at state_causes*ThreadLocal
    cudaStreamQuery(stream);
    return NULL;
}

static void *capture_alone(void *stream) {
    cudaStreamBeginCapture(stream, CAPTURE_MODE_THREAD_LOCAL);
    return NULL;
}

SCENARIO(state_causes) {
    void *first = new_stream(), *second = new_stream(), *event = new_event(), *graph, *context;
    pthread_t thread;
    cudaStreamBeginCapture(first, 0);
    // says capture-broken: waiting for the GPU*capture that this thread began at state_causes
    cudaStreamSynchronize(first);
    pthread_create(&thread, NULL, query_in_capture, second);
    pthread_join(thread, NULL);
    cudaStreamBeginCapture(second, 0);
    // says capture-broken: one of 2 graph captures
    cudaDeviceSynchronize();
    // says capture-broken: capture that this thread began
    cudaStreamSynchronize(first);
    cudaStreamEndCapture(second, &graph);
    pthread_create(&thread, NULL, capture_alone, second);
    pthread_join(thread, NULL);
    // says capture-broken: during the graph capture that this thread began at state_causes
    cudaStreamQuery(new_stream());
    cudaStreamEndCapture(first, &graph);
    cudaStreamEndCapture(second, &graph);

    // says bad-handle: hEvent is null
    DRIVER(cuEventRecord)(NULL, first);
    // says no-such-gpu: there is no GPU 2: this process sees GPUs 0 to 1
    DRIVER(cuDeviceGet)(&(int){0}, 2);
    DRIVER(cuDevicePrimaryCtxRetain)(&context, 1);
    // says wrong-device: the stream belongs to GPU 0, but the current device is GPU 1*cudaSetDevice(0)
    LAUNCH(harmless, first);
    // says wrong-device: the event belongs to GPU 0, but the stream to GPU 1
    DRIVER(cuEventRecord)(event, NULL);

    if (fork() == 0) {
        // says forked: process * had started it before it forked this one, with cudaStreamCreate at new_stream
        cudaMalloc(&graph, 8);
        _exit(0);
    }
    wait(NULL);
}

static void *fail_with_a_cancel_pending(void *block) {
    pthread_cancel(pthread_self());
    int code = cudaMemcpy(block, host, 4001, HOST_TO_DEVICE);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    return (void *)(intptr_t)code;
}

SCENARIO(fails_on_a_small_stack) {
    pthread_attr_t attributes;
    pthread_t thread;
    void *code;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 16384);
    pthread_create(&thread, &attributes, fail_with_a_cancel_pending, new_block(4000));
    pthread_join(thread, &code);
    SEE((intptr_t)code);
}
