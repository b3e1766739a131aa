/* The fake driver: its memory. As on a real GPU, the host faults on a device address; the bytes lie elsewhere. */
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "api/copy_abi.h"
#include "fake_gpu.h"

enum { TOTAL = 1 << 20, GRANULE = 512, BLOCKS_MAX = 4096 };
enum kind { DEVICE = 1, MANAGED = 2, PINNED = 4, REGISTERED = 8, POOLED = 16, MAPPED = 32, SHARED = 64 };
enum { ON_GPU = DEVICE | POOLED | MAPPED | SHARED };

static struct block {
    char *start;
    size_t size;
    enum kind kind;
    struct context *context;
    int opens;
} blocks[BLOCKS_MAX];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char *addresses;
static char bytes[TOTAL];
static size_t used;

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
    *block = (struct block){start, size, kind, current_context(), 1};
    pthread_mutex_unlock(&mutex);
    return 0;
}

/* A granule stays free after each block that does not fill its last one. */
int cuMemAddressReserve(void **pointer, size_t size, size_t alignment, void *wanted, uint64_t flags) {
    if (fake_state() || !pointer) return fake_state() ?: 1;
    pthread_mutex_lock(&mutex);
    if (!addresses) addresses = mmap(NULL, TOTAL, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bool fits = size < TOTAL && size + 3 * GRANULE <= TOTAL - used;
    if (fits) *pointer = addresses + GRANULE + used;
    if (fits) used += (size + GRANULE - 1) / GRANULE * GRANULE + (size % GRANULE ? GRANULE : 0);
    pthread_mutex_unlock(&mutex);
    return fits ? 0 : 2;
}

static int allocate(void **pointer, size_t size, enum kind kind) {
    if (kind & ON_GPU) return cuMemAddressReserve(pointer, size, 0, NULL, 0) ?: add(*pointer, size, kind);
    if (fake_state() || size > TOTAL) return fake_state() ?: 2;
    *pointer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return add(*pointer, size, kind);
}

static int release(const void *pointer, int kinds) {
    if (fake_state()) return fake_state();
    struct block *block = block_at(pointer);
    if (!block || block->start != pointer || !(block->kind & kinds)) return 1;
    block->opens--;
    return 0;
}

int cuMemAlloc_v2(void **pointer, size_t size) { return allocate(pointer, size, DEVICE); }
int cuMemAllocManaged(void **pointer, size_t size, unsigned flags) { return allocate(pointer, size, MANAGED); }
int cuMemHostAlloc(void **pointer, size_t size, unsigned flags) { return allocate(pointer, size, PINNED); }
int cuMemAllocAsync(void **pointer, size_t size, void *stream) { return allocate(pointer, size, POOLED); }
int cuMemMap(void *pointer, size_t size, size_t offset, uint64_t handle, uint64_t flags) {
    return add(pointer, size, MAPPED);
}

int cuMemAllocPitch_v2(void **pointer, size_t *pitch, size_t width, size_t height, unsigned element) {
    *pitch = (width + GRANULE - 1) / GRANULE * GRANULE;
    return allocate(pointer, *pitch * height, DEVICE);
}

int cuMemHostRegister_v2(void *memory, size_t size, unsigned flags) {
    return fake_state() ?: block_at(memory) ? 712 : add(memory, size, REGISTERED);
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
    return release(pointer, DEVICE | MANAGED | POOLED);
}

int cuMemFreeAsync(void *pointer, void *stream) {
    return block_at(pointer) && block_at(pointer)->kind == MANAGED ? 801 : release(pointer, DEVICE | POOLED);
}

int cuMemFreeHost(void *pointer) { return release(pointer, PINNED); }
int cuMemHostUnregister(void *pointer) { return block_at(pointer) ? release(pointer, REGISTERED) : 713; }
int cuIpcCloseMemHandle(void *pointer) { return release(pointer, SHARED); }

int cuMemUnmap(void *pointer, size_t size) {
    for (char *at = pointer; at < (char *)pointer + size && block_at(at);) {
        size_t mapped = block_at(at)->size;
        if (release(at, MAPPED)) return 1;
        at += mapped;
    }
    return 0;
}

void memory_reset(const struct context *context) {
    for (struct block *block = blocks; block < blocks + BLOCKS_MAX && block->kind; block++) {
        if (block->context == context && !(block->kind & (POOLED | MAPPED))) block->opens = 0;
    }
}

bool memory_is_registered(const void *pointer) { return block_at(pointer) && block_at(pointer)->kind == REGISTERED; }

int cuMemHostGetDevicePointer_v2(void **address, void *memory, unsigned flags) {
    *address = memory;
    return fake_state();
}

int cuMemGetInfo_v2(size_t *available, size_t *total) {
    *available = TOTAL - used;
    *total = TOTAL;
    return fake_state();
}

int cuPointerGetAttributes(unsigned count, const int *attributes, void **values, const void *pointer) {
    const struct block *block = block_at(pointer);
    for (unsigned i = 0; block && i < count; i++) {
        bool is_hosts = block->kind & (PINNED | REGISTERED);
        if (attributes[i] == POINTER_MEMORY_TYPE) *(unsigned *)values[i] = is_hosts ? MEMORY_HOST : MEMORY_DEVICE;
        if (attributes[i] == POINTER_IS_MANAGED) *(unsigned *)values[i] = block->kind == MANAGED;
        if (attributes[i] == POINTER_DEVICE) *(int *)values[i] = device_of(block->context);
        if (attributes[i] == POINTER_RANGE_START) *(void **)values[i] = block->start;
        if (attributes[i] == POINTER_RANGE_SIZE) *(size_t *)values[i] = block->size;
    }
    return 0;
}

/* Where the bytes are, or null if the range is refused. Only a mapping runs on into its neighbour. */
static char *bytes_of(const void *pointer, size_t size, bool must_be_known) {
    const struct block *block = block_at(pointer);
    if (!block) return must_be_known ? NULL : (char *)pointer;
    size_t room = block->start + block->size - (const char *)pointer;
    if (size > room && !(block->kind == MAPPED && bytes_of(block->start + block->size, size - room, true))) return NULL;
    return block->kind & ON_GPU ? bytes + ((const char *)pointer - addresses) : (char *)pointer;
}

static int copy(void *to, const void *from, size_t size) {
    int code = cuCtxSynchronize();
    if (code || !to || !from) return code ?: fake_refuse(1, "the fake driver has no such allocation");
    memcpy(to, from, size);
    return 0;
}

int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) {
    return copy(bytes_of(to, size, true), bytes_of(from, size, false), size);
}

