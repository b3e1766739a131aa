// What RDMA needs of a block.
#include "cases.h"

// Variant 1 is for guards, which align a block by its end.
CASE(exports_for_rdma) {
    for (size_t size : {2 << 20, 6 << 20, (3 << 20) + 4096}) {
        char *block;
        int file = -1;
        unsigned is_capable = 0;
        cudaMalloc(&block, size);
        if (!variant || size % (2 << 20) == 0) printf("%zu ", size_t(block) % (2 << 20));
        show(cuMemGetHandleForAddressRange(&file, CUdeviceptr(block), size, CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD, 0));
        cuPointerGetAttribute(&is_capable, CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE, CUdeviceptr(block));
        show(is_capable);
        unsigned syncs = 1;
        show(cuPointerSetAttribute(&syncs, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, CUdeviceptr(block)));
        if (file >= 0) close(file);
        cudaFree(block);
    }
}
