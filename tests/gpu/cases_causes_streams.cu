// Mistakes with events, streams, contexts, limits and handles.
#include "cases_causes.h"

#if CUDART_VERSION >= 13000

CASE(causes_events) {
    cudaEvent_t event, timed = new_event(), plain = new_event(cudaEventDisableTiming), unused = new_event();
    cudaEvent_t late = new_event();
    cudaStream_t stream = new_stream();
    cudaIpcEventHandle_t handle;
    float ms;
    cudaEventRecord(timed), cudaEventRecord(plain), cudaDeviceSynchronize();
    // says no-timing: end keeps no time: the event created* has the flag cudaEventDisableTiming
    show(cudaEventElapsedTime(&ms, timed, plain));
    // says no-timing: hStart keeps no time: the event created* has the flag CU_EVENT_DISABLE_TIMING
    show(cuEventElapsedTime(&ms, plain, timed));
    // says not-recorded: end has no time yet: the event created* has not been recorded
    show(cudaEventElapsedTime(&ms, timed, unused));
    // says not-recorded: hStart has no time yet: the event created* has not been recorded
    show(cuEventElapsedTime(&ms, unused, timed));
    // says null-pointer: ms is a null pointer, but must be the address of the variable that gets the result
    show(cudaEventElapsedTime(nullptr, timed, timed));
    // says null-pointer: pMilliseconds is a null pointer, but must be the address of the variable that gets the
    show(cuEventElapsedTime(nullptr, timed, timed));
    // says bad-handle: end is null, and so no event
    show(cudaEventElapsedTime(&ms, timed, nullptr));
    int *flag = new_flag();
    wait_for_host<<<1, 1, 0, stream>>>(flag, 20);
    cudaEventRecord(late, stream);
    // says not-ready: the GPU had not yet reached end, the event created
    show(cudaEventElapsedTime(&ms, timed, late));
    // says not-ready: the GPU had not yet reached hStart, the event created
    show(cuEventElapsedTime(&ms, late, timed));
    *flag = 1;
    // says bad-flags: flags is 0x40, which is no flag
    show(cudaEventCreateWithFlags(&event, 0x40));
    // says bad-flags: Flags is 0x40, which is no flag
    show(cuEventCreate(&event, 0x40));
    // says bad-flags: an event with cudaEventInterprocess cannot keep time, and must say so
    show(cudaEventCreateWithFlags(&event, cudaEventInterprocess));
    // says bad-flags: an event with CU_EVENT_INTERPROCESS cannot keep time, and must say so
    show(cuEventCreate(&event, CU_EVENT_INTERPROCESS));
    // says bad-handle: event is null, and so no event
    show(cudaEventRecord(nullptr));
    // says bad-handle: event is null, and so no event
    show(cudaEventSynchronize(nullptr));
    // says bad-handle: hEvent is null, and so no event
    show(cuEventQuery(nullptr));
    // says bad-handle: event is null, and so no event
    show(cudaEventDestroy(nullptr));
    // says bad-flags: flags is 0x8, which is no flag
    show(cudaEventRecordWithFlags(timed, stream, 8));
    // says wrong-state: the flag External is only for captures, and the stream is not being captured
    show(cudaEventRecordWithFlags(timed, stream, cudaEventRecordExternal));
    // says wrong-state: the flag External is only for captures, and the stream is not being captured
    show(cudaStreamWaitEvent(stream, timed, cudaEventWaitExternal));
    // says bad-flags: flags is 0x8, which is no flag
    show(cudaStreamWaitEvent(stream, timed, 8));
    // says bad-handle: event is null, and so no event
    show(cudaStreamWaitEvent(stream, nullptr));
    // says missing-flag: the event created* lacks the flag cudaEventInterprocess, so it cannot be shared
    show(cudaIpcGetEventHandle(&handle, plain));
    // says missing-flag: the event created* lacks the flag CU_EVENT_INTERPROCESS, so it cannot be shared
    show(cuIpcGetEventHandle((CUipcEventHandle *)&handle, timed));
    cudaIpcGetEventHandle(&handle, new_event(cudaEventInterprocess | cudaEventDisableTiming));
    // says likely bad-ipc-handle: the handle is from this very process, and only another can open it
    show(cudaIpcOpenEventHandle(&event, handle));
    // says bad-ipc-handle: the handle is all zeros
    show(cudaIpcOpenEventHandle(&event, cudaIpcEventHandle_t{}));
}

static void allocates(void *) {
    void *block;
    // says wrong-state: this call is made from a host function or a callback of CUDA's, which must not call CUDA
    show(cudaMalloc(&block, 8));
}

