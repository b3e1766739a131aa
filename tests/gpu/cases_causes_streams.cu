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
    show(cudaEventElapsedTime(&ms, timed, plain));
    show(cuEventElapsedTime(&ms, plain, timed));
    show(cudaEventElapsedTime(&ms, timed, unused));
    show(cuEventElapsedTime(&ms, unused, timed));
    show(cudaEventElapsedTime(nullptr, timed, timed));
    show(cuEventElapsedTime(nullptr, timed, timed));
    show(cudaEventElapsedTime(&ms, timed, nullptr));
    int *flag = new_flag();
    wait_for_host<<<1, 1, 0, stream>>>(flag, 20);
    cudaEventRecord(late, stream);
    show(cudaEventElapsedTime(&ms, timed, late));
    show(cuEventElapsedTime(&ms, late, timed));
    *flag = 1;
    show(cudaEventCreateWithFlags(&event, 0x40));
    show(cuEventCreate(&event, 0x40));
    show(cudaEventCreateWithFlags(&event, cudaEventInterprocess));
    show(cuEventCreate(&event, CU_EVENT_INTERPROCESS));
    show(cudaEventRecord(nullptr));
    show(cudaEventSynchronize(nullptr));
    show(cuEventQuery(nullptr));
    show(cudaEventDestroy(nullptr));
    show(cudaEventRecordWithFlags(timed, stream, 8));
    show(cudaEventRecordWithFlags(timed, stream, cudaEventRecordExternal));
    show(cudaStreamWaitEvent(stream, timed, cudaEventWaitExternal));
    show(cudaStreamWaitEvent(stream, timed, 8));
    show(cudaStreamWaitEvent(stream, nullptr));
    show(cudaIpcGetEventHandle(&handle, plain));
    show(cuIpcGetEventHandle((CUipcEventHandle *)&handle, timed));
    cudaIpcGetEventHandle(&handle, new_event(cudaEventInterprocess | cudaEventDisableTiming));
    show(cudaIpcOpenEventHandle(&event, handle));
    show(cudaIpcOpenEventHandle(&event, cudaIpcEventHandle_t{}));
}

static void allocates(void *) {
    void *block;
    show(cudaMalloc(&block, 8));
}

CASE(causes_streams) {
    cudaStream_t made, stream = new_stream();
    cudaGraph_t graph;
    show(cudaStreamCreateWithFlags(&made, 2));
    show(cudaStreamCreateWithPriority(&made, -1, cudaStreamNonBlocking));
    show(cuStreamCreate(&made, 4));
    show(cudaStreamDestroy(nullptr));
    show(cuStreamDestroy(CU_STREAM_PER_THREAD));
    auto idles = [](cudaStream_t, cudaError_t, void *) {};
    show(cudaStreamAddCallback(stream, idles, nullptr, 1));
    show(cudaStreamAddCallback(stream, nullptr, nullptr, 0));
    show(cudaLaunchHostFunc(stream, nullptr, nullptr));
    show(cudaStreamGetPriority(stream, nullptr));
    show(cudaStreamEndCapture(stream, &graph));
    show(cudaStreamBeginCapture(stream, cudaStreamCaptureMode(7)));
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
    show(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    cudaStreamEndCapture(stream, &graph);
    show(cuStreamWriteValue32(stream, CUdeviceptr(data) + 2, 1, 0));
    show(cuStreamWriteValue64(stream, CUdeviceptr(data) + 4, 1, 0));
    show(cuStreamWriteValue32(stream, CUdeviceptr(&variant), 1, 0));
    show(cuMemsetD32(CUdeviceptr(data) + 2, 1, 4));
    cudaStreamAttrValue window = {};
    const auto persisting = cudaAccessPropertyPersisting;
    window.accessPolicyWindow = {data, 1024, 0.5, persisting, cudaAccessPropertyStreaming};
    const auto id = cudaStreamAttributeAccessPolicyWindow;
    show(cudaStreamSetAttribute(stream, id, WITH(window, it.accessPolicyWindow.num_bytes = FAR)));
    show(cudaStreamSetAttribute(stream, id, WITH(window, it.accessPolicyWindow.hitRatio = 60)));
    show(cudaStreamSetAttribute(stream, id, WITH(window, it.accessPolicyWindow.missProp = persisting)));
    cudaLaunchHostFunc(stream, allocates, nullptr);
}

__global__ void prints(int is_wanted) {
    if (is_wanted) printf("%p\n", malloc(8));
}

CASE(causes_devices) {
    int value;
    size_t size;
    CUcontext context;
    show(cudaDeviceEnablePeerAccess(0, 0));
    show(cudaDeviceEnablePeerAccess(99, 0));
    show(cudaDeviceEnablePeerAccess(0, 1));
    show(cudaDeviceDisablePeerAccess(99));
    show(cudaDeviceCanAccessPeer(&value, 0, 99));
    show(cudaMemcpyPeer(data, 0, data, 99, 4));
    show(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 99));
    show(cuDeviceGetAttribute(&value, CUdevice_attribute(9999), 0));
    show(cuDevicePrimaryCtxRetain(&context, 99));
    cuCtxGetCurrent(&context);
    show(cuCtxEnablePeerAccess(context, 0));
    show(cudaSetDeviceFlags(0x1000));
    show(cudaSetDeviceFlags(cudaDeviceScheduleSpin | cudaDeviceScheduleYield));
    show(cudaDeviceSetLimit(cudaLimit(77), 1));
    show(cudaDeviceGetLimit(&size, cudaLimit(77)));
    show(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20));
    show(cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, 256));
    show(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, FAR));
    show(cudaDeviceSetLimit(cudaLimitDevRuntimeSyncDepth, 4));
    prints<<<1, 1>>>(0);
    cudaDeviceSynchronize();
    show(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
    show(cuCtxSetLimit(CU_LIMIT_PRINTF_FIFO_SIZE, 4 << 20));
    std::thread([] {
        CUdeviceptr block;
        show(cuMemAlloc(&block, 8));
    }).join();
    show(cuCtxDestroy(context));
}

CASE(causes_contexts) {
    CUcontext other;
    CUdeviceptr block;
    cudaEvent_t first = new_event();
    cudaStream_t stream = new_stream();
    float ms;
    cudaEventRecord(first);
    cuCtxCreate(&other, nullptr, 0, 0);
    cudaEvent_t second = new_event();
    cudaEventRecord(second), cudaEventSynchronize(second);
    show(cuEventRecord(second, stream));
    show(cuEventElapsedTime(&ms, first, second));
    show((harmless<<<1, 1, 0, stream>>>(data), cudaGetLastError()));
    cuCtxPopCurrent(nullptr);
    cuCtxPushCurrent(other);
    std::thread(cuCtxDestroy, other).join();
    show(cuMemAlloc(&block, 8));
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
    }
}
#endif
