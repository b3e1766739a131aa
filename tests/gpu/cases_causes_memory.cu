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
    // says already-registered: this range is the 8000 bytes that were already registered
    show(cudaHostRegister(pages + 8192, 8000, 0));
    // says already-registered: this range has 4096 of the 8000 bytes that were already registered
    show(cuMemHostRegister(pages, 12288, 0));
    // says already-registered: the range has pinned host memory, of the 4-byte allocation made*, and only
    show(cudaHostRegister(pinned, 4, 0));
    // says wrong-memory: the range has device memory, of the 1024-byte allocation made*, and only ordinary host
    show(cudaHostRegister(data, 1024, 0));
    // says wrong-memory: the range has managed memory, of the 4096-byte allocation made*, and only ordinary host
    show(cudaHostRegister(new_managed(4096), 4096, 0));
    // says null-pointer: ptr is a null pointer
    show(cudaHostRegister(nullptr, 4096, 0));
    // says bad-value: size is 0, which this call does not take
    show(cudaHostRegister(holed, 0, 0));
    // says bad-flags: flags is 0x100, which is no flag
    show(cudaHostRegister(holed, 4096, 0x100));
    // says missing-flag: ptr is memory that the process cannot write
    show(cudaHostRegister(new_pages(4096, PROT_READ), 4096, 0));
    munmap(holed + (1 << 16), 1 << 16);
    // says out-of-range: the size is 262144 bytes, but the process has memory for only 65536 from ptr on
    show(cudaHostRegister(holed, 1 << 18, 0));
    // says wrong-memory: pHost is host memory, but this call needs pinned host memory
    show(cudaHostGetDevicePointer(&result, holed, 0));
    // says wrong-memory: p is device memory, but this call needs pinned host memory
    show(cuMemHostGetDevicePointer(&address, data, 0));
    // says bad-flags: flags is 0x1, but this call takes none
    show(cudaHostGetDevicePointer(&result, pinned, 1));
    // says bad-flags: flags is 0x100, which is no flag
    show(cudaHostAlloc(&result, 64, 0x100));
    // says bad-value: bytesize is 0, which this call does not take
    show(cuMemAlloc(&address, 0));
    // says bad-value: ElementSizeBytes is 1, which this call does not take
    show(cuMemAllocPitch(&address, &pitch, 64, 4, 1));
}

