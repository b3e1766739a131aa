// Mistakes with copies, frees, allocations, launches and captures.
#include <sys/wait.h>

#include <cstring>

#include "cases_causes.h"

static char host[1 << 23];
__device__ float weights[100];

static char *two_mappings() {
    CUmemAllocationProp wanted = {
        CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE}};
    CUmemAccessDesc access = {wanted.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUdeviceptr range;
    cuMemAddressReserve(&range, 4 * GRANULE, 0, 0, 0);
    for (int i = 0; i < 2; i++) {
        CUmemGenericAllocationHandle memory;
        cuMemCreate(&memory, GRANULE, &wanted, 0);
        cuMemMap(range + i * GRANULE, GRANULE, 0, memory, 0);
    }
    cuMemSetAccess(range, 2 * GRANULE, &access, 1);
    return (char *)range;
}

CASE(copies) {
    char *block = new_block(4000), *gone = new_block(100), *mapped = two_mappings(), *pinned, *pooled, *variable;
    cudaMallocHost(&pinned, 64);
    cudaMallocAsync(&pooled, 300, 0);
    cudaGetSymbolAddress((void **)&variable, weights);
    cudaFree(gone);
    // says wrong-direction: pass cudaMemcpyHostToDevice
    show(cudaMemcpy(block, host, 4000, cudaMemcpyDeviceToHost));
    // says wrong-direction: pass cudaMemcpyDeviceToHost
    show(cudaMemcpy2DAsync(host, 100, block, 100, 100, 4, cudaMemcpyHostToDevice));
    // says wrong-direction: copies to the device
    show(cudaMemcpyToSymbol(weights, host, 4, 0, cudaMemcpyDeviceToHost));
    // says wrong-direction: pass cudaMemcpyDeviceToHost
    show(cudaMemcpyFromSymbol(host, weights, 4, 0, cudaMemcpyDeviceToDevice));
    // says host-pointer: leave out the &
    show(cudaMemcpy(&block, host, 8, cudaMemcpyHostToDevice));
    // says host-pointer: a global variable
    show(cudaMemcpyPeer(host, 0, block, 0, 8));
    // says out-of-range: offset 2000 of the 4000-byte allocation*24 bytes too many
    show(cudaMemcpy(block + 2000, host, 2024, cudaMemcpyDefault));
    // says out-of-range: the 64-byte allocation*1 byte too many
    show(cudaMemcpy(pinned, block, 65, cudaMemcpyDeviceToHost));
    // says out-of-range: the 300-byte allocation*4 times that
    show(cudaMemsetAsync(pooled, 0, 1200));
    // says out-of-range: 4194304 mapped bytes
    show(cudaMemcpy(mapped, host, 3 * GRANULE, cudaMemcpyHostToDevice));
    // says out-of-range: offset 396 of the 400-byte variable weights: 4 bytes too many
    show(cudaMemcpyToSymbol(weights, host, 8, 396));
    // says out-of-range: the 400-byte allocation at
    show(cudaMemset(variable, 0, 404));
    // says out-of-range: 10 bytes past the end
    show(cudaMemset(block + 4010, 0, 4));
    // says out-of-range: which is -4
    show(cudaMemcpy(block, host, size_t(-4), cudaMemcpyHostToDevice));
    // says out-of-range: span 4100 bytes*100 bytes too many
    show(cudaMemset2D(block, 1000, 0, 100, 5));
    // says not-allocated: already freed, by cudaFree
    show(cudaMemcpy(host, gone, 4, cudaMemcpyDeviceToHost));
    // says null-pointer: dst is a null pointer
    show(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
    // says bad-pitch: the pitch of dst is only 16
    show(cudaMemcpy2D(block, 16, host, 64, 64, 4, cudaMemcpyHostToDevice));
    // says bad-value: kind is 17
    show(cudaMemcpy(block, host, 4, (cudaMemcpyKind)17));
    // says wrong-memory: no & and no quotes
    show(cudaMemcpyToSymbol("weights", host, 4));
    // says out-of-range: offset was meant as the kind
    show(cudaMemcpyFromSymbol(host, weights, 400, cudaMemcpyDeviceToHost));
    // says host-pointer: cudaGetSymbolAddress
    show(cudaMemset(weights, 0, 4));
    // says misaligned: not a multiple of 4
    show(cuMemsetD32((CUdeviceptr)block + 1, 0, 4));
}

CASE(copies_in_structs) {
    char *block = new_block(4000), *other = new_block(8000);
    cudaMemcpy3DParms box = {nullptr,
                             {},
                             {host, 100, 100, 10},
                             nullptr,
                             {0, 0, 1},
                             {block, 100, 100, 10},
                             {100, 10, 4},
                             cudaMemcpyHostToDevice};
    // says out-of-range: 4 layers of 10 rows*offset 1000*1000 bytes too many
    show(cudaMemcpy3D(&box));
    // says out-of-range: sets 5 layers*1000 bytes too many
    show(cudaMemset3D(box.dstPtr, 0, {100, 10, 5}));
    cudaMemcpy3DPeerParms peer = {nullptr, {}, {other, 100, 100, 10}, 0, nullptr, {}, box.dstPtr, 0, {100, 10, 6}};
    // says out-of-range: 2000 bytes too many
    show(cudaMemcpy3DPeer(&peer));
    box.dstPos.z = 0;
    box.kind = cudaMemcpyDeviceToHost;
    // says wrong-direction: dstPtr is on the device
    show(cudaMemcpy3DAsync(&box));

    CUDA_MEMCPY3D driver_box = {};
    driver_box.srcMemoryType = driver_box.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    driver_box.srcDevice = (CUdeviceptr)block, driver_box.dstDevice = (CUdeviceptr)other;
    driver_box.srcPitch = driver_box.dstPitch = driver_box.WidthInBytes = 100;
    driver_box.srcHeight = driver_box.dstHeight = driver_box.Height = 10, driver_box.Depth = 7;
    // says out-of-range: from the start of the 4000-byte*3000 bytes too many
    show(cuMemcpy3D(&driver_box));

    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphCreate(&graph, 0);
    // says out-of-range: 5 bytes too many
    show(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, block, host, 4005, cudaMemcpyHostToDevice));
    cudaMemsetParams set = {block, 0, 0, 4, 1002, 1};
    // says out-of-range: 8 bytes too many
    show(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &set));

    cudaArray_t array;
    cudaChannelFormatDesc bytes = cudaCreateChannelDesc<char>();
    cudaMallocArray(&array, &bytes, 100, 100);
    // says out-of-range: 6000 bytes too many
    show(cudaMemcpy2DFromArray(block, 100, array, 0, 0, 100, 100, cudaMemcpyDeviceToDevice));
    // says out-of-range: 200 bytes of a row*has only 100
    show(cudaMemcpy2DToArray(array, 0, 0, other, 200, 200, 10, cudaMemcpyDeviceToDevice));

