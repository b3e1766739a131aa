// Correct programs whose calls fail: questions, and allocations that are retried.
#include "cases.h"

CASE(questions) {
    cudaKernel_t kernel;
    CUdeviceptr start;
    CUmemGenericAllocationHandle handle;
    unsigned value;
    size_t count = 0, offset, size;
    const char *name;
    cudaFree(nullptr);
    show(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (CUdeviceptr)&value));
    show(cuMemGetAddressRange(&start, &size, (CUdeviceptr)&value));
    show(cuMemRetainAllocationHandle(&handle, data));
    show(cuMemHostGetFlags(&value, &value));
    show(cudaHostGetFlags(&value, &value));
    show(cuGetErrorName(CUresult(998), &name));
    cudaGetKernel(&kernel, store);
    while (cuKernelGetParamInfo((CUkernel)kernel, count, &offset, &size) == CUDA_SUCCESS) count++;
    while (cudaFuncGetParamInfo((const void *)store, count - 2, &offset, &size) == cudaSuccess) count++;
    show(count);

    cudaStream_t blocking;
    cudaStreamCaptureStatus status;
    cudaGraph_t graph;
    cudaStreamCreate(&blocking);
    cudaStreamBeginCapture(blocking, cudaStreamCaptureModeRelaxed);
    show(cudaStreamIsCapturing(cudaStreamLegacy, &status));
    show(cudaStreamEndCapture(blocking, &graph));
}

CASE(retries) {
    const size_t too_much = size_t(1) << 40;
    void *block, *managed;
    size_t pitch;
    cudaArray_t array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float4>();
    for (size_t size = too_much; cudaMalloc(&block, size) != cudaSuccess;) size >>= 10;
    for (size_t size = too_much; cudaMallocAsync(&block, size, 0) != cudaSuccess;) size >>= 10;
    for (size_t rows = 1 << 20; cudaMallocPitch(&block, &pitch, 1 << 20, rows) != cudaSuccess;) rows >>= 10;
    for (size_t side = 4096; cudaMalloc3DArray(&array, &format, {side, side, side}) != cudaSuccess;) side >>= 4;

    size_t available, total;
    cudaMemGetInfo(&available, &total);
    if (cudaMalloc(&block, total) != cudaSuccess) show(cudaMallocManaged(&managed, total));
}

CASE(no_retry) {
    void *first, *second;
    show(cudaMalloc(&first, size_t(1) << 40));  // here: no_retry
    show(cudaMalloc(&second, 4));
}