CASE(causes_managed) {
    char *managed = new_managed(4096), *gone = new_managed(4096), *pageable = new_pages(4096);
    cudaStream_t stream = new_stream();
    void *result;
    CUdeviceptr address;
    int value[2];
    cudaFree(gone);
    // says bad-flags: flags is 0, which this call does not take
    show(cudaMallocManaged(&result, 64, 0));
    // says bad-flags: flags is 4, which this call does not take
    show(cudaMallocManaged(&result, 64, cudaMemAttachSingle));
    // says bad-value: bytesize is 0, which this call does not take
    show(cuMemAllocManaged(&address, 0, CU_MEM_ATTACH_GLOBAL));
    // says wrong-memory: devPtr is device memory, but this call needs managed memory
    show(cudaMemPrefetchAsync(data, 1024, GPU_0, 0));
    // says wrong-memory: devPtr is host memory, but this call needs managed memory
    show(cudaMemPrefetchAsync(pageable, 1024, GPU_0, 0));
    // says wrong-memory: devPtr is pinned host memory, but this call needs managed memory
    show(cudaMemPrefetchAsync(new_flag(), 4, GPU_0, 0));
    // says not-allocated: devPtr is the start of an allocation that was already freed, by cudaFree
    show(cudaMemPrefetchAsync(gone, 1024, GPU_0, 0));
    // says null-pointer: devPtr is a null pointer
    show(cudaMemPrefetchAsync(nullptr, 1024, GPU_0, 0));
    // says out-of-range: count is 16384 bytes, from the start of the 4096-byte allocation made*: 12288 too many
    show(cudaMemPrefetchAsync(managed, 16384, GPU_0, 0));
    // says bad-value: count is 0, which this call does not take
    show(cudaMemPrefetchAsync(managed, 0, GPU_0, 0));
    // says no-such-gpu: there is no GPU 99
    show(cudaMemPrefetchAsync(managed, 4096, GPU_99, 0));
    // says bad-value: location.type is 0, which names no location
    show(cudaMemPrefetchAsync(managed, 4096, cudaMemLocation{}, 0));
    // says bad-flags: flags is 0x1, but this call takes none
    show(cudaMemPrefetchAsync(managed, 4096, GPU_0, 1));
    // says wrong-memory: devPtr is device memory, but this call needs managed memory
    show(cudaMemAdvise(data, 1024, cudaMemAdviseSetReadMostly, GPU_0));
    // says out-of-range: count is 16384 bytes, from the start of the 4096-byte allocation made*: 12288 too many
    show(cuMemAdvise(CUdeviceptr(managed), 16384, CU_MEM_ADVISE_SET_READ_MOSTLY, ON_GPU_0.location));
    // says bad-value: advice is 0, which is no cudaMemoryAdvise
    show(cudaMemAdvise(managed, 4096, cudaMemoryAdvise(0), GPU_0));
    // says no-such-gpu: there is no GPU 99
    show(cudaMemAdvise(managed, 4096, cudaMemAdviseSetPreferredLocation, GPU_99));
    // says bad-value: this advice takes a GPU or the host as a whole, and no NUMA node
    show(cudaMemAdvise(managed, 4096, cudaMemAdviseSetAccessedBy, cudaMemLocation{cudaMemLocationTypeHostNuma}));
    // says bad-value: dataSize is 8, but this attribute takes 4 bytes
    show(cudaMemRangeGetAttribute(value, 8, cudaMemRangeAttributeReadMostly, managed, 4096));
    // says wrong-memory: devPtr is device memory, but this call needs managed memory
    show(cudaMemRangeGetAttribute(value, 4, cudaMemRangeAttributeReadMostly, data, 1024));
    // says wrong-memory: devPtr is device memory, but this call needs managed memory
    show(cudaStreamAttachMemAsync(stream, data));
    // says bad-value: only a whole allocation can be attached, but this is 100 bytes of the 4096-byte allocation
    show(cudaStreamAttachMemAsync(stream, managed, 100));
    // says interior-pointer: only a whole allocation can be attached, but this is 64 bytes into the 4096-byte
    show(cudaStreamAttachMemAsync(stream, managed + 64));
    // says bad-flags: flags is 8, which this call does not take
    show(cudaStreamAttachMemAsync(stream, managed, 0, 8));
    // says bad-flags: memory cannot be attached to the legacy default stream alone
    show(cudaStreamAttachMemAsync(nullptr, managed, 0, cudaMemAttachSingle));
}

