// Memory in green contexts. Variant 1 writes one float too far.
#include "cases.h"

struct Green {
    CUgreenCtx context;
    CUstream stream;

    Green() {
        CUdevResource all, part;
        CUdevResourceDesc description;
        unsigned parts = 1;
        cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM);
        cuDevSmResourceSplitByCount(&part, &parts, &all, nullptr, 0, 8);
        cuDevResourceGenerateDesc(&description, &part, 1);
        show(cuGreenCtxCreate(&context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
        cuGreenCtxStreamCreate(&stream, context, CU_STREAM_NON_BLOCKING, 0);
    }

    ~Green() {
        cuStreamDestroy(stream);
        show(cuGreenCtxDestroy(context));
    }
};

CASE(green_pools_block) {
    Green green;
    float *block;
    cudaMallocAsync(&block, 4000, green.stream);
    store<<<1, 1, 0, green.stream>>>(block, 999 + variant);  // here: green_pools_block
    show(cudaFreeAsync(block, green.stream));
    show(cudaStreamSynchronize(green.stream));
}

CASE(green_ends_first) {
    float *block;
    cudaMalloc(&block, 4000);
    {
        Green green;
        store<<<1, 1, 0, green.stream>>>(block, 999 + variant);  // here: green_ends_first
    }
    show(cudaFree(block));
}

// Prints whether the default stream has waited for a stream that is made without flags.
CASE(green_default_stream) {
    Green green;
    CUcontext primary, context;
    cudaStream_t stream;
    unsigned flags;
    cuCtxGetCurrent(&primary);
    cuCtxFromGreenCtx(&context, green.context);
    cuCtxSetCurrent(context);
    cudaStreamCreate(&stream);
    cudaStreamGetFlags(stream, &flags);
    store_later<<<1, 1, 0, stream>>>(data, 0, 0);
    harmless<<<1, 1>>>(data);
    cudaDeviceSynchronize();
    store_later<<<1, 1, 0, stream>>>(data, variant ? FAR : 0, 200000);  // here: green_default_stream
    harmless<<<1, 1>>>(data);
    cudaStreamSynchronize(nullptr);
    show(flags);
    show(cudaStreamQuery(stream));
    cudaStreamSynchronize(stream);
    cudaStreamDestroy(stream);
    cuCtxSetCurrent(primary);
}
