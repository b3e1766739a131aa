/* The fake driver: its memory. As on a real GPU, the host faults on a device address; the bytes lie elsewhere. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "api/memory_abi.h"
#include "fake_gpu.h"

enum { ADDRESSES = 1 << 30, GRANULE = 512, PAGE = 4096, LARGE_PAGE = 2 << 20, BLOCKS_MAX = 4096 };
enum kind { DEVICE = 1, MANAGED = 2, PINNED = 4, REGISTERED = 8, POOLED = 16, MAPPED = 32, SHARED = 64 };
enum { ON_GPU = DEVICE | POOLED | MAPPED | SHARED };

static struct block {
    char *start;
    size_t size;
    enum kind kind;
    struct context *context;
    _Atomic int opens;
    unsigned reached_by; /* a bit for each GPU */
    bool lacks_rdma;
} blocks[BLOCKS_MAX];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char *addresses, *bytes;
static bool is_unmapped[ADDRESSES / GRANULE];
static size_t addresses_used;
static _Atomic size_t used;

static size_t total(void) { return strtoul(getenv("FAKE_MEBIBYTES") ?: "1", NULL, 10) << 20; }

static size_t rounded(size_t size) { return (size + GRANULE - 1) / GRANULE * GRANULE; }

/* With FAKE_WHOLE_PAGES a large plain allocation takes whole pages, as on a real GPU. */
static size_t taken_by(size_t size, enum kind kind) {
    if (kind == DEVICE && size > LARGE_PAGE / 2 && getenv("FAKE_WHOLE_PAGES"))
        return (size + LARGE_PAGE - 1) / LARGE_PAGE * LARGE_PAGE;
    return kind & ON_GPU ? rounded(size) : 0;
}

unsigned char *fake_byte_at(uintptr_t address) {
    size_t offset = address - (uintptr_t)addresses;
    return offset < ADDRESSES && !is_unmapped[offset / GRANULE] ? (unsigned char *)bytes + offset : NULL;
}

static void set_unmapped(const char *start, size_t size, bool value) {
    memset(is_unmapped + (start - addresses) / GRANULE, value, size / GRANULE);
}

/* Addresses are not used again, so this does to freed memory what its next owner would. */
int memory_spoil(const uint64_t *words) {
    memset(bytes + (words[0] - (uintptr_t)addresses), 0x55, words[1]);
    return 0;
}

static struct block *block_at(const void *pointer) {
    for (struct block *block = blocks; block < blocks + BLOCKS_MAX && block->kind; block++) {
        if (block->opens && (uintptr_t)pointer - (uintptr_t)block->start < block->size) return block;
    }
    return NULL;
}

static int add(void *start, size_t size, enum kind kind) {
    pthread_mutex_lock(&mutex);
    struct block *block = blocks;
    while (block->opens) block++;
    /* block_at takes no lock, so `kind` is never 0 meanwhile, and `opens` comes last. */
    block->start = start;
    block->size = size;
    block->kind = kind;
    block->context = primary_of(current_context());
    block->reached_by = block->lacks_rdma = 0;
    block->opens = 1;
    used += taken_by(size, kind);
    pthread_mutex_unlock(&mutex);
    return 0;
}

/* A granule stays free after each block that does not fill its last one. */
static int reserve(void **pointer, size_t size, size_t alignment) {
    if (fake_state() || !pointer) return fake_state() ?: 1;
    pthread_mutex_lock(&mutex);
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    if (!addresses) addresses = mmap(NULL, ADDRESSES, PROT_NONE, flags, -1, 0);
    if (!bytes) bytes = mmap(NULL, ADDRESSES, PROT_READ | PROT_WRITE, flags, -1, 0);
    bool fits = size <= total() - used && size + alignment + 3 * GRANULE <= ADDRESSES - addresses_used;
    if (fits) addresses_used += -(uintptr_t)(addresses + GRANULE + addresses_used) % alignment;
    if (fits) *pointer = addresses + GRANULE + addresses_used;
    if (fits) addresses_used += rounded(size) + (size % GRANULE ? GRANULE : 0);
    pthread_mutex_unlock(&mutex);
    return fits ? 0 : 2;
}

int cuMemAddressReserve(void **pointer, size_t size, size_t alignment, void *wanted, uint64_t flags) {
    int code = reserve(pointer, size, size > LARGE_PAGE / 2 ? LARGE_PAGE : PAGE);
    if (!code) set_unmapped(*pointer, size, true);
    return code;
}