#if CUDART_VERSION >= 13000
    puts("with batches");
    void *to[] = {other, block};
    const void *from[] = {block, other};
    size_t sizes[] = {4000, 4016}, first = 0;
    cudaMemcpyAttributes in_order = {cudaMemcpySrcAccessOrderStream};
    // says out-of-range: item 1 of the batch*16 bytes too many
    show(cudaMemcpyBatchAsync(to, from, sizes, 2, &in_order, &first, 1, new_stream()));
    cudaMemcpy3DBatchOp operation = {{cudaMemcpyOperandTypePointer, {{other}}},
                                     {cudaMemcpyOperandTypePointer, {{block}}},
                                     {100, 10, 5},
                                     cudaMemcpySrcAccessOrderStream};
    // says out-of-range: 1000 bytes too many
    show(cudaMemcpy3DBatchAsync(1, &operation, 0, new_stream()));
#endif
}

CASE(frees) {
    char *block = new_block(4000), *gone = new_block(100), *mapped = two_mappings(), *heap = (char *)malloc(64);
    char *pinned, *managed, *pooled, *pitched, *variable, *neighbour;
    size_t pitch;
    cudaMallocHost(&neighbour, 64);
    cudaMallocHost(&pinned, 64);
    cudaMallocManaged(&managed, 32);
    cudaMallocAsync(&pooled, 48, 0);
    cudaMallocPitch(&pitched, &pitch, 100, 3);
    cudaGetSymbolAddress((void **)&variable, weights);
    cudaFree(gone);
    // says double-free: already freed, by cudaFree
    show(cudaFree(gone));
    // says interior-pointer: 32 bytes into the 4000-byte allocation
    show(cudaFree(block + 32));
    // says interior-pointer: 512 bytes into the 1536-byte allocation
    show(cudaFree(pitched + pitch));
    // says not-allocated: on the heap
    show(cudaFree(heap));
    // says likely not-allocated: __device__ variable
    show(cudaFree(variable));
    // says wrong-free: call cudaFreeHost
    show(cudaFree(pinned));
    // says wrong-free: call cudaFree in
    show(cudaFreeHost(block));
    // says wrong-free: managed memory
    show(cudaFreeAsync(managed, 0));
    // says wrong-free: cuMemUnmap
    show(cudaFree(mapped));
    cudaFreeHost(pinned);
    // says double-free: by cudaFreeHost
    show(cudaFreeHost(pinned));
    cudaFreeAsync(pooled, 0);
    cudaDeviceSynchronize();
    // says double-free: by cudaFreeAsync
    show(cudaFreeAsync(pooled, 0));
    cudaHostRegister(heap, 64, 0);
    // says wrong-free: cudaHostUnregister
    show(cudaFreeHost(heap));
    cudaHostUnregister(heap);
    // says double-free: by cudaHostUnregister
    show(cudaHostUnregister(heap));
    cudaDeviceReset();
    // says double-free: by cudaDeviceReset
    show(cudaFree(block));
}

