// Mistakes with registered, managed and virtual memory, pools and IPC.
#include <sys/mman.h>

#include "cases_causes.h"

#if CUDART_VERSION >= 13000

static char *new_pages(size_t size, int protection = PROT_READ | PROT_WRITE) {
    return (char *)mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

CASE(causes_registrations) {
    char *pages = new_pages(1 << 16), *holed = new_pages(1 << 18), *pinned = (char *)new_flag();
    void *result;
    CUdeviceptr address;
    size_t pitch;
    cudaHostRegister(pages + 8192, 8000, 0);
    show(cudaHostRegister(pages + 8192, 8000, 0));
    show(cuMemHostRegister(pages, 12288, 0));
    show(cudaHostRegister(pages + 8192 + 8064, 64, 0));
    show(cudaHostRegister(pinned, 4, 0));
    show(cudaHostRegister(data, 1024, 0));
    show(cudaHostRegister(new_managed(4096), 4096, 0));
    show(cudaHostRegister(nullptr, 4096, 0));
    show(cudaHostRegister(holed, 0, 0));
    show(cudaHostRegister(holed, 4096, 0x100));
    show(cudaHostRegister(new_pages(4096, PROT_READ), 4096, 0));
    munmap(holed + (1 << 16), 1 << 16);
    show(cudaHostRegister(holed, 1 << 18, 0));
    show(cudaHostGetDevicePointer(&result, holed, 0));
    show(cuMemHostGetDevicePointer(&address, data, 0));
    show(cudaHostGetDevicePointer(&result, pinned, 1));
    show(cudaHostAlloc(&result, 64, 0x100));
    show(cuMemAlloc(&address, 0));
    show(cuMemAllocPitch(&address, &pitch, 64, 4, 1));
}

CASE(causes_managed) {
    char *managed = new_managed(4096), *gone = new_managed(4096), *pageable = new_pages(4096);
    cudaStream_t stream = new_stream();
    void *result;
    CUdeviceptr address;
    int value[2];
    cudaFree(gone);
    show(cudaMallocManaged(&result, 64, 0));
    show(cudaMallocManaged(&result, 64, cudaMemAttachSingle));
    show(cuMemAllocManaged(&address, 0, CU_MEM_ATTACH_GLOBAL));
    show(cudaMemPrefetchAsync(data, 1024, GPU_0, 0));
    show(cudaMemPrefetchAsync(pageable, 1024, GPU_0, 0));
    show(cudaMemPrefetchAsync(new_flag(), 4, GPU_0, 0));
    show(cudaMemPrefetchAsync(gone, 1024, GPU_0, 0));
    show(cudaMemPrefetchAsync(nullptr, 1024, GPU_0, 0));
    show(cudaMemPrefetchAsync(managed, 16384, GPU_0, 0));
    show(cudaMemPrefetchAsync(managed, 0, GPU_0, 0));
    show(cudaMemPrefetchAsync(managed, 4096, GPU_99, 0));
    show(cudaMemPrefetchAsync(managed, 4096, cudaMemLocation{}, 0));
    show(cudaMemPrefetchAsync(managed, 4096, GPU_0, 1));
    show(cudaMemAdvise(data, 1024, cudaMemAdviseSetReadMostly, GPU_0));
    show(cuMemAdvise(CUdeviceptr(managed), 16384, CU_MEM_ADVISE_SET_READ_MOSTLY, ON_GPU_0.location));
    show(cudaMemAdvise(managed, 4096, cudaMemoryAdvise(0), GPU_0));
    show(cudaMemAdvise(managed, 4096, cudaMemAdviseSetPreferredLocation, GPU_99));
    show(cudaMemAdvise(managed, 4096, cudaMemAdviseSetAccessedBy, cudaMemLocation{cudaMemLocationTypeHostNuma}));
    show(cudaMemRangeGetAttribute(value, 8, cudaMemRangeAttributeReadMostly, managed, 4096));
    show(cudaMemRangeGetAttribute(value, 4, cudaMemRangeAttributeReadMostly, data, 1024));
    show(cudaStreamAttachMemAsync(stream, data));
    show(cudaStreamAttachMemAsync(stream, managed, 100));
    show(cudaStreamAttachMemAsync(stream, managed + 64));
    show(cudaStreamAttachMemAsync(stream, managed, 0, 8));
    show(cudaStreamAttachMemAsync(nullptr, managed, 0, cudaMemAttachSingle));
}

CASE(causes_virtual) {
    CUmemGenericAllocationHandle memory, large, refused;
    CUdeviceptr range, other;
    int descriptor;
    show(cuMemCreate(&refused, 1000000, &ON_GPU_0, 0));
    show(cuMemCreate(&refused, 0, &ON_GPU_0, 0));
    show(cuMemCreate(&refused, GRANULE, &ON_GPU_0, 1));
    show(cuMemCreate(&refused, GRANULE, nullptr, 0));
    show(cuMemCreate(&refused, GRANULE, WITH(ON_GPU_0, it.type = CU_MEM_ALLOCATION_TYPE_INVALID), 0));
    show(cuMemCreate(&refused, GRANULE, WITH(ON_GPU_0, it.location.type = CU_MEM_LOCATION_TYPE_INVALID), 0));
    show(cuMemCreate(&refused, GRANULE, WITH(ON_GPU_0, it.location.id = 99), 0));
    show(cuMemAddressReserve(&other, 1000000, 0, 0, 0));
    show(cuMemAddressReserve(&other, 65536, 0, 0, 0));
    show(cuMemAddressReserve(&other, GRANULE, 3000, 0, 0));
    show(cuMemAddressReserve(&other, GRANULE, 0, 100, 0));
    cuMemCreate(&memory, GRANULE, &ON_GPU_0, 0);
    cuMemCreate(&large, 2 * GRANULE, &ON_GPU_0, 0);
    cuMemAddressReserve(&range, 4 * GRANULE, 0, 0, 0);
    show(cuMemMap(range, 1000000, 0, memory, 0));
    show(cuMemMap(range + 4096, GRANULE, 0, memory, 0));
    show(cuMemMap(range, 2 * GRANULE, 0, memory, 0));
    show(cuMemMap(range + 3 * GRANULE, 2 * GRANULE, 0, large, 0));
    show(cuMemMap(range, GRANULE, GRANULE, large, 0));
    show(cuMemMap(range, GRANULE, 0, large, 0));
    show(cuMemMap(range, GRANULE, 0, 0, 0));
    show(cuMemMap(CUdeviceptr(1) << 40, GRANULE, 0, memory, 0));
    show(cuMemMap(CUdeviceptr(new_block(2 * GRANULE)), GRANULE, 0, memory, 0));
    cuMemAddressReserve(&range, 4 * GRANULE, 0, 0, 0);
    show(cuMemSetAccess(range, GRANULE, &READ_WRITE, 1));
    show(cudaMemset((void *)range, 0, 4));
    cuMemMap(range, 2 * GRANULE, 0, large, 0);
    show(cuMemMap(range + GRANULE, GRANULE, 0, memory, 0));
    show(cudaMemcpy((void *)range, &descriptor, 4, cudaMemcpyHostToDevice));
    show(cuMemSetAccess(range, 4 * GRANULE, &READ_WRITE, 1));
    show(cuMemSetAccess(range, 1000, &READ_WRITE, 1));
    show(cuMemSetAccess(range, GRANULE, &READ_WRITE, 1));
    show(cuMemSetAccess(range, 2 * GRANULE, &READ_WRITE, 0));
    show(cuMemSetAccess(range, 2 * GRANULE, WITH(READ_WRITE, it.location.id = 99), 1));
    show(cuMemSetAccess(range, 2 * GRANULE, WITH(READ_WRITE, it.location.type = CU_MEM_LOCATION_TYPE_INVALID), 1));
    show(cuMemSetAccess(CUdeviceptr(data), GRANULE, &READ_WRITE, 1));
    show(cuMemExportToShareableHandle(&descriptor, memory, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0));
    show(cuMemImportFromShareableHandle(&refused, (void *)999, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
    show(cuMemImportFromShareableHandle(&refused, &descriptor, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
    show(cuMemUnmap(range, GRANULE));
    show(cuMemUnmap(range, 1000));
    show(cuMemAddressFree(range, GRANULE));
    show(cuMemAddressFree(range + GRANULE, 3 * GRANULE));
    show(cuMemAddressFree(range, 4 * GRANULE));
    cuMemUnmap(range, 2 * GRANULE);
    cuMemAddressFree(range, 4 * GRANULE);
    show(cuMemAddressFree(range, 4 * GRANULE));
    show(cuMemMap(range, GRANULE, 0, memory, 0));
}

CASE(causes_pools) {
    const cudaMemPoolProps properties = {cudaMemAllocationTypePinned, cudaMemHandleTypeNone, GPU_0};
    cudaMemPool_t pool, standard, refused;
    cudaMemPoolPtrExportData exported;
    uint64_t value = 1;
    int descriptor;
    void *block;
    cudaMemPoolCreate(&pool, &properties);
    cudaDeviceGetDefaultMemPool(&standard, 0);
    show(cudaMemPoolCreate(&refused, WITH(properties, it.allocType = cudaMemAllocationTypeInvalid)));
    show(cudaMemPoolCreate(&refused, WITH(properties, it.location.type = cudaMemLocationTypeInvalid)));
    show(cudaMemPoolCreate(&refused, WITH(properties, it.location.id = 99)));
    show(cudaMemPoolCreate(&refused, WITH(properties, it.handleTypes = cudaMemHandleTypeWin32)));
    show(cudaDeviceGetDefaultMemPool(&refused, 99));
    show(cudaMemPoolDestroy(standard));
    show(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &value));
    show(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &value));
    show(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, nullptr));
    show(cudaMemPoolGetAttribute(pool, cudaMemPoolAttr(77), &value));
    show(cudaMemPoolTrimTo(nullptr, 0));
    show(cudaMallocFromPoolAsync(&block, 8, nullptr, nullptr));
    const cudaMemAccessDesc access = {GPU_0, cudaMemAccessFlagsProtReadWrite};
    show(cudaMemPoolSetAccess(pool, WITH(access, it.flags = cudaMemAccessFlagsProtNone), 1));
    show(cudaMemPoolSetAccess(pool, WITH(access, it.location.id = 99), 1));
    show(cudaMemPoolExportToShareableHandle(&descriptor, pool, cudaMemHandleTypePosixFileDescriptor, 0));
    show(cudaMemPoolExportToShareableHandle(&descriptor, standard, cudaMemHandleTypePosixFileDescriptor, 0));
    show(cudaMemPoolImportFromShareableHandle(&refused, (void *)999, cudaMemHandleTypePosixFileDescriptor, 0));
    show(cudaMemPoolExportPointer(&exported, data));
    cudaMallocFromPoolAsync(&block, 8, pool, nullptr);
    show(cudaMemPoolExportPointer(&exported, block));
    cudaMemPoolCreate(&pool, WITH(properties, it.maxSize = 32 << 20));
    show(cudaMallocFromPoolAsync(&block, 256 << 20, pool, nullptr));
}

CASE(causes_ipc) {
    cudaIpcMemHandle_t handle;
    CUmemGenericAllocationHandle memory;
    CUdeviceptr range;
    void *pooled, *opened;
    cudaMallocAsync(&pooled, 64, nullptr);
    cuMemCreate(&memory, GRANULE, &ON_GPU_0, 0);
    cuMemAddressReserve(&range, GRANULE, 0, 0, 0);
    cuMemMap(range, GRANULE, 0, memory, 0);
    char *gone = new_block(64);
    cudaFree(gone);
    show(cudaIpcGetMemHandle(&handle, gone));
    show(cudaIpcGetMemHandle(&handle, new_managed(64)));
    show(cudaIpcGetMemHandle(&handle, new_flag()));
    show(cudaIpcGetMemHandle(&handle, pooled));
    show(cuIpcGetMemHandle((CUipcMemHandle *)&handle, range));
    show(cudaIpcGetMemHandle(&handle, &data));
    show(cudaIpcGetMemHandle(nullptr, data));
    cudaIpcGetMemHandle(&handle, data);
    show(cudaIpcOpenMemHandle(&opened, handle, cudaIpcMemLazyEnablePeerAccess));
    show(cudaIpcOpenMemHandle(&opened, handle, 8));
    show(cudaIpcOpenMemHandle(&opened, cudaIpcMemHandle_t{}, cudaIpcMemLazyEnablePeerAccess));
    char command[64];
    snprintf(command, sizeof command, "env -u LD_PRELOAD /proc/%d/exe exports_and_ends", getpid());
    FILE *child = popen(command, "r");
    if (fread(&handle, sizeof handle, 1, child) != 1) exit(1);
    while (fgetc(child) != EOF) continue;
    pclose(child);
    show(cudaIpcOpenMemHandle(&opened, handle, cudaIpcMemLazyEnablePeerAccess));
}

CASE(exports_and_ends) {
    cudaIpcMemHandle_t handle;
    cudaIpcGetMemHandle(&handle, data);
    fwrite(&handle, sizeof handle, 1, stdout);
}
#endif
