/* Mistakes with registered, managed and virtual memory, pools and IPC. See scripted.h. */
#include <sys/mman.h>
#include <unistd.h>

#include "scripted.h"

#define AT(type, id) ((struct location){type, id})

enum { GRANULE = 4096, LARGE = 1 << 16 };

static char *new_pages(size_t size, int protection) {
    return mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

SCENARIO(host_causes) {
    char *pages = new_pages(4 * LARGE, PROT_READ | PROT_WRITE), *block = allocated(4000), *managed;
    DRIVER(cuMemAllocManaged)((void **)&managed, 1000, 1);
    DRIVER(cuMemHostRegister_v2)(pages + 1000, 2000, 0);
    // says already-registered: this range is the 2000 bytes that were already registered at host_causes*HostUnregister
    RETURNS(712, cuMemHostRegister, pages + 1000, 2000, 0);
    // says already-registered: this range has 500 of the 2000 bytes
    RETURNS(712, cuMemHostRegister, pages, 1500, 0);
    // says none: failed
    RETURNS(712, cuMemHostRegister, pages + 3000, 8, 0);
    // says wrong-memory: the range has device memory
    RETURNS(1, cuMemHostRegister, block, 8, 0);
    // says bad-value: bytesize is 0
    RETURNS(1, cuMemHostRegister, pages, 0, 0);
    // says missing-flag: CU_MEMHOSTREGISTER_READ_ONLY
    RETURNS(1, cuMemHostRegister, new_pages(LARGE, PROT_READ), 8, 0);
    // says none: failed
    RETURNS(1, cuMemHostRegister, pages + LARGE, 8, 0);
    munmap(pages + 2 * LARGE, LARGE);
    // says out-of-range: the size is 196600 bytes, but the process has memory for only 65528 from p on
    RETURNS(1, cuMemHostRegister, pages + LARGE + 8, 3 * LARGE - 8, 0);
    // says wrong-memory: p is host memory*needs pinned host memory
    RETURNS(1, cuMemHostGetDevicePointer, RESULT, pages + LARGE, 0);

    // says bad-flags: flags is 0*CU_MEM_ATTACH_GLOBAL or
    RETURNS(1, cuMemAllocManaged, RESULT, 8, 0);
    // says wrong-memory: devPtr is device memory, but this call needs managed memory
    RETURNS(1, cuMemPrefetchAsync, block, 8, AT(1, 0), 0, NULL);
    // says out-of-range: count is 1000 bytes, from 8 bytes into the 1000-byte allocation*8 too many
    RETURNS(1, cuMemPrefetchAsync, managed + 8, 1000, AT(1, 0), 0, NULL);
    // says none: failed
    RETURNS(1, cuMemPrefetchAsync, managed, 1000, AT(1, 0), 0, NULL);
    // says bad-value: location.type is 0
    RETURNS(1, cuMemPrefetchAsync, managed, 1000, AT(0, 0), 0, NULL);
    // says no-such-gpu: there is no GPU 7
    RETURNS(1, cuMemAdvise, managed, 1000, 3, AT(1, 7));
    // says none: failed
    RETURNS(1, cuMemAdvise, managed, 1000, 1, AT(1, 7));
    // says bad-value: dataSize is 8
    RETURNS(1, cuMemRangeGetAttribute, RESULT, 8, 1, managed, 1000);
    // says bad-value: only a whole allocation can be attached, but this is 100 bytes of
    RETURNS(1, cuStreamAttachMemAsync, new_stream(), managed, 100, ATTACH_SINGLE);
    // says bad-flags: the legacy default stream
    RETURNS(1, cuStreamAttachMemAsync, NULL, managed, 0, ATTACH_SINGLE);
}

SCENARIO(virtual_causes) {
    struct physical_memory properties = {PHYSICAL_PINNED, 0, LOCATION_DEVICE};
    struct memory_access access = {LOCATION_DEVICE, 0, ACCESS_READ_WRITE};
    void *memory = MAKE(cuMemCreate, 2 * GRANULE, &properties, 0);
    char *range;
    DRIVER(cuMemAddressReserve)((void **)&range, 4 * GRANULE, 0, NULL, 0);
    // says misaligned: size is 5000*granularity, 4096 bytes*round it up to 8192
    RETURNS(1, cuMemCreate, RESULT, 5000, &properties, 0);
    // says bad-value: type is 0*CU_MEM_ALLOCATION_TYPE_PINNED
    RETURNS(1, cuMemCreate, RESULT, GRANULE, &(struct physical_memory){0}, 0);
    // says none: failed
    RETURNS(1, cuMemCreate, RESULT, GRANULE, WILD, 0);
    // says misaligned: alignment is 3000
    RETURNS(1, cuMemAddressReserve, RESULT, GRANULE, 3000, NULL, 0);
    // says likely out-of-range: 8192 bytes at offset 12288 of the range reserved at virtual_causes*4096 too many
    RETURNS(1, cuMemMap, range + 3 * GRANULE, 2 * GRANULE, 0, memory, 0);
    // says out-of-range: size is 12288, but the physical memory created at*has 8192 bytes
    RETURNS(801, cuMemMap, range, 3 * GRANULE, 0, memory, 0);
    // says bad-value: offset is 4096
    RETURNS(801, cuMemMap, range, GRANULE, GRANULE, memory, 0);
    // says wrong-memory: in no range from cuMemAddressReserve
    RETURNS(1, cuMemMap, WILD, GRANULE, 0, memory, 0);
    // says bad-value: can only be freed whole
    RETURNS(1, cuMemAddressFree, range, GRANULE);
    // says not-mapped: offset 0 of the range reserved at*where no memory is mapped
    RETURNS(1, cuMemsetD8, range, 0, 8);
    DRIVER(cuMemMap)(range, 2 * GRANULE, 0, 0, 0);
    // says not-mapped: GPU 0 has been given no access*cuMemSetAccess
    RETURNS(1, cuMemsetD8, range, 0, 8);
    // says already-mapped: overlaps the 8192-byte allocation mapped at virtual_causes
    RETURNS(1, cuMemMap, range + GRANULE, 2 * GRANULE, 0, memory, 0);
    // says not-mapped: only the first 8192 of the range's 16384 bytes
    RETURNS(1, cuMemSetAccess, range, 4 * GRANULE, &access, 1);
    // says none: failed
    RETURNS(1, cuMemSetAccess, range, 2 * GRANULE, &access, 1);
    // says bad-value: only a part of the 8192-byte
    RETURNS(1, cuMemUnmap, range, GRANULE);
    // says already-mapped: still holds
    RETURNS(1, cuMemAddressFree, range, 4 * GRANULE);
    // says missing-flag: requestedHandleTypes 0x0*POSIX_FILE_DESCRIPTOR
    RETURNS(1, cuMemExportToShareableHandle, RESULT, memory, SHARE_BY_DESCRIPTOR, 0);
    // says bad-ipc-handle: file descriptor 999 is not open*SCM_RIGHTS
    RETURNS(999, cuMemImportFromShareableHandle, RESULT, 999, SHARE_BY_DESCRIPTOR);
    // says wrong-memory: mapped virtual memory*cuMemExportToShareableHandle
    RETURNS(1, cuIpcGetMemHandle, RESULT, range);
}

SCENARIO(pool_causes) {
    // says bad-value: location.type is 0
    RETURNS(1, cuMemPoolCreate, RESULT, &(struct pool_properties){PHYSICAL_PINNED, .size_max = 1});
    // says none: failed
    RETURNS(1, cuMemPoolCreate, RESULT, &(struct pool_properties){2, .size_max = 1});
    void *pool = MAKE(cuMemPoolCreate, &(struct pool_properties){1, 0, LOCATION_DEVICE, 1, NULL, 1000});
    void *standard = MAKE(cuDeviceGetDefaultMemPool, 0);
    // says no-such-gpu: there is no GPU 9
    RETURNS(1, cuMemPoolCreate, RESULT, &(struct pool_properties){1, 0, LOCATION_DEVICE, 9});
    // says bad-handle: a GPU's default pool*cannot be destroyed
    RETURNS(1, cuMemPoolDestroy, standard);
    // says bad-value: USED_MEM_CURRENT can only be read
    RETURNS(1, cuMemPoolSetAttribute, pool, 7, RESULT);
    // says bad-value: can only be reset to 0, but the value is 5
    RETURNS(1, cuMemPoolSetAttribute, pool, 8, &(uint64_t){5});
    // says bad-value: takes access away from GPU 1
    RETURNS(101, cuMemPoolSetAccess, pool, &(struct memory_access){LOCATION_DEVICE, 1}, 1);
    // says none: failed
    RETURNS(101, cuMemPoolSetAccess, pool, &(struct memory_access){LOCATION_DEVICE, 0}, 1);
    // says out-of-memory: it asks for 2000 bytes, but the pool created at*has a maxSize of 1000 bytes
    RETURNS(2, cuMemAllocFromPoolAsync, RESULT, 2000, pool, NULL);
    // says bad-ipc-handle: all zeros
    RETURNS(1, cuIpcOpenMemHandle, RESULT, (struct ipc_memory){0}, 1);
    // says bad-ipc-handle: from this very process
    RETURNS(201, cuIpcOpenMemHandle, RESULT, (struct ipc_memory){.process = getpid()}, 1);
    // says likely bad-ipc-handle: process 2000000000, which has ended
    RETURNS(400, cuIpcOpenMemHandle, RESULT, (struct ipc_memory){.process = 2000000000}, 1);
    // says none: failed
    RETURNS(400, cuIpcOpenMemHandle, RESULT, (struct ipc_memory){.process = getppid()}, 1);
}
