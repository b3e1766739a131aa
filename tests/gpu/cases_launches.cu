// A fault from each way to launch.
#include "cases.h"

namespace deep {
template <typename T, int N>
static __global__ void typed_store(T *data, size_t index) {
    data[index] = N;
}
}  // namespace deep

CASE(templated) {
    deep::typed_store<float, 3><<<dim3(2, 3), 32, 16>>>(data, FAR);  // here: templated
    show(cudaGetLastError());
}

CASE(cooperative) {
    void *args[] = {&data, (void *)&FAR};
    cudaLaunchCooperativeKernel((void *)store, 1, 32, args);  // here: cooperative
}

CASE(extended) {
    cudaLaunchConfig_t config = {1, 32, 0, cudaStreamPerThread, nullptr, 0};
    cudaLaunchKernelEx(&config, store, data, FAR);  // here: extended
}

CASE(driver_module) {
    const char *ptx = ".version 7.0\n.target sm_52\n.address_size 64\n.visible .entry give_up() { trap; }";
    CUmodule module;
    CUfunction function;
    cuModuleLoadData(&module, ptx);
    cuModuleGetFunction(&function, module, "give_up");
    cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr);  // here: driver_module
}

CASE(bad_launch) {
    store<<<1, 2048>>>(data, 0);  // here: bad_launch
    puts("went on");
}

// The variant says whether the first or the second faults. They may overlap, so no mark comes between them.
CASE(dependent) {
    cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {1, 32, 0, new_stream(), &overlap, 1};
    store_later<<<1, 32, 0, config.stream>>>(data, variant ? 0 : FAR, 20000);  // here: dependent 0
    cudaLaunchKernelEx(&config, store, data, variant ? FAR : 0);               // here: dependent 1
}

CASE(second_context) {
    CUcontext context;
    harmless<<<1, 1>>>(data);
    cudaDeviceSynchronize();
#if CUDA_VERSION >= 13000
    cuCtxCreate(&context, nullptr, 0, 0);
#else
    cuCtxCreate(&context, 0, 0);
#endif
    cudaMalloc(&data, 1024);
    harmless<<<1, 1>>>(data);
    store<<<1, 32>>>(data, FAR);  // here: second_context
    harmless<<<1, 1>>>(data);
}

#if CUDA_VERSION >= 12050
// It uses two contexts in turn, and faults in the second if the variant says so.
CASE(green_context) {
    for (int round = 0; round < 2; round++) {
        CUdevResource all, part;
        CUdevResourceDesc description;
        CUgreenCtx context;
        CUstream stream;
        unsigned groups = 1;
        cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM);
        cuDevSmResourceSplitByCount(&part, &groups, &all, nullptr, 0, 16);
        cuDevResourceGenerateDesc(&description, &part, 1);
        show(cuGreenCtxCreate(&context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
        cuGreenCtxStreamCreate(&stream, context, CU_STREAM_NON_BLOCKING, 0);
        harmless<<<1, 1, 0, stream>>>(data);
        store<<<1, 32, 0, stream>>>(data, round && variant ? FAR : 0);  // here: green_context
        harmless<<<1, 1, 0, stream>>>(data);
        show(cudaStreamSynchronize(stream));
        cuStreamDestroy(stream);
        cuGreenCtxDestroy(context);
    }
}
#endif