CASE(causes_streams) {
    cudaStream_t made, stream = new_stream();
    cudaGraph_t graph;
    // says bad-flags: flags is 0x2, which is no flag
    show(cudaStreamCreateWithFlags(&made, 2));
    // says bad-flags: flags is 0xffffffff, and 0xfffffffe is no flag
    show(cudaStreamCreateWithPriority(&made, unsigned(-1), cudaStreamNonBlocking));
    // says bad-flags: Flags is 0x4, which is no flag
    show(cuStreamCreate(&made, 4));
    // says bad-handle: this is a default stream, which cannot be destroyed
    show(cudaStreamDestroy(nullptr));
    // says bad-handle: this is a default stream, which cannot be destroyed
    show(cuStreamDestroy(CU_STREAM_PER_THREAD));
    auto idles = [](cudaStream_t, cudaError_t, void *) {};
    // says bad-flags: flags is 0x1, but this call takes none
    show(cudaStreamAddCallback(stream, idles, nullptr, 1));
    // says null-pointer: callback is a null pointer
    show(cudaStreamAddCallback(stream, nullptr, nullptr, 0));
    // says null-pointer: fn is a null pointer
    show(cudaLaunchHostFunc(stream, nullptr, nullptr));
    // says null-pointer: priority is a null pointer
    show(cudaStreamGetPriority(stream, nullptr));
    // says wrong-state: the stream is not being captured
    show(cudaStreamEndCapture(stream, &graph));
    // says bad-value: mode is 7, which is no cudaStreamCaptureMode
    show(cudaStreamBeginCapture(stream, cudaStreamCaptureMode(7)));
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
    // says wrong-state: the stream is already in the capture that began
    show(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    cudaStreamEndCapture(stream, &graph);
    // says misaligned: addr is *, which is not a multiple of 4
    show(cuStreamWriteValue32(stream, CUdeviceptr(data) + 2, 1, 0));
    // says misaligned: addr is *, which is not a multiple of 8
    show(cuStreamWriteValue64(stream, CUdeviceptr(data) + 4, 1, 0));
    // says wrong-memory: addr is host memory (a global variable), but this call needs memory that the GPU can
    show(cuStreamWriteValue32(stream, CUdeviceptr(&variant), 1, 0));
    // says misaligned: dstDevice is *, which is not a multiple of 4
    show(cuMemsetD32(CUdeviceptr(data) + 2, 1, 4));
    cudaStreamAttrValue window = {};
    const auto persisting = cudaAccessPropertyPersisting;
    window.accessPolicyWindow = {data, 1024, 0.5, persisting, cudaAccessPropertyStreaming};
    const auto id = cudaStreamAttributeAccessPolicyWindow;
    // says bad-value: the window's num_bytes is 17179869184 bytes*, but this GPU allows at most
    show(cudaStreamSetAttribute(stream, id, WITH(window, it.accessPolicyWindow.num_bytes = FAR)));
    // says bad-value: the window's hitRatio is not between 0 and 1
    show(cudaStreamSetAttribute(stream, id, WITH(window, it.accessPolicyWindow.hitRatio = 60)));
    // says bad-value: the window's missProp is Persisting, which only hitProp can be
    show(cudaStreamSetAttribute(stream, id, WITH(window, it.accessPolicyWindow.missProp = persisting)));
    cudaLaunchHostFunc(stream, allocates, nullptr);
    cudaStreamSynchronize(stream);
}

__global__ void prints(int is_wanted) {
    if (is_wanted) printf("%p\n", malloc(8));
}

CASE(causes_devices) {
    int value;
    size_t size;
    CUcontext context;
    // says no-peer-access: the peer is GPU 0, which is the current device itself
    show(cudaDeviceEnablePeerAccess(0, 0));
    // says no-such-gpu: there is no GPU 99
    show(cudaDeviceEnablePeerAccess(99, 0));
    // says bad-flags: flags is 0x1, but this call takes none
    show(cudaDeviceEnablePeerAccess(0, 1));
    // says no-such-gpu: there is no GPU 99
    show(cudaDeviceDisablePeerAccess(99));
    // says no-such-gpu: there is no GPU 99
    show(cudaDeviceCanAccessPeer(&value, 0, 99));
    // says no-such-gpu: there is no GPU 99
    show(cudaMemcpyPeer(data, 0, data, 99, 4));
    // says no-such-gpu: there is no GPU 99
    show(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 99));
    // says bad-value: attrib is 9999, which is no CUdevice_attribute
    show(cuDeviceGetAttribute(&value, CUdevice_attribute(9999), 0));
    // says no-such-gpu: there is no GPU 99
    show(cuDevicePrimaryCtxRetain(&context, 99));
    cuCtxGetCurrent(&context);
    // says no-peer-access: the peer is GPU 0, which is the current device itself
    show(cuCtxEnablePeerAccess(context, 0));
    // says bad-flags: flags is 0x1000, which is no flag
    show(cudaSetDeviceFlags(0x1000));
    // says bad-flags: flags has more than one way to wait for the GPU
    show(cudaSetDeviceFlags(cudaDeviceScheduleSpin | cudaDeviceScheduleYield));
    // says bad-value: limit is 77, which is no cudaLimit
    show(cudaDeviceSetLimit(cudaLimit(77), 1));
    // says bad-value: limit is 77, which is no cudaLimit
    show(cudaDeviceGetLimit(&size, cudaLimit(77)));
    // says bad-value: value is 1048576 bytes*, but this limit cannot be above
    show(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20));
    // says bad-value: value is 256 bytes, but this limit cannot be above 128
    show(cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, 256));
    // says bad-value: value is 17179869184 bytes*, but this limit cannot be above
    show(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, FAR));
    // says bad-value: this limit exists only below compute capability 9
    show(cudaDeviceSetLimit(cudaLimitDevRuntimeSyncDepth, 4));
    prints<<<1, 1>>>(0);
    cudaDeviceSynchronize();
    // says likely wrong-state: this limit is fixed once a kernel that calls malloc or free has been launched
    show(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
    // says likely wrong-state: this limit is fixed once a kernel that calls printf has been launched, and this
    show(cuCtxSetLimit(CU_LIMIT_PRINTF_FIFO_SIZE, 4 << 20));
    std::thread([] {
        CUdeviceptr block;
        // says no-context: this thread has no current context
        show(cuMemAlloc(&block, 8));
    }).join();
    // says bad-handle: ctx is the primary context of GPU 0, which is shared and not destroyed
    show(cuCtxDestroy(context));
}

