/* The layouts of the structs of CUDA's functions for arrays, textures and surfaces. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { ARRAY_LAYERED = 1, ARRAY_FOR_SURFACES = 2, ARRAY_CUBEMAP = 4, ARRAY_GATHER = 8 };

/* Of CUarray_format. Its other values are packed or compressed. */
enum {
    FORMAT_U8 = 1,
    FORMAT_U16,
    FORMAT_U32,
    FORMAT_S8 = 8,
    FORMAT_S16,
    FORMAT_S32,
    FORMAT_HALF = 0x10,
    FORMAT_FLOAT = 0x20
};

/* The same of cudaChannelFormatKind. */
enum channel_kind { CHANNEL_SIGNED, CHANNEL_UNSIGNED, CHANNEL_FLOAT, CHANNEL_NONE };

/* cudaChannelFormatDesc */
struct channel_format {
    int bits[4];
    int kind;
};

/* CUDA_ARRAY_DESCRIPTOR */
struct flat_array {
    size_t width, height;
    int format;
    unsigned channels;
};

/* CUDA_ARRAY3D_DESCRIPTOR */
struct array_shape {
    size_t extent[3];
    int format;
    unsigned channels, flags;
};

enum { RESOURCE_ARRAY, RESOURCE_MIPMAP };

/* The start of CUDA_RESOURCE_DESC. A linear one has its size in bytes for a width. */
struct driver_resource {
    int type;
    uintptr_t address; /* or the array */
    int format;
    unsigned channels;
    size_t width, height, pitch;
};

/* The same of cudaResourceDesc. */
struct runtime_resource {
    int type;
    uintptr_t address;
    struct channel_format format;
    size_t width, height, pitch;
};

/* Device attributes. The limits of one kind of array follow each other. */
enum {
    DEVICE_ARRAY_1D_MAX = 21,
    DEVICE_ARRAY_2D_MAX = 22,
    DEVICE_ARRAY_3D_MAX = 24,
    DEVICE_LAYERED_2D_MAX = 27,
    DEVICE_LAYERED_1D_MAX = 42,
    DEVICE_ARRAY_3D_OTHER_MAX = 47,
    DEVICE_PITCH_ALIGNMENT = 51,
    DEVICE_CUBEMAP_MAX = 52,
    DEVICE_LINEAR_1D_MAX = 69,
    DEVICE_LINEAR_2D_MAX = 70,
};
