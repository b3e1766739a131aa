/* Mistakes with arrays, their copies, textures, surfaces and tensor maps. See scripted.h. */
#include "api/array_abi.h"
#include "api/copy_abi.h"
#include "scripted.h"

#define SHAPE(flags, ...) (&(struct array_shape){{__VA_ARGS__}, FORMAT_FLOAT, 1, flags})
#define FORMAT(kind, ...) (&(struct channel_format){{__VA_ARGS__}, CHANNEL_##kind})
#define FLOATS(type, address, ...) (&(struct driver_resource){type, (uintptr_t)(address), FORMAT_FLOAT, 1, __VA_ARGS__})

static char host[8192];

static void *new_array(int format, size_t depth) {
    void *array;
    DRIVER(cuArray3DCreate_v2)(&array, &(struct array_shape){{16, 8, depth}, format, 1});
    return array;
}

SCENARIO(array_causes) {
    // says bad-format: 3 channels*float4
    RUNTIME_RETURNS(20, cudaMallocArray, RESULT, FORMAT(FLOAT, 32, 32, 32), 8, 8, 0);
    // says bad-format: 64, 0, 0 and 0 bits, but a float has 16 or 32*int2
    RUNTIME_RETURNS(20, cudaMallocArray, RESULT, FORMAT(FLOAT, 64), 8, 8, 0);
    // says bad-format: must come first and be equal
    RUNTIME_RETURNS(20, cudaMallocArray, RESULT, FORMAT(SIGNED, 32, 16), 8, 8, 0);
    // says array-shape: the height is 65537, but this GPU allows at most 65536
    RUNTIME_RETURNS(1, cudaMallocArray, RESULT, FORMAT(FLOAT, 32), 8, 65537, 0);
    // says none: failed
    RUNTIME_RETURNS(1, cudaMallocArray, RESULT, FORMAT(FLOAT, 32), 8, 65536, 0);
    // says null-pointer: desc is a null pointer
    RUNTIME_RETURNS(1, cudaMallocArray, RESULT, NULL, 8, 8, 0);
    // says none: failed
    RUNTIME_RETURNS(1, cudaArrayGetInfo, NULL, NULL, NULL, WILD);
    // says bad-format: the format is 0
    RETURNS(1, cuArrayCreate, RESULT, &(struct flat_array){8, 8});
    // says array-shape: (8, 8, 5), but a cubemap has a depth of 6
    RETURNS(1, cuArray3DCreate, RESULT, SHAPE(ARRAY_CUBEMAP, 8, 8, 5));
    // says array-shape: an array with a depth needs a height
    RETURNS(1, cuArray3DCreate, RESULT, SHAPE(0, 8, 0, 5));
    // says none: failed
    RETURNS(1, cuArray3DCreate, RESULT, SHAPE(ARRAY_LAYERED, 8, 0, 5));

    void *flat = new_array(FORMAT_FLOAT, 0), *deep = new_array(FORMAT_FLOAT, 4);
    // says wrong-free: the array created at new_array*cudaFreeArray
    cudaFree(flat);
    // says out-of-range: copies 64 bytes of a row, starting at 4, to the array created at*which has only 64
    RUNTIME_RETURNS(1, cudaMemcpy2DToArray, flat, 4, 0, host, 64, 64, 8, HOST_TO_DEVICE);
    // says out-of-range: copies 8 rows, starting at 1
    RUNTIME_RETURNS(1, cudaMemcpy2DToArray, flat, 0, 1, host, 64, 64, 8, HOST_TO_DEVICE);
    // says none: failed
    RUNTIME_RETURNS(1, cudaMemcpy2DToArray, flat, 0, 0, host, 64, 64, 8, HOST_TO_DEVICE);
    const struct runtime_side_3d from = {.pointer = (uintptr_t)host, 64, 16, 8}, to = {(uintptr_t)deep};
    struct runtime_copy_3d copy = {from, to, {64, 8, 4}, HOST_TO_DEVICE};
    // says out-of-range: 64 elements of a row*has only 16*in elements, not bytes
    RUNTIME_RETURNS(1, cudaMemcpy3D, &copy);
    copy.extent.width = 16, copy.src.pitch = 16;
    // says bad-pitch: each row is 64 bytes wide, but the pitch of srcPtr is only 16
    RUNTIME_RETURNS(12, cudaMemcpy3D, &copy);
    copy.src.pitch = 64, copy.src.height = 4;
    // says bad-pitch: a layer of srcPtr has only 4*ysize
    RUNTIME_RETURNS(12, cudaMemcpy3D, &copy);
    copy.src.array = (uintptr_t)new_array(FORMAT_U8, 4);
    // says bad-value: both srcArray and srcPtr are set
    RUNTIME_RETURNS(1, cudaMemcpy3D, &copy);
    copy.src.pointer = 0;
    // says bad-format: has elements of 1 byte, but*has elements of 4 bytes
    RUNTIME_RETURNS(1, cudaMemcpy3D, &copy);
    // says bad-value: dstMemoryType is none of
    RETURNS(1, cuMemcpy2D, &(struct driver_copy_2d){.width = 4, .height = 1});
}

SCENARIO(texture_causes) {
    char *block = allocated(4096);
    void *shorts = new_array(FORMAT_S16, 0);
    struct runtime_resource resource = {RESOURCE_ARRAY, (uintptr_t)shorts};
    // says bad-format: this returns 16-bit integers*cudaReadModeNormalizedFloat
    RUNTIME_RETURNS(26, cudaCreateTextureObject, RESULT, &resource, host, NULL);
    resource = (struct runtime_resource){RESOURCE_LINEAR, (uintptr_t)block, *FORMAT(FLOAT, 32), 4096};
    // says bad-format: the elements are 32-bit floats*cudaReadModeElementType
    RUNTIME_RETURNS(27, cudaCreateTextureObject, RESULT, &resource, host, NULL);
    // says misaligned: devPtr is 4 bytes past a multiple of 512
    RETURNS(1, cuTexObjectCreate, RESULT, FLOATS(RESOURCE_LINEAR, block + 4, 64), host, NULL);
    // says misaligned: pitchInBytes is 400, but this GPU needs a multiple of 32
    RETURNS(1, cuTexObjectCreate, RESULT, FLOATS(RESOURCE_PITCHED, block, 100, 4, 400), host, NULL);
    // says none: failed
    RETURNS(1, cuTexObjectCreate, RESULT, FLOATS(RESOURCE_PITCHED, block, 100, 4, 512), host, NULL);
    // says likely missing-flag: CUDA_ARRAY3D_SURFACE_LDST
    RETURNS(1, cuSurfObjectCreate, RESULT, FLOATS(RESOURCE_ARRAY, shorts, 0));
    // says none: failed
    RETURNS(1, cuSurfObjectCreate, RESULT, FLOATS(RESOURCE_ARRAY, WILD, 0));

    uint64_t lengths[] = {64, 4}, stride = 260;
    uint32_t box[] = {64, 4}, steps[] = {1, 1};
    // says misaligned: globalStrides?0? is 4 bytes past a multiple of 16
    RETURNS(1, cuTensorMapEncodeTiled, block, 7, 2, block, lengths, &stride, box, steps, 0, 3, 0, 0);
    stride = 256;
    // says bad-value: 256 bytes, but this swizzle spans only 128*to 32
    RETURNS(1, cuTensorMapEncodeTiled, block, 7, 2, block, lengths, &stride, box, steps, 0, 3, 0, 0);
    // says none: failed
    RETURNS(1, cuTensorMapEncodeTiled, block, 7, 2, block, lengths, &stride, box, steps, 0, 0, 0, 0);
}