/* Its words depend on the size, and come more than once. */
static int refuse_vast(size_t size) {
    fake_refuse(2, size % LARGE_PAGE ? "an odd size" : "no room for terabytes");
    return fake_refuse(2, "no room for terabytes\nReturning 2");
}

static int allocate(void **pointer, size_t size, enum kind kind) {
    size_t alignment = kind == DEVICE && size > LARGE_PAGE / 2 ? LARGE_PAGE : GRANULE;
    if (kind & ON_GPU && size >> 44 && !fake_state()) return refuse_vast(size);
    if (taken_by(size, kind) > total() - used) return fake_state() ?: 2;
    if (kind & ON_GPU) return reserve(pointer, size, alignment) ?: add(*pointer, size, kind);
    if (fake_state() || size > total()) return fake_state() ?: 2;
    *pointer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return add(*pointer, size, kind);
}

static int release(const void *pointer, int kinds) {
    if (fake_state()) return fake_state();
    struct block *block = block_at(pointer);
    if (!block || block->start != pointer || !(block->kind & kinds)) return 1;
    if (block->opens == 1) used -= taken_by(block->size, block->kind);
    block->opens--;
    return 0;
}

int cuMemAlloc_v2(void **pointer, size_t size) { return allocate(pointer, size, DEVICE); }
int cuMemAllocManaged(void **pointer, size_t size, unsigned flags) { return allocate(pointer, size, MANAGED); }
int cuMemHostAlloc(void **pointer, size_t size, unsigned flags) { return allocate(pointer, size, PINNED); }
int cuMemAllocAsync(void **pointer, size_t size, void *stream) { return allocate(pointer, size, POOLED); }
int cuMemMap(void *pointer, size_t size, size_t offset, uint64_t handle, uint64_t flags) {
    set_unmapped(pointer, size, false);
    add(pointer, size, MAPPED);
    block_at(pointer)->lacks_rdma = !(handle % 2);
    return 0;
}

/* A handle is the size, plus 1 if the memory is fit for RDMA. */
int cuMemCreate(uint64_t *handle, size_t size, const void *properties, uint64_t flags) {
    if (fake_state() || size > total() - used) return fake_state() ?: 2;
    used += size;
    *handle = size + (properties && ((const struct physical_memory *)properties)->is_for_rdma);
    return 0;
}

int cuMemRelease(uint64_t handle) {
    used -= handle - handle % 2;
    return 0;
}

int cuMemAddressFree(void *pointer, size_t size) { return 0; }

int cuMemGetAllocationGranularity(size_t *granule, const void *properties, int option) {
    *granule = PAGE;
    return 0;
}

int cuMemSetAccess(void *pointer, size_t size, const struct memory_access *access, size_t count) {
    block_at(pointer)->reached_by |= (access->flags != ACCESS_NONE) << access->gpu;
    return 0;
}

int fake_can_access(int device, const void *pointer) { return (int)(block_at(pointer)->reached_by >> device & 1); }

int cuMemAllocPitch_v2(void **pointer, size_t *pitch, size_t width, size_t height, unsigned element) {
    *pitch = (width + GRANULE - 1) / GRANULE * GRANULE;
    return allocate(pointer, *pitch * height, DEVICE);
}

int cuMemHostRegister_v2(void *memory, size_t size, unsigned flags) {
    return fake_state() ?: block_at(memory) ? 712 : add(memory, size, REGISTERED);
}

int cuIpcGetMemHandle(struct ipc_handle *handle, void *pointer) {
    const struct block *block = block_at(pointer);
    if (!block || block->kind != DEVICE) return 1;
    struct ipc_memory known = {.size = block->size, .offset = (uintptr_t)block->start % LARGE_PAGE};
    memcpy(handle, getenv("FAKE_OTHER_HANDLES") ? &(struct ipc_memory){0} : &known, sizeof known);
    return 0;
}

/* Every handle stands for the same 4096 bytes. */
int cuIpcOpenMemHandle_v2(void **pointer, struct ipc_handle handle, unsigned flags) {
    static void *opened;
    if (!opened || !block_at(opened)) return allocate(&opened, 4096, SHARED) ?: (*pointer = opened, 0);
    block_at(opened)->opens++;
    *pointer = opened;
    return 0;
}

int cuMemFree_v2(void *pointer) {
    errno = EDOM; /* the real one changes errno too, and the program must see that */
    struct block block = block_at(pointer) ? *block_at(pointer) : (struct block){0};
    int code = (block.kind == DEVICE && block.start == pointer ? cuCtxSynchronize() : 0)
                   ?: release(pointer, DEVICE | MANAGED | POOLED);
    if (!code && block.kind & ON_GPU) memory_spoil((uint64_t[]){(uintptr_t)pointer, block.size});
    return code;
}