CASE(shares) {
    cudaIpcMemHandle_t handle;
    char path[512] = "";
    cudaIpcGetMemHandle(&handle, new_block(GRANULE));
    if (readlink("/proc/self/exe", path, sizeof path - 32) < 0) return;
    FILE *child = popen(strcat(path, " opens"), "w");
    fwrite(&handle, sizeof handle, 1, child);
    pclose(child);
}

CASE(opens) {
    cudaIpcMemHandle_t handle;
    void *shared;
    if (fread(&handle, sizeof handle, 1, stdin) != 1) return;
    cudaIpcOpenMemHandle(&shared, handle, cudaIpcMemLazyEnablePeerAccess);
    // says out-of-range: the 2097152-byte allocation opened at
    show(cudaMemset(shared, 0, GRANULE + 1));
    // says wrong-free: cudaIpcCloseMemHandle
    show(cudaFreeHost(shared));
    cudaIpcCloseMemHandle(shared);
    // says double-free: by cudaIpcCloseMemHandle
    show(cudaIpcCloseMemHandle(shared));
}

CASE(allocations) {
    float *result = nullptr;
    size_t available, total;
    cudaMemGetInfo(&available, &total);
    // says null-pointer: an & is missing
    show(cudaMalloc((void **)result, 4));
    // says null-pointer: pStream is a null pointer
    show(cudaStreamCreate(nullptr));
    // says out-of-memory: 1099511627776 bytes*whole GPU
    show(cudaMallocAsync(&result, size_t(1) << 40, 0));
    // says out-of-memory: which is -4
    show(cudaMallocHost(&result, size_t(-4)));
    two_mappings();
    for (int i = 0; i < 3; i++) new_block(total / 4);
    // says out-of-memory: in 6 allocations, the most from new_block
    show(cudaMalloc(&result, total / 2));
}

__global__ void __launch_bounds__(128) bounded() {}

__global__ void tiled(float *out) {
    __shared__ float tile[8192];
    tile[threadIdx.x] = 1;
    __syncthreads();
    *out = tile[5];
}

__global__ void reverse(volatile float *values) {
    float held[100];
#pragma unroll
    for (int i = 0; i < 100; i++) held[i] = values[i];
#pragma unroll
    for (int i = 0; i < 100; i++) values[i] = held[99 - i];
}

template <class Work>
__global__ void each(Work work) {
    work();
}

