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
    // says bad-format: the format has 3 channels, but must have 1, 2 or 4
    show(cudaMallocArray(&array, WITH(FLOATS, it.y = it.z = 32), 8, 8));
    // says bad-format: the channels have 64, 0, 0 and 0 bits, but a float has 16 or 32
    show(cudaMallocArray(&array, WITH(FLOATS, it.x = 64), 8, 8));
    // says bad-format: the channels have 8, 0, 0 and 0 bits, but a float has 16 or 32
    show(cudaMallocArray(&array, WITH(FLOATS, it.x = 8), 8, 8));
    // says bad-format: the channels have 4, 0, 0 and 0 bits, but an integer has 8, 16 or 32
    show(cudaMallocArray(&array, WITH(INTS, it.x = 4), 8, 8));
    // says bad-format: the channels have 32, 16, 0 and 0 bits, but those in use must come first and be equal
    show(cudaMallocArray(&array, WITH(INTS, it.y = 16), 8, 8));
    // says bad-format: the channel format is empty
    show(cudaMallocArray(&array, WITH(FLOATS, it = cudaCreateChannelDesc<double>()), 8, 8));
    // says array-shape: the extent is (0, 8, 0), but an array needs a width
    show(cudaMallocArray(&array, &FLOATS, 0, 8));
    // says array-shape: the width is 1048576, but this GPU allows at most* for such an array
    show(cudaMallocArray(&array, &FLOATS, 1 << 20, 8));
    // says array-shape: the height is 1048576, but this GPU allows at most* for such an array
    show(cudaMallocArray(&array, &FLOATS, 8, 1 << 20));
    // says array-shape: the width is 1048576, but this GPU allows at most* for such an array
    show(cudaMallocArray(&array, &FLOATS, 1 << 20));
    // says bad-flags: flags is 0x1000, which is no flag
    show(cudaMallocArray(&array, &FLOATS, 8, 8, 0x1000));
    // says bad-flags: flags is 0x1, which is no flag
    show(cudaMallocArray(&array, &FLOATS, 8, 8, cudaArrayLayered));
    // says array-shape: the extent is (8, 0, 8), but an array with a depth needs a height
    show(cudaMalloc3DArray(&array, &FLOATS, {8, 0, 8}));
    // says array-shape: the depth is 1048576, but this GPU allows at most* for such an array
    show(cudaMalloc3DArray(&array, &FLOATS, {8, 8, 1 << 20}));
    // says array-shape: the depth is 4096, but this GPU allows at most* for such an array
    show(cudaMalloc3DArray(&array, &FLOATS, {8, 8, 4096}, cudaArrayLayered));
    // says array-shape: the extent is (8, 8, 0), but a layered array's depth is its number of layers
    show(cudaMalloc3DArray(&array, &FLOATS, {8, 8, 0}, cudaArrayLayered));
    // says array-shape: the extent is (8, 4, 6), but a cubemap's faces are square
    show(cudaMalloc3DArray(&array, &FLOATS, {8, 4, 6}, cudaArrayCubemap));
    // says array-shape: the extent is (8, 8, 5), but a cubemap has a depth of 6
    show(cudaMalloc3DArray(&array, &FLOATS, {8, 8, 5}, cudaArrayCubemap));
    // says array-shape: the extent is (8, 8, 8), but a layered cubemap's depth is a multiple of 6
    show(cudaMalloc3DArray(&array, &FLOATS, {8, 8, 8}, cudaArrayCubemap | cudaArrayLayered));
    // says array-shape: the extent is (8, 8, 8), but only a 2D array can have the TextureGather flag
    show(cudaMalloc3DArray(&array, &FLOATS, {8, 8, 8}, cudaArrayTextureGather));
    const CUDA_ARRAY_DESCRIPTOR flat = {8, 8, CU_AD_FORMAT_FLOAT, 1};
    // says bad-format: the format has 3 channels, but must have 1, 2 or 4
    show(cuArrayCreate(&made, WITH(flat, it.NumChannels = 3)));
    // says bad-format: the format is 0, which is no CUarray_format
    show(cuArrayCreate(&made, WITH(flat, it.Format = CUarray_format(0))));
    // says array-shape: the width is 1048576, but this GPU allows at most* for such an array
    show(cuArrayCreate(&made, WITH(flat, it.Width = 1 << 20)));
    const CUDA_ARRAY3D_DESCRIPTOR cube = {8, 8, 5, CU_AD_FORMAT_FLOAT, 1, CUDA_ARRAY3D_CUBEMAP};
    // says array-shape: the extent is (8, 8, 5), but a cubemap has a depth of 6
    show(cuArray3DCreate(&made, &cube));
    cudaMallocMipmappedArray(&mipmap, &FLOATS, {8, 8, 0}, 2);
    // says out-of-range: level is 2, but the mipmapped array created* was asked to have 2
    show(cudaGetMipmappedArrayLevel(&array, mipmap, 2));
    // says wrong-free: devPtr is the array created*, which cudaFree cannot free
    show(cudaFree(new_array(FLOATS, 8, 8)));
}