int cuMemFreeAsync(void *pointer, void *stream) {
    struct block block = block_at(pointer) ? *block_at(pointer) : (struct block){0};
    int code = block.kind == MANAGED ? 801 : release(pointer, DEVICE | POOLED);
    if (!code)
        gpu_queue(stream_of(stream),
                  (struct operation){.code = memory_spoil, .words = {(uintptr_t)pointer, block.size}});
    return code;
}

int cuMemFreeHost(void *pointer) { return release(pointer, PINNED); }
int cuMemHostUnregister(void *pointer) { return block_at(pointer) ? release(pointer, REGISTERED) : 713; }
int cuIpcCloseMemHandle(void *pointer) { return release(pointer, SHARED); }

int cuMemUnmap(void *pointer, size_t size) {
    for (char *at = pointer; at < (char *)pointer + size && block_at(at);) {
        size_t mapped = block_at(at)->size;
        if (release(at, MAPPED)) return 1;
        set_unmapped(at, mapped, true);
        at += mapped;
    }
    return 0;
}

void memory_reset(const struct context *context) {
    for (struct block *block = blocks; block < blocks + BLOCKS_MAX && block->kind; block++) {
        if (block->context != context || block->kind & (POOLED | MAPPED)) continue;
        if (block->opens) used -= taken_by(block->size, block->kind);
        block->opens = 0;
    }
}

int cuMemHostGetDevicePointer_v2(void **address, void *memory, unsigned flags) {
    *address = memory;
    return fake_state();
}

int cuDeviceTotalMem_v2(size_t *all, int device) {
    *all = total();
    return 0;
}

int cuMemGetInfo_v2(size_t *available, size_t *all) {
    *available = total() - used;
    *all = total();
    return fake_state();
}

int cuMemGetAddressRange_v2(void **start, size_t *size, const void *pointer) {
    if (!block_at(pointer)) return 500;
    *start = block_at(pointer)->start;
    *size = block_at(pointer)->size;
    return 0;
}

int cuPointerGetAttributes(unsigned count, const int *attributes, void **values, const void *pointer) {
    const struct block *block = block_at(pointer);
    for (unsigned i = 0; block && i < count; i++) {
        bool is_hosts = block->kind & (PINNED | REGISTERED);
        if (attributes[i] == POINTER_MEMORY_TYPE) *(unsigned *)values[i] = is_hosts ? MEMORY_HOST : MEMORY_DEVICE;
        if (attributes[i] == POINTER_IS_MANAGED) *(unsigned *)values[i] = block->kind == MANAGED;
        if (attributes[i] == POINTER_DEVICE) *(int *)values[i] = device_of(block->context);
        if (attributes[i] == POINTER_IS_FOR_RDMA) *(unsigned *)values[i] = !block->lacks_rdma;
        if (attributes[i] == POINTER_POOL) *(void **)values[i] = block->kind == POOLED ? blocks : NULL;
        if (attributes[i] == POINTER_RANGE_START) *(void **)values[i] = block->start;
        if (attributes[i] == POINTER_RANGE_SIZE) *(size_t *)values[i] = block->size;
    }
    return 0;
}

int cuPointerSetAttribute(const void *value, int attribute, const void *pointer) {
    return !block_at(pointer) ? 1 : block_at(pointer)->kind == MAPPED ? 801 : 0;
}

/* Only a mapping runs on into its neighbour. */
char *bytes_of(const void *pointer, size_t size, bool must_be_known) {
    const struct block *block = block_at(pointer);
    if (!block) return must_be_known ? NULL : (char *)pointer;
    size_t room = block->start + block->size - (const char *)pointer;
    if (size > room && !(block->kind == MAPPED && bytes_of(block->start + block->size, size - room, true))) return NULL;
    return block->kind & ON_GPU ? bytes + ((const char *)pointer - addresses) : (char *)pointer;
}

bool memory_is_on_gpu(const void *pointer) { return block_at(pointer) && block_at(pointer)->kind & ON_GPU; }

/* The rest of a page of host memory can be reached too. */
unsigned char *memory_for_kernel(uintptr_t address) {
    if (address < PAGE) return NULL;
    if (address - (uintptr_t)addresses < ADDRESSES) return fake_byte_at(address);
    return block_at((void *)address) || block_at((void *)(address & -PAGE)) ? (unsigned char *)address : NULL;
}
