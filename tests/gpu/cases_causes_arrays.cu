// Mistakes with arrays, their copies, textures, surfaces and tensor maps.
#include "cases_causes.h"

#if CUDART_VERSION >= 13000

alignas(512) static char host[1 << 20];
static const cudaChannelFormatDesc FLOATS = {32, 0, 0, 0, cudaChannelFormatKindFloat};
static const cudaChannelFormatDesc INTS = {32, 0, 0, 0, cudaChannelFormatKindSigned};
static const cudaChannelFormatDesc BYTES = {8, 0, 0, 0, cudaChannelFormatKindUnsigned};

static cudaArray_t new_array(cudaChannelFormatDesc format, size_t width, size_t height, size_t depth = 0) {
    cudaArray_t array;
    cudaMalloc3DArray(&array, &format, {width, height, depth});
    return array;
}

CASE(causes_arrays) {
    cudaArray_t array;
    cudaMipmappedArray_t mipmap;
    CUarray made;
    show(cudaMallocArray(&array, WITH(FLOATS, it.y = it.z = 32), 8, 8));
    show(cudaMallocArray(&array, WITH(FLOATS, it.x = 64), 8, 8));
    show(cudaMallocArray(&array, WITH(FLOATS, it.x = 8), 8, 8));
    show(cudaMallocArray(&array, WITH(INTS, it.x = 4), 8, 8));
    show(cudaMallocArray(&array, WITH(INTS, it.y = 16), 8, 8));
    show(cudaMallocArray(&array, WITH(FLOATS, it = cudaCreateChannelDesc<double>()), 8, 8));
    show(cudaMallocArray(&array, &FLOATS, 0, 8));
    show(cudaMallocArray(&array, &FLOATS, 1 << 20, 8));
    show(cudaMallocArray(&array, &FLOATS, 8, 1 << 20));
    show(cudaMallocArray(&array, &FLOATS, 1 << 20));
    show(cudaMallocArray(&array, &FLOATS, 8, 8, 0x1000));
    show(cudaMallocArray(&array, &FLOATS, 8, 8, cudaArrayLayered));
    show(cudaMalloc3DArray(&array, &FLOATS, {8, 0, 8}));
    show(cudaMalloc3DArray(&array, &FLOATS, {8, 8, 1 << 20}));
    show(cudaMalloc3DArray(&array, &FLOATS, {8, 8, 4096}, cudaArrayLayered));
    show(cudaMalloc3DArray(&array, &FLOATS, {8, 8, 0}, cudaArrayLayered));
    show(cudaMalloc3DArray(&array, &FLOATS, {8, 4, 6}, cudaArrayCubemap));
    show(cudaMalloc3DArray(&array, &FLOATS, {8, 8, 5}, cudaArrayCubemap));
    show(cudaMalloc3DArray(&array, &FLOATS, {8, 8, 8}, cudaArrayCubemap | cudaArrayLayered));
    show(cudaMalloc3DArray(&array, &FLOATS, {8, 8, 8}, cudaArrayTextureGather));
    const CUDA_ARRAY_DESCRIPTOR flat = {8, 8, CU_AD_FORMAT_FLOAT, 1};
    show(cuArrayCreate(&made, WITH(flat, it.NumChannels = 3)));
    show(cuArrayCreate(&made, WITH(flat, it.Format = CUarray_format(0))));
    show(cuArrayCreate(&made, WITH(flat, it.Width = 1 << 20)));
    const CUDA_ARRAY3D_DESCRIPTOR cube = {8, 8, 5, CU_AD_FORMAT_FLOAT, 1, CUDA_ARRAY3D_CUBEMAP};
    show(cuArray3DCreate(&made, &cube));
    cudaMallocMipmappedArray(&mipmap, &FLOATS, {8, 8, 0}, 2);
    show(cudaGetMipmappedArrayLevel(&array, mipmap, 2));
    show(cudaFree(new_array(FLOATS, 8, 8)));
}