CASE(causes_array_copies) {
    cudaArray_t flat = new_array(FLOATS, 16, 8), deep = new_array(FLOATS, 16, 8, 4), line = new_array(FLOATS, 16, 0);
    cudaArray_t narrow = new_array(BYTES, 64, 8, 4);
    const auto up = cudaMemcpyHostToDevice;
    // says out-of-range: it copies 256 bytes of a row, starting at 0, to the array created*, which has only 64
    show(cudaMemcpy2DToArray(flat, 0, 0, host, 256, 256, 8, up));
    // says out-of-range: it copies 8 rows, starting at 4, to the array created*, which has only 8
    show(cudaMemcpy2DToArray(flat, 0, 4, host, 64, 64, 8, up));
    // says out-of-range: it copies 64 bytes of a row, starting at 16, from the array created*, which has only 64
    show(cudaMemcpy2DFromArray(host, 64, flat, 16, 0, 64, 8, cudaMemcpyDeviceToHost));
    // says bad-pitch: each row is 64 bytes wide, but the pitch of src is only 16
    show(cudaMemcpy2DToArray(flat, 0, 0, host, 16, 64, 8, up));
    // says bad-handle: dst is null, and so no array
    show(cudaMemcpy2DToArray(nullptr, 0, 0, host, 64, 64, 8, up));
    // says out-of-range: it copies 8 rows, starting at 0, to the array created*, which has only 1
    show(cudaMemcpy2DArrayToArray(line, 0, 0, flat, 0, 0, 64, 8));
    // says out-of-range: it copies 128 bytes of a row, starting at 0, to the array created*, which has only 64
    show(cuMemcpyHtoA(CUarray(line), 0, host, 128));
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = {host, 64, 16, 8}, copy.dstArray = deep, copy.extent = {16, 8, 4}, copy.kind = up;
    // says out-of-range: it copies 64 elements of a row, starting at 0, to the array created*, which has only 16
    show(cudaMemcpy3D(WITH(copy, it.extent.width = 64)));
    // says out-of-range: it copies 64 elements of a row, starting at 0, to the array created*, which has only 16
    show(cudaMemcpy3D(WITH(copy, it.extent.width = 64, it.srcPtr.pitch = 256)));
    // says out-of-range: it copies 5 layers, starting at 0, to the array created*, which has only 4
    show(cudaMemcpy3D(WITH(copy, it.extent.depth = 5)));
    // says out-of-range: it copies 16 elements of a row, starting at 1, to the array created*, which has only 16
    show(cudaMemcpy3D(WITH(copy, it.dstPos.x = 1)));
    // says bad-pitch: each row is 64 bytes wide, but the pitch of srcPtr is only 16
    show(cudaMemcpy3D(WITH(copy, it.srcPtr.pitch = 16)));
    // says bad-pitch: it takes 8 rows of each layer, starting at 0, but a layer of srcPtr has only 4
    show(cudaMemcpy3D(WITH(copy, it.srcPtr.ysize = 4)));
    // says bad-value: both dstArray and dstPtr are set, but a side takes only one
    show(cudaMemcpy3D(WITH(copy, it.dstPtr = {data, 64, 16, 8})));
    // says null-pointer: dstPtr is a null pointer
    show(cudaMemcpy3D(WITH(copy, it.dstArray = nullptr)));
    // says bad-value: kind is set to a value that is no cudaMemcpyKind
    show(cudaMemcpy3D(WITH(copy, it.kind = cudaMemcpyKind(9))));
    // says bad-format: the array created* has elements of 1 byte, but the array created* has elements of 4 bytes
    show(cudaMemcpy3D(WITH(copy, it.srcPtr = {}, it.srcArray = narrow, it.kind = cudaMemcpyDefault)));
    // says null-pointer: p is a null pointer
    show(cudaMemcpy3D(nullptr));
    CUDA_MEMCPY2D rows = {};
    rows.srcMemoryType = CU_MEMORYTYPE_HOST, rows.srcHost = host, rows.srcPitch = 64;
    rows.dstMemoryType = CU_MEMORYTYPE_ARRAY, rows.dstArray = CUarray(flat), rows.WidthInBytes = 64, rows.Height = 8;
    // says out-of-range: it copies 9 rows, starting at 0, to the array created*, which has only 8
    show(cuMemcpy2D(WITH(rows, it.Height = 9)));
    // says bad-value: srcMemoryType is none of the CUmemorytype constants
    show(cuMemcpy2D(WITH(rows, it.srcMemoryType = CUmemorytype(0))));
    // says bad-pitch: it takes 64 bytes of each row, starting at 8, but the pitch of srcHost is only 64
    show(cuMemcpy2D(WITH(rows, it.srcXInBytes = 8)));
    // says bad-handle: dstArray is null, and so no array
    show(cuMemcpy2D(WITH(rows, it.dstArray = nullptr)));
    // says bad-pitch: it takes 4 rows of each layer, starting at 0, but a layer of pitchedDevPtr.ptr has only 2
    show(cudaMemset3D({data, 16, 16, 2}, 0, {16, 4, 2}));
    // says misaligned: dstPitch is 18, which is not a multiple of 4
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
    // says misaligned: devPtr is 4 bytes past a multiple of 512, this GPU's alignment for textures
    show(cudaCreateTextureObject(&texture, WITH(linear, it.res.linear.devPtr = block + 4), &plain, nullptr));
    // says null-pointer: devPtr is a null pointer
    show(cudaCreateTextureObject(&texture, WITH(linear, it.res.linear.devPtr = nullptr), &plain, nullptr));
    // says bad-value: the size is 4294967296 elements
    show(cudaCreateTextureObject(&texture, WITH(linear, it.res.linear.sizeInBytes = FAR), &plain, nullptr));
    // says bad-format: the channel format is empty
    show(cudaCreateTextureObject(&texture, WITH(linear, it.res.linear.desc = {}), &plain, nullptr));
    // says misaligned: pitchInBytes is 400, but this GPU needs a multiple of 32
    show(cudaCreateTextureObject(&texture, WITH(pitched, it.res.pitch2D.pitchInBytes = 400), &plain, nullptr));
    // says bad-value: the height is 1048576 elements, but this GPU takes at most* for such a texture
    show(cudaCreateTextureObject(&texture, WITH(pitched, it.res.pitch2D.height = 1 << 20), &plain, nullptr));
    // says misaligned: devPtr is 32 bytes past a multiple of 512, this GPU's alignment for textures
    show(cudaCreateTextureObject(&texture, WITH(pitched, it.res.pitch2D.devPtr = block + 32), &plain, nullptr));
    // says bad-format: linear filtering needs a texture that returns floats, but this returns 32-bit integers
    show(cudaCreateTextureObject(&texture, &array, WITH(plain, it.filterMode = cudaFilterModeLinear), nullptr));
    // says bad-format: readMode is cudaReadModeNormalizedFloat, which is for 8-bit and 16-bit integers, but the
    show(cudaCreateTextureObject(&texture, &array, WITH(plain, it.readMode = cudaReadModeNormalizedFloat), nullptr));
    // says bad-format: readMode is cudaReadModeNormalizedFloat, which is for 8-bit and 16-bit integers, but the
    show(cudaCreateTextureObject(&texture, &linear, WITH(plain, it.readMode = cudaReadModeNormalizedFloat), nullptr));
    // says bad-handle: the resource's array is null, and so no array
    show(cudaCreateTextureObject(&texture, WITH(array, it.res.array.array = nullptr), &plain, nullptr));
    // says bad-value: resType is 9, which is no type of resource
    show(cudaCreateTextureObject(&texture, WITH(array, it.resType = cudaResourceType(9)), &plain, nullptr));
    // says null-pointer: pTexDesc is a null pointer
    show(cudaCreateTextureObject(&texture, &array, nullptr, nullptr));
    // says bad-value: resType is 2, but a surface can only be made of an array
    show(cudaCreateSurfaceObject(&surface, &linear));
    CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_LINEAR};
    resource.res.linear = {CUdeviceptr(block), CU_AD_FORMAT_FLOAT, 1, 1024};
    const CUDA_TEXTURE_DESC sampler = {};
    // says misaligned: devPtr is 4 bytes past a multiple of 512, this GPU's alignment for textures
    show(cuTexObjectCreate(&texture, WITH(resource, it.res.linear.devPtr += 4), &sampler, nullptr));
    // says bad-format: the format has 3 channels, but must have 1, 2 or 4
    show(cuTexObjectCreate(&texture, WITH(resource, it.res.linear.numChannels = 3), &sampler, nullptr));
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
    // says bad-value: tensorRank is 6, but must be 1 to 5
    ENCODE(it.rank = 6);
    // says misaligned: globalAddress is 4 bytes past a multiple of 16
    ENCODE(it.address = data + 1);
    // says bad-value: globalDim?1? is 0, but must be 1 to
    ENCODE(it.size[1] = 0);
    // says misaligned: globalStrides?0? is 4 bytes past a multiple of 16
    ENCODE(it.strides[0] = 260);
    // says bad-value: boxDim?1? is 512, but must be 1 to 256
    ENCODE(it.box[1] = 512);
    // says misaligned: a row of the box is 12 bytes past a multiple of 16
    ENCODE(it.box[0] = 3);
    // says bad-value: elementStrides?1? is 0, but must be 1 to 8
    ENCODE(it.steps[1] = 0);
    // says bad-value: a row of the box has 256 bytes, but this swizzle spans only 128
    ENCODE(it.box[0] = 64, it.swizzle = CU_TENSOR_MAP_SWIZZLE_128B);
}
#endif