/* Given device memory in place of the host's, it does not wait. */
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) {
    bool is_on_gpu = block_at(to) && block_at(to)->kind & ON_GPU;
    if (is_on_gpu && bytes_of(to, size, true) && bytes_of(from, size, true)) return fake_state();
    return copy(bytes_of(to, size, false), bytes_of(from, size, true), size);
}

int cuMemcpyDtoD_v2(void *to, const void *from, size_t size) {
    return copy(bytes_of(to, size, true), bytes_of(from, size, true), size);
}

/* These check their ranges, and move nothing. */
static bool side_fits(const struct driver_side_2d *side, const struct driver_copy_2d *params) {
    uintptr_t first = (side->type == MEMORY_HOST ? side->host : side->device) + side->y * side->pitch + side->x;
    size_t span = (params->height - 1) * side->pitch + params->width;
    return side->pitch >= params->width && bytes_of((void *)first, span, side->type == MEMORY_DEVICE);
}

int cuMemcpy2D_v2(const struct driver_copy_2d *params) {
    return params && side_fits(&params->dst, params) && side_fits(&params->src, params) ? fake_state() : 1;
}

int cuMemcpyBatchAsync_v2(void **to, void **from, size_t *sizes, size_t count, void *attributes, size_t *indices,
                          size_t attribute_count, void *stream) {
    for (size_t i = 0; i < count; i++) {
        if (!bytes_of(to[i], sizes[i], false) || !bytes_of(from[i], sizes[i], false)) return 1;
    }
    return attributes ? fake_state() : 1;
}

int cuMemsetD32_v2(void *pointer, unsigned value, size_t count) {
    return fake_state() ?: !bytes_of(pointer, 4 * count, true);
}

int cuMemsetD8_v2(void *pointer, unsigned char value, size_t size) {
    if (fake_state() || !bytes_of(pointer, size, true)) return fake_state() ?: 1;
    memset(bytes_of(pointer, size, true), value, size);
    return 0;
}