CASE(launches) {
    void *args[] = {&data};
    // says block-too-large: 1280 threads*1024
    harmless<<<1, 1280>>>(data);
    // says block-too-large: z is 128 threads*64
    harmless<<<1, dim3(1, 1, 128)>>>(data);
    // says block-too-large: 256 threads*compiled for at most 128
    bounded<<<1, 256>>>();
    // says too-many-registers: 1024 threads*65536
    reverse<<<1, 1024>>>(data);
    // says shared-memory: 100000 dynamic
    reverse<<<1, 1024, 100000>>>(data);
    // says block-too-large: 1025 threads
    each<<<1, 1025>>>([] __device__() {});
    // says empty-grid: the grid is 0
    harmless<<<1000 / 1024, 1024>>>(data);
    // says grid-too-large: 70000*65535
    harmless<<<dim3(1, 70000), 1>>>(data);
    // says grid-too-large: 100000 blocks
    show(cudaLaunchCooperativeKernel((void *)harmless, 100000, 1024, args));
    // says shared-memory: 52768 bytes*49152*cudaFuncSetAttribute
    tiled<<<1, 32, 20000>>>(data);
    // says shared-memory: this GPU has at most
    show(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, 300000));
    cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, 20000);
    cudaLaunchConfig_t config = {1, 32, 20004};
    // says shared-memory: limit is 52768
    show(cudaLaunchKernelEx(&config, tiled, data));
    // says null-pointer: the array of arguments is null
    show(cudaLaunchKernel((void *)tiled, 1, 1024, nullptr, 20000));

    config = {1, 2000};
    // says block-too-large: 2000 threads
    show(cudaLaunchKernelEx(&config, tiled, data));

    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphCreate(&graph, 0);
    cudaKernelNodeParams params = {(void *)bounded, 1, 512};
    // says block-too-large: compiled for at most 128
    show(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &params));
    params.gridDim = 0;
    // says empty-grid: the grid is 0
    show(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &params));
}

CASE(states) {
    cudaStream_t stream, side;
    cudaEvent_t event;
    cudaGraph_t graph;
    cudaStreamCreate(&stream);
    cudaStreamCreate(&side);
    cudaEventCreate(&event);
    auto begin = [&] { cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal); };
    begin();
    // says capture-broken: waiting for the GPU
    show(cudaStreamSynchronize(stream));
    show(cudaStreamEndCapture(stream, &graph));
    begin();
    // says capture-broken: another thread began*ThreadLocal
    std::thread([] { show(cudaFree(data)); }).join();
    show(cudaStreamEndCapture(stream, &graph));
    begin();
    // says capture-broken: the default stream
    harmless<<<1, 1>>>(data);
    show(cudaStreamEndCapture(stream, &graph));
    begin();
    cudaEventRecord(event, stream);
    cudaStreamWaitEvent(side, event);
    harmless<<<1, 1, 0, side>>>(data);
    // says capture-broken: not joined back
    show(cudaStreamEndCapture(stream, &graph));
    begin();
    // says capture-broken: this thread may not end
    std::thread([&] { show(cudaStreamEndCapture(stream, &graph)); }).join();
    begin();
    cudaEventRecord(event, stream);
    cudaStreamWaitEvent(side, event);
    // says capture-broken: this stream only joined
    show(cudaStreamEndCapture(side, &graph));
    show(cudaStreamEndCapture(stream, &graph));
    begin();
    cudaEventRecord(event, stream);
    // says capture-broken: cannot be waited for or timed
    show(cudaEventQuery(event));
    show(cudaStreamEndCapture(stream, &graph));
    cudaEventRecord(event, side);
    begin();
    // says capture-broken: the event was recorded outside
    show(cudaStreamWaitEvent(stream, event));
    show(cudaStreamEndCapture(stream, &graph));
    // says bad-handle: default stream cannot be captured
    show(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal));
    // says no-such-gpu: there is no GPU 99
    show(cudaSetDevice(99));
    fflush(stdout);
    if (fork() == 0) {
        // says forked: with cudaMalloc at main
        cudaMemset(data, 0, 4);
        _exit(0);
    }
    wait(nullptr);
}