CASE(causes_contexts) {
    CUcontext other;
    cudaEvent_t first = new_event();
    cudaStream_t stream = new_stream();
    float ms;
    cudaEventRecord(first);
    cuCtxCreate(&other, nullptr, 0, 0);
    cudaEvent_t second = new_event();
    cudaEventRecord(second), cudaEventSynchronize(second);
    // says wrong-context: the event belongs to another context of GPU 0 than the stream
    show(cuEventRecord(second, stream));
    // says wrong-context: the first event belongs to another context of GPU 0 than the second
    show(cuEventElapsedTime(&ms, first, second));
    cuCtxPopCurrent(nullptr);
}

// CUDA may follow a stale handle, so each of these has a process of its own.
CASE(stale_handle) {
    cudaEvent_t event = new_event();
    cudaStream_t stream = new_stream();
    cudaGraph_t graph = new_graph();
    cudaGraphExec_t executable;
    cudaGraphInstantiate(&executable, graph);
    cudaArray_t array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaMallocArray(&array, &format, 8, 8);
    cudaMemPool_t pool;
    cudaMemPoolProps properties = {cudaMemAllocationTypePinned, cudaMemHandleTypeNone, GPU_0};
    cudaMemPoolCreate(&pool, &properties);
    CUmemGenericAllocationHandle memory;
    cuMemCreate(&memory, GRANULE, &ON_GPU_0, 0);
    CUmodule module;
    CUfunction function;
    cuModuleLoadData(&module, ".version 7.0\n.target sm_75\n.address_size 64\n.entry idle() { ret; }");
    cuModuleGetFunction(&function, module, "idle");
    void *block;
    switch (variant) {
    case 0:
        cudaEventDestroy(event);
        show(cudaEventRecord(event));
        break;
    case 1:
        cudaEventDestroy(event);
        show(cudaEventDestroy(event));
        break;
    case 2:
        cudaStreamDestroy(stream);
        show(cudaStreamSynchronize(stream));
        break;
    case 3:
        cudaStreamDestroy(stream);
        show((harmless<<<1, 1, 0, stream>>>(data), cudaGetLastError()));
        break;
    case 4:
        cudaDeviceReset();
        show(cudaEventRecord(event));
        break;
    case 5:
        cudaDeviceReset();
        show(cudaStreamSynchronize(stream));
        break;
    case 6:
        cudaGraphDestroy(graph);
        show(cudaGraphInstantiate(&executable, graph));
        break;
    case 7:
        cudaGraphExecDestroy(executable);
        show(cudaGraphLaunch(executable, stream));
        break;
    case 8:
        cudaFreeArray(array);
        show(cudaFreeArray(array));
        break;
    case 9:
        cudaMemPoolDestroy(pool);
        show(cudaMallocFromPoolAsync(&block, 8, pool, stream));
        break;
    case 10:
        cuMemRelease(memory);
        show(cuMemRelease(memory));
        break;
    case 11:
        cuModuleUnload(module);
        show(cuModuleGetFunction(&function, module, "idle"));
        break;
    case 12:
        cuModuleUnload(module);
        show(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
        break;
    case 13:
        show(cudaGraphLaunch(cudaGraphExec_t(graph), stream));
        break;
    case 14:
        show(cudaEventRecord(cudaEvent_t(stream)));
        break;
    case 15:
        cudaStreamDestroy(stream);
        show(cudaStreamDestroy(stream));
        break;
    case 16:
        cudaGraphDestroy(graph);
        show(cudaGraphDestroy(graph));
        break;
    case 17:
        CUcontext other;
        cuCtxCreate(&other, nullptr, 0, 0);
        std::thread(cuCtxDestroy, other).join();
        show(cuMemAlloc((CUdeviceptr *)&block, 8));
        break;
    }
}
#endif