CASE(causes_array_copies) {
    cudaArray_t flat = new_array(FLOATS, 16, 8), deep = new_array(FLOATS, 16, 8, 4), line = new_array(FLOATS, 16, 0);
    cudaArray_t narrow = new_array(BYTES, 64, 8, 4);
    const auto up = cudaMemcpyHostToDevice;
    show(cudaMemcpy2DToArray(flat, 0, 0, host, 256, 256, 8, up));
    show(cudaMemcpy2DToArray(flat, 0, 4, host, 64, 64, 8, up));
    show(cudaMemcpy2DFromArray(host, 64, flat, 16, 0, 64, 8, cudaMemcpyDeviceToHost));
    show(cudaMemcpy2DToArray(flat, 0, 0, host, 16, 64, 8, up));
    show(cudaMemcpy2DToArray(flat, 0, 0, host, 64, 15, 8, up));
    show(cudaMemcpy2DToArray(flat, 2, 0, host, 64, 16, 8, up));
    show(cudaMemcpy2DToArray(nullptr, 0, 0, host, 64, 64, 8, up));
    show(cudaMemcpy2DArrayToArray(line, 0, 0, flat, 0, 0, 64, 8));
    show(cuMemcpyHtoA(CUarray(line), 0, host, 128));
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = {host, 64, 16, 8}, copy.dstArray = deep, copy.extent = {16, 8, 4}, copy.kind = up;
    show(cudaMemcpy3D(WITH(copy, it.extent.width = 64)));
    show(cudaMemcpy3D(WITH(copy, it.extent.width = 64, it.srcPtr.pitch = 256)));
    show(cudaMemcpy3D(WITH(copy, it.extent.depth = 5)));
    show(cudaMemcpy3D(WITH(copy, it.dstPos.x = 1)));
    show(cudaMemcpy3D(WITH(copy, it.srcPtr.pitch = 16)));
    show(cudaMemcpy3D(WITH(copy, it.srcPtr.ysize = 4)));
    show(cudaMemcpy3D(WITH(copy, it.dstPtr = {data, 64, 16, 8})));
    show(cudaMemcpy3D(WITH(copy, it.dstArray = nullptr)));
    show(cudaMemcpy3D(WITH(copy, it.kind = cudaMemcpyKind(9))));
    show(cudaMemcpy3D(WITH(copy, it.srcPtr = {}, it.srcArray = narrow, it.kind = cudaMemcpyDefault)));
    show(cudaMemcpy3D(nullptr));
    CUDA_MEMCPY2D rows = {};
    rows.srcMemoryType = CU_MEMORYTYPE_HOST, rows.srcHost = host, rows.srcPitch = 64;
    rows.dstMemoryType = CU_MEMORYTYPE_ARRAY, rows.dstArray = CUarray(flat), rows.WidthInBytes = 64, rows.Height = 8;
    show(cuMemcpy2D(WITH(rows, it.Height = 9)));
    show(cuMemcpy2D(WITH(rows, it.srcMemoryType = CUmemorytype(0))));
    show(cuMemcpy2D(WITH(rows, it.srcXInBytes = 8)));
    show(cuMemcpy2D(WITH(rows, it.dstArray = nullptr)));
    show(cudaMemcpy2D(data, 64, host, FAR, 64, 2, up));
    show(cudaMemset3D({data, 16, 16, 2}, 0, {16, 4, 2}));
    show(cuMemsetD2D32(CUdeviceptr(data), 18, 0, 4, 2));
}

