/* The layouts of the structs of CUDA's functions for virtual memory, IPC, pools and textures. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { PHYSICAL_PINNED = 1, LOCATION_DEVICE = 1, ACCESS_NONE = 0, ACCESS_READ_WRITE = 3 };

enum { DEVICE_MAPS_FOR_RDMA = 110, POINTER_SYNCS_COPIES = 6, POINTER_IS_FOR_RDMA = 15, CONTEXT_SYNCS_COPIES = 0x80 };

enum { LOCATION_NONE = 0, LOCATION_HOST_NODE = 3, SHARE_BY_DESCRIPTOR = 1, SHARE_ON_WINDOWS = 2 | 4 };
enum { ATTACH_GLOBAL = 1, ATTACH_HOST = 2, ATTACH_SINGLE = 4 };

/* CUmemLocation */
struct memory_location {
    int type, id;
};

/* CUmemAllocationProp */
struct physical_memory {
    int type, handle_types;
    int location_type, gpu;
    void *windows_only;
    uint8_t compression, is_for_rdma, rest[6];
};

/* CUmemAccessDesc */
struct memory_access {
    int location_type, gpu;
    int flags;
};

/* CUipcMemHandle. NVIDIA does not document it, so compare these fields with what they should hold before use. */
struct __attribute__((packed)) ipc_memory {
    uint64_t context, process;
    uint64_t size;
    uint32_t pages;
    uint32_t offset; /* of the allocation, in the pages that the other process maps */
    uint64_t rest[4];
};

/* The start of CUmemPoolProps. */
struct pool_properties {
    int type, handle_types;
    int location_type, gpu;
    void *windows_only;
    size_t size_max; /* or 0 */
};

enum { POOL_BYTES_IN_USE = 7 };

enum { RESOURCE_LINEAR = 2, RESOURCE_PITCHED = 3 };

/* The start of CUDA_RESOURCE_DESC and cudaResourceDesc. */
struct texture_resource {
    int type;
    uintptr_t address;
};
