#include "checks/memory/padded.h"

#include <search.h>

#include "process/fork_guard.h"
#include "process/mutex.h"

/* The driver rounds a large allocation up to whole pages, so a longer zone there mostly takes no more memory. */
enum { LARGE_ALLOCATION = 1 << 20, LARGE_ZONE_BYTES = 4096 };

enum { HOST_PAGE = 4096, RDMA_PAGE = 64 << 10 };

STATIC_MUTEX(mutex, RANK_CHECK_DATA);
static void *_Atomic root;
static struct padded *latest; /* to be added or found; a free asks for it twice */

size_t padded_back_bytes(size_t size) {
    return rounded_up(size, ZONE_BYTES) - size + (size >= LARGE_ALLOCATION ? LARGE_ZONE_BYTES : ZONE_BYTES);
}

static bool takes_pages(const struct allocation *allocation, size_t size) {
    return size > GPU_PAGE / 2 && allocation->kind != ALLOCATION_STREAM_ORDERED;
}

size_t padded_bytes_taken(const struct allocation *allocation, size_t size) {
    return rounded_up(size, takes_pages(allocation, size) ? GPU_PAGE : ZONE_BYTES);
}

/* Smaller allocations lie end to end, so those whose sizes are whole pages of the host start at such pages. RDMA and
 * dma-buf need that. */
size_t padded_alignment(const struct allocation *allocation) {
    if (takes_pages(allocation, allocation->size)) return GPU_PAGE;
    return allocation->size % HOST_PAGE ? ZONE_BYTES : min_u64(allocation->size & -allocation->size, RDMA_PAGE);
}

static int compare(const void *left, const void *right) {
    const struct span *a = &((const struct padded *)left)->held;
    const struct span *b = &((const struct padded *)right)->held;
    return a->end <= b->start ? -1 : a->start >= b->end;
}

static struct padded *holder_of(uintptr_t address) {
    if (latest && address >= latest->held.start && address < latest->held.end) return latest;
    struct padded key;
    key.held = (struct span){address, address + 1};
    struct padded **node = tfind(&key, (void **)&root, compare);
    return latest = node ? *node : NULL;
}

static void take_out(struct padded *padded) {
    tdelete(padded, (void **)&root, compare);
    padded->is_listed = false;
    if (latest == padded) latest = NULL;
}

/* One that it overlaps is gone in a way that we did not see. */
bool padded_add(struct padded *padded) {
    mutex_lock(&mutex);
    struct padded **node;
    while ((node = tsearch(padded, (void **)&root, compare)) && *node != padded) take_out(*node);
    padded->is_listed = node != NULL;
    if (node) latest = padded;
    mutex_unlock(&mutex);
    return node != NULL;
}

void padded_remove(struct padded *padded) {
    mutex_lock(&mutex);
    if (padded->is_listed) take_out(padded);
    mutex_unlock(&mutex);
}

bool padded_find(uintptr_t address, struct padded_view *view) {
    if (!root) return false;
    mutex_lock(&mutex);
    const struct padded *found = holder_of(address);
    if (found) {
        bool is_hidden = found->is_freed || address - found->allocation.start >= found->allocation.size;
        *view = (struct padded_view){found->allocation, found->held, found->is_guarded, found->is_exported, is_hidden};
    }
    mutex_unlock(&mutex);
    return found != NULL;
}

struct padded *padded_claim(uintptr_t start) {
    mutex_lock(&mutex);
    struct padded *found = holder_of(start);
    if (found && (found->is_freed || found->allocation.start != start)) found = NULL;
    if (found) found->is_freed = true;
    mutex_unlock(&mutex);
    return found;
}

void padded_unclaim(struct padded *padded) {
    mutex_lock(&mutex);
    padded->is_freed = false;
    mutex_unlock(&mutex);
}

void padded_note_export(uintptr_t address) {
    mutex_lock(&mutex);
    struct padded *found = holder_of(address);
    if (found) found->is_exported = true;
    mutex_unlock(&mutex);
}

/* What twalk cannot pass to its callback. */
static struct {
    int gpu;
    uint64_t bytes;
} walk;

static void add_overhead(const void *node, VISIT order, UNUSED int depth) {
    const struct padded *padded = *(struct padded *const *)node;
    if ((order != postorder && order != leaf) || padded->allocation.gpu != walk.gpu) return;
    walk.bytes += padded_bytes_taken(&padded->allocation, padded->held.end - padded->held.start);
    if (!padded->is_freed) walk.bytes -= padded_bytes_taken(&padded->allocation, padded->allocation.size);
}

uint64_t padded_overhead(int gpu) {
    mutex_lock(&mutex);
    walk.gpu = gpu;
    walk.bytes = 0;
    twalk(root, add_overhead);
    uint64_t bytes = walk.bytes;
    mutex_unlock(&mutex);
    return bytes;
}

static void forget(void) { root = latest = NULL; }

IN_FORKED_CHILD(forget)