CASE(causes_virtual) {
    CUmemGenericAllocationHandle memory, large, refused;
    CUdeviceptr range, other;
    int descriptor;
    // says misaligned: size is 1000000, which is not a multiple of the granularity, 2097152 bytes
    show(cuMemCreate(&refused, 1000000, &ON_GPU_0, 0));
    // says bad-value: size is 0, which this call does not take
    show(cuMemCreate(&refused, 0, &ON_GPU_0, 0));
    // says bad-flags: flags is 0x1, but this call takes none
    show(cuMemCreate(&refused, GRANULE, &ON_GPU_0, 1));
    // says null-pointer: prop is a null pointer
    show(cuMemCreate(&refused, GRANULE, nullptr, 0));
    // says bad-value: the properties' type is 0, which is no type of allocation
    show(cuMemCreate(&refused, GRANULE, WITH(ON_GPU_0, it.type = CU_MEM_ALLOCATION_TYPE_INVALID), 0));
    // says bad-value: location.type is 0, which names no location
    show(cuMemCreate(&refused, GRANULE, WITH(ON_GPU_0, it.location.type = CU_MEM_LOCATION_TYPE_INVALID), 0));
    // says no-such-gpu: there is no GPU 99
    show(cuMemCreate(&refused, GRANULE, WITH(ON_GPU_0, it.location.id = 99), 0));
    // says misaligned: size is 1000000, which is not a multiple of the granularity, 2097152 bytes
    show(cuMemAddressReserve(&other, 1000000, 0, 0, 0));
    // says misaligned: size is 65536, which is not a multiple of the granularity, 2097152 bytes
    show(cuMemAddressReserve(&other, 65536, 0, 0, 0));
    // says misaligned: alignment is 3000, which is not a power of two
    show(cuMemAddressReserve(&other, GRANULE, 3000, 0, 0));
    // says misaligned: addr is 0x64, which is not a multiple of the granularity, 2097152 bytes
    show(cuMemAddressReserve(&other, GRANULE, 0, 100, 0));
    cuMemCreate(&memory, GRANULE, &ON_GPU_0, 0);
    cuMemCreate(&large, 2 * GRANULE, &ON_GPU_0, 0);
    cuMemAddressReserve(&range, 4 * GRANULE, 0, 0, 0);
    // says misaligned: size is 1000000, which is not a multiple of the granularity, 2097152 bytes
    show(cuMemMap(range, 1000000, 0, memory, 0));
    // says misaligned: ptr is *, which is not a multiple of the granularity, 2097152 bytes
    show(cuMemMap(range + 4096, GRANULE, 0, memory, 0));
    // says out-of-range: size is 4194304, but the physical memory created* has 2097152 bytes
    show(cuMemMap(range, 2 * GRANULE, 0, memory, 0));
    // says bad-value: offset is 2097152, but must be 0
    show(cuMemMap(range, GRANULE, GRANULE, large, 0));
    // says bad-value: size is 2097152, but the physical memory created* has 4194304 bytes
    show(cuMemMap(range, GRANULE, 0, large, 0));
    // says bad-handle: handle is null, and so no physical memory
    show(cuMemMap(range, GRANULE, 0, 0, 0));
    // says wrong-memory: ptr is in no range from cuMemAddressReserve
    show(cuMemMap(CUdeviceptr(1) << 40, GRANULE, 0, memory, 0));
    // says wrong-memory: ptr is device memory, and in no range from cuMemAddressReserve
    show(cuMemMap(CUdeviceptr(new_block(2 * GRANULE)), GRANULE, 0, memory, 0));
    cuMemAddressReserve(&range, 4 * GRANULE, 0, 0, 0);
    // says not-mapped: nothing is mapped at the start
    show(cuMemSetAccess(range, GRANULE, &READ_WRITE, 1));
    // says not-mapped: devPtr is at offset 0 of the range reserved*, where no memory is mapped
    show(cudaMemset((void *)range, 0, 4));
    cuMemMap(range, 2 * GRANULE, 0, large, 0);
    // says already-mapped: the range overlaps the 4194304-byte allocation mapped
    show(cuMemMap(range + GRANULE, GRANULE, 0, memory, 0));
    // says not-mapped: dst is in the 4194304-byte allocation mapped*, but GPU 0 has been given no access to it
    show(cudaMemcpy((void *)range, &descriptor, 4, cudaMemcpyHostToDevice));
    // says not-mapped: only the first 4194304 of the range's 8388608 bytes are mapped
    show(cuMemSetAccess(range, 4 * GRANULE, &READ_WRITE, 1));
    // says misaligned: size is 1000, which is not a multiple of the granularity, 2097152 bytes
    show(cuMemSetAccess(range, 1000, &READ_WRITE, 1));
    // says bad-value: the range takes in only a part of the 4194304-byte allocation mapped
    show(cuMemSetAccess(range, GRANULE, &READ_WRITE, 1));
    // says bad-value: count is 0, which this call does not take
    show(cuMemSetAccess(range, 2 * GRANULE, &READ_WRITE, 0));
    // says no-such-gpu: there is no GPU 99
    show(cuMemSetAccess(range, 2 * GRANULE, WITH(READ_WRITE, it.location.id = 99), 1));
    // says bad-value: desc?0?.location.type is 0, which names no location
    show(cuMemSetAccess(range, 2 * GRANULE, WITH(READ_WRITE, it.location.type = CU_MEM_LOCATION_TYPE_INVALID), 1));
    // says wrong-memory: ptr is device memory, and in no range from cuMemAddressReserve
    show(cuMemSetAccess(CUdeviceptr(data), GRANULE, &READ_WRITE, 1));
    // says missing-flag: the physical memory created* has requestedHandleTypes 0x0, so it cannot be exported as
    show(cuMemExportToShareableHandle(&descriptor, memory, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0));
    // says bad-ipc-handle: file descriptor 999 is not open in this process
    show(cuMemImportFromShareableHandle(&refused, (void *)999, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
    // says bad-ipc-handle: osHandle is an address, but must be the file descriptor itself
    show(cuMemImportFromShareableHandle(&refused, &descriptor, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
    // says bad-value: the range takes in only a part of the 4194304-byte allocation mapped
    show(cuMemUnmap(range, GRANULE));
    // says misaligned: size is 1000, which is not a multiple of the granularity, 2097152 bytes
    show(cuMemUnmap(range, 1000));
    // says already-mapped: the range still holds the 4194304-byte allocation mapped
    show(cuMemAddressFree(range, 4 * GRANULE));
    cuMemUnmap(range, 2 * GRANULE);
    // says bad-value: this is 2097152 bytes at offset 0 of the range reserved*, which has 8388608 and can only
    show(cuMemAddressFree(range, GRANULE));
    // says interior-pointer: this is 6291456 bytes at offset 2097152 of the range reserved*, which has 8388608
    show(cuMemAddressFree(range + GRANULE, 3 * GRANULE));
    cuMemAddressFree(range, 4 * GRANULE);
    // says likely destroyed-handle: ptr is in the range reserved*, which was already freed by cuMemAddressFree
    show(cuMemAddressFree(range, 4 * GRANULE));
    // says likely destroyed-handle: ptr is in the range reserved*, which was already freed by cuMemAddressFree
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
    // says bad-value: the properties' allocType is 0, which is no type of allocation
    show(cudaMemPoolCreate(&refused, WITH(properties, it.allocType = cudaMemAllocationTypeInvalid)));
    // says bad-value: location.type is 0, which names no location
    show(cudaMemPoolCreate(&refused, WITH(properties, it.location.type = cudaMemLocationTypeInvalid)));
    // says no-such-gpu: there is no GPU 99
    show(cudaMemPoolCreate(&refused, WITH(properties, it.location.id = 99)));
    // says bad-flags: the properties ask for a type of handle that only Windows has
    show(cudaMemPoolCreate(&refused, WITH(properties, it.handleTypes = cudaMemHandleTypeWin32)));
    // says no-such-gpu: there is no GPU 99
    show(cudaDeviceGetDefaultMemPool(&refused, 99));
    // says bad-handle: this is a GPU's default pool, from cudaDeviceGetDefaultMemPool*, which cannot be destroyed
    show(cudaMemPoolDestroy(standard));
    // says bad-value: cudaMemPoolAttrUsedMemCurrent can only be read
    show(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &value));
    // says bad-value: CU_MEMPOOL_ATTR_USED_MEM_HIGH can only be reset to 0, but the value is 1
    show(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &value));
    // says bad-value: attr is 77, which is no cudaMemPoolAttr
    show(cudaMemPoolGetAttribute(pool, cudaMemPoolAttr(77), &value));
    // says bad-handle: memPool is null, and so no pool
    show(cudaMemPoolTrimTo(nullptr, 0));
    // says bad-handle: memPool is null, and so no pool
    show(cudaMallocFromPoolAsync(&block, 8, nullptr, nullptr));
    const cudaMemAccessDesc access = {GPU_0, cudaMemAccessFlagsProtReadWrite};
    // says bad-value: descList?0? takes access away from GPU 0, on which the pool created* lies
    show(cudaMemPoolSetAccess(pool, WITH(access, it.flags = cudaMemAccessFlagsProtNone), 1));
    // says no-such-gpu: there is no GPU 99
    show(cudaMemPoolSetAccess(pool, WITH(access, it.location.id = 99), 1));
    // says missing-flag: the pool created* has handleTypes 0x0, so it cannot be exported as
    show(cudaMemPoolExportToShareableHandle(&descriptor, pool, cudaMemHandleTypePosixFileDescriptor, 0));
    // says bad-handle: this is a GPU's default pool, from cudaDeviceGetDefaultMemPool*, which cannot be shared
    show(cudaMemPoolExportToShareableHandle(&descriptor, standard, cudaMemHandleTypePosixFileDescriptor, 0));
    // says bad-ipc-handle: file descriptor 999 is not open in this process
    show(cudaMemPoolImportFromShareableHandle(&refused, (void *)999, cudaMemHandleTypePosixFileDescriptor, 0));
    // says wrong-memory: ptr is device memory, but this call needs memory from a pool
    show(cudaMemPoolExportPointer(&exported, data));
    cudaMallocFromPoolAsync(&block, 8, pool, nullptr);
    // says missing-flag: ptr is from the pool created*, whose handleTypes is 0, so it cannot be shared
    show(cudaMemPoolExportPointer(&exported, block));
    cudaMemPoolCreate(&pool, WITH(properties, it.maxSize = 32 << 20));
    // says out-of-memory: it asks for 268435456 bytes*, but the pool created* has a maxSize of 33554432 bytes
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
    // says not-allocated: devPtr is the start of an allocation that was already freed, by cudaFree
    show(cudaIpcGetMemHandle(&handle, gone));
    // says wrong-memory: devPtr is managed memory, but this call needs memory from cudaMalloc
    show(cudaIpcGetMemHandle(&handle, new_managed(64)));
    // says wrong-memory: devPtr is pinned host memory, but this call needs memory from cudaMalloc
    show(cudaIpcGetMemHandle(&handle, new_flag()));
    // says wrong-memory: devPtr is stream-ordered memory, but this call needs memory from cudaMalloc
    show(cudaIpcGetMemHandle(&handle, pooled));
    // says wrong-memory: dptr is mapped virtual memory, but this call needs memory from cudaMalloc
    show(cuIpcGetMemHandle((CUipcMemHandle *)&handle, range));
    // says wrong-memory: devPtr is host memory (a global variable), but this call needs memory from cudaMalloc
    show(cudaIpcGetMemHandle(&handle, &data));
    cudaIpcGetMemHandle(&handle, data);
    // says bad-ipc-handle: the handle is from this very process, and only another can open it
    show(cudaIpcOpenMemHandle(&opened, handle, cudaIpcMemLazyEnablePeerAccess));
    // says bad-flags: flags is 8
    show(cudaIpcOpenMemHandle(&opened, handle, 8));
    // says bad-flags: flags is 0
    show(cudaIpcOpenMemHandle(&opened, handle, 0));
    // says bad-ipc-handle: the handle is all zeros
    show(cudaIpcOpenMemHandle(&opened, cudaIpcMemHandle_t{}, cudaIpcMemLazyEnablePeerAccess));
    char command[64];
    snprintf(command, sizeof command, "env -u LD_PRELOAD /proc/%d/exe exports_and_ends", getpid());
    FILE *child = popen(command, "r");
    if (fread(&handle, sizeof handle, 1, child) != 1) exit(1);
    while (fgetc(child) != EOF) continue;
    pclose(child);
    // says likely bad-ipc-handle: the handle is from process *, which has ended, or is in another container or
    show(cudaIpcOpenMemHandle(&opened, handle, cudaIpcMemLazyEnablePeerAccess));
}

CASE(exports_and_ends) {
    cudaIpcMemHandle_t handle;
    cudaIpcGetMemHandle(&handle, data);
    fwrite(&handle, sizeof handle, 1, stdout);
}
#endif
