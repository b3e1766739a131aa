/* The layouts of the structs in which CUDA's functions take a copy or a memset. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum copy_kind { COPY_HOST_TO_HOST, COPY_HOST_TO_DEVICE, COPY_DEVICE_TO_HOST, COPY_DEVICE_TO_DEVICE, COPY_DEFAULT };

struct copy_extent {
    size_t width, height, depth;
};

/* CUDA_MEMCPY2D */
struct driver_copy_2d {
    struct driver_side_2d {
        size_t x, y;
        unsigned type;
        uintptr_t host, device, array;
        size_t pitch;
    } src, dst;
    size_t width, height;
};

/* CUDA_MEMCPY3D and CUDA_MEMCPY3D_PEER */
struct driver_copy_3d {
    struct driver_side_3d {
        size_t x, y, z, level;
        unsigned type;
        uintptr_t host, device, array, context;
        size_t pitch, height;
    } src, dst;
    struct copy_extent extent;
};

/* With an array on either side, the runtime counts widths in its elements. */
struct runtime_side_3d {
    uintptr_t array;
    size_t x, y, z;
    uintptr_t pointer;
    size_t pitch, width, height;
};

/* cudaMemcpy3DParms */
struct runtime_copy_3d {
    struct runtime_side_3d src, dst;
    struct copy_extent extent;
    int kind;
};

/* cudaMemcpy3DPeerParms */
struct runtime_peer_copy_3d {
    struct runtime_side_3d src;
    int src_device;
    struct runtime_side_3d dst;
    int dst_device;
    struct copy_extent extent;
};

enum { OPERAND_POINTER = 1 };

/* CUDA_MEMCPY3D_BATCH_OP and cudaMemcpy3DBatchOp. A length of 0 is that of the extent. */
struct batch_copy_3d {
    struct batch_side_3d {
        int type;
        uintptr_t pointer;
        size_t row_length, layer_height;
        int location[2];
    } src, dst;
    struct copy_extent extent;
    int order;
    unsigned flags;
};

/* CUDA_MEMSET_NODE_PARAMS and cudaMemsetParams */
struct set_node {
    uintptr_t dst;
    size_t pitch;
    unsigned value, element_size;
    size_t width, height;
};

/* CUgraphNodeParams, for a copy or a memset. */
struct transfer_node {
    int type, reserved[3];
    union {
        struct {
            int flags, reserved;
            void *context;
            struct driver_copy_3d params;
        } copy;
        struct set_node set;
    };
};