CASE(causes_textures) {
    cudaTextureObject_t texture;
    cudaSurfaceObject_t surface;
    char *block = new_block(1 << 16);
    const cudaTextureDesc plain = {};
    cudaResourceDesc linear = {cudaResourceTypeLinear}, pitched = {cudaResourceTypePitch2D}, array = {};
    linear.res.linear = {block, FLOATS, 1024};
    pitched.res.pitch2D = {block, FLOATS, 100, 8, 512};
    array.res.array.array = new_array(INTS, 8, 8);
    show(cudaCreateTextureObject(&texture, WITH(linear, it.res.linear.devPtr = block + 4), &plain, nullptr));
    show(cudaCreateTextureObject(&texture, WITH(linear, it.res.linear.devPtr = nullptr), &plain, nullptr));
    show(cudaCreateTextureObject(&texture, WITH(linear, it.res.linear.devPtr = host), &plain, nullptr));
    show(cudaCreateTextureObject(&texture, WITH(linear, it.res.linear.sizeInBytes = FAR), &plain, nullptr));
    show(cudaCreateTextureObject(&texture, WITH(linear, it.res.linear.sizeInBytes = 1 << 22), &plain, nullptr));
    show(cudaCreateTextureObject(&texture, WITH(linear, it.res.linear.sizeInBytes = 0), &plain, nullptr));
    show(cudaCreateTextureObject(&texture, WITH(linear, it.res.linear.desc = {}), &plain, nullptr));
    show(cudaCreateTextureObject(&texture, WITH(pitched, it.res.pitch2D.pitchInBytes = 400), &plain, nullptr));
    show(cudaCreateTextureObject(&texture, WITH(pitched, it.res.pitch2D.pitchInBytes = 128), &plain, nullptr));
    show(cudaCreateTextureObject(&texture, WITH(pitched, it.res.pitch2D.height = 1 << 20), &plain, nullptr));
    show(cudaCreateTextureObject(&texture, WITH(pitched, it.res.pitch2D.devPtr = block + 32), &plain, nullptr));
    show(cudaCreateTextureObject(&texture, &array, WITH(plain, it.filterMode = cudaFilterModeLinear), nullptr));
    show(cudaCreateTextureObject(&texture, &array, WITH(plain, it.readMode = cudaReadModeNormalizedFloat), nullptr));
    show(cudaCreateTextureObject(&texture, &linear, WITH(plain, it.readMode = cudaReadModeNormalizedFloat), nullptr));
    show(cudaCreateTextureObject(&texture, WITH(array, it.res.array.array = nullptr), &plain, nullptr));
    show(cudaCreateTextureObject(&texture, WITH(array, it.resType = cudaResourceType(9)), &plain, nullptr));
    show(cudaCreateTextureObject(&texture, &array, nullptr, nullptr));
    show(cudaCreateSurfaceObject(&surface, &array));
    show(cudaCreateSurfaceObject(&surface, &linear));
    CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_LINEAR};
    resource.res.linear = {CUdeviceptr(block), CU_AD_FORMAT_FLOAT, 1, 1024};
    const CUDA_TEXTURE_DESC sampler = {};
    show(cuTexObjectCreate(&texture, WITH(resource, it.res.linear.devPtr += 4), &sampler, nullptr));
    show(cuTexObjectCreate(&texture, WITH(resource, it.res.linear.numChannels = 3), &sampler, nullptr));
    cudaCreateTextureObject(&texture, &linear, &plain, nullptr);
    cudaDestroyTextureObject(texture);
    show(cudaDestroyTextureObject(texture));
}

struct Tiles {
    unsigned rank = 2;
    void *address = data;
    cuuint64_t size[6] = {64, 4}, strides[5] = {256};
    cuuint32_t box[6] = {16, 4}, steps[6] = {1, 1};
    CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE;
};

#define ENCODE(...)                                                                                              \
    tiles = WITH(Tiles{}, __VA_ARGS__);                                                                          \
    show(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, tiles->rank, tiles->address, tiles->size, \
                                tiles->strides, tiles->box, tiles->steps, CU_TENSOR_MAP_INTERLEAVE_NONE,         \
                                tiles->swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE))

CASE(causes_tensor_maps) {
    CUtensorMap map;
    const Tiles *tiles;
    ENCODE(it.rank = 6);
    ENCODE(it.address = data + 1);
    ENCODE(it.size[1] = 0);
    ENCODE(it.strides[0] = 260);
    ENCODE(it.box[1] = 512);
    ENCODE(it.box[0] = 3);
    ENCODE(it.steps[1] = 0);
    ENCODE(it.box[0] = 64, it.swizzle = CU_TENSOR_MAP_SWIZZLE_128B);
}
#endif
