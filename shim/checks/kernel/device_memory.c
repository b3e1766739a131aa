#include "checks/kernel/device_memory.h"

#include <stdlib.h>

#include "checks/kernel/quiet.h"
#include "process/driver.h"
#include "state/own_calls.h"

enum { LEAST_BYTES = 512, TABLE_BYTES_MAX = 256 << 20, SHADOWS_SHARE = 8, HELD_OFF = -1, SPARES_TRIED = 16 };

STATIC_MUTEX(mutex, RANK_CHECK_DATA);
static atomic_int open_work;
static _Atomic uint64_t pauses; /* how often no work was open */

void device_begin_work(void) {
    for (int count = 0; !atomic_compare_exchange_weak(&open_work, &count, count + 1);) {
        if (count == HELD_OFF) sched_yield();
        if (count == HELD_OFF) count = 0;
    }
}

void device_end_work(void) {
    if (--open_work == 0) pauses++;
}

bool device_has_open_work(void) { return open_work > 0; }
bool device_hold_off_work(void) { return atomic_compare_exchange_strong(&open_work, &(int){0}, HELD_OFF); }
void device_allow_work(void) { open_work = 0; }

/* There are four sizes to each power of two. */
static size_t class_of(size_t size) {
    return size <= LEAST_BYTES ? LEAST_BYTES : rounded_up(size, UINT64_C(1) << (61 - __builtin_clzll(size)));
}

static struct device_memory **ring_of(struct device_pool *pool, size_t size) {
    int shift = 61 - __builtin_clzll(size);
    return &pool->spare[(4 * (size_t)shift + (size >> shift) % 4) % SIZE_CLASSES];
}

static bool is_free(const struct device_pool *pool, const struct device_memory *memory, const struct stream *stream) {
    return (!memory->needs_quiet || memory->given_back_at < pool->quiet_at) &&
           (point_has_finished(memory->last_use) || (stream && memory->last_use.history == &stream->history));
}

static struct device_memory *take_first(struct device_memory **ring) {
    struct device_memory *first = (*ring)->next;
    (*ring)->next = first->next;
    if (first == *ring) *ring = NULL;
    return first;
}

/* The ring turns, so that the next call tries others. */
static struct device_memory *take_spare(struct device_pool *pool, size_t size, const struct stream *stream,
                                        uint64_t quiet_at, size_t tries) {
    struct device_memory **ring = ring_of(pool, size);
    struct device_memory *memory = NULL;
    mutex_lock(&mutex);
    pool->quiet_at = max_u64(pool->quiet_at, quiet_at);
    for (const struct device_memory *last = *ring; last && !memory && tries--;) {
        if (is_free(pool, (*ring)->next, stream)) {
            memory = take_first(ring);
        } else if ((*ring = (*ring)->next) == last) {
            break;
        }
    }
    mutex_unlock(&mutex);
    if (memory) memory->needs_quiet = false;
    return memory;
}

static struct device_memory *allocate(struct device *device, enum device_use use, size_t size) {
    struct device_pool *pool = &device->pools[use];
    struct device_memory *memory = malloc(sizeof *memory);
    bool has_room = atomic_fetch_add(&pool->bytes, size) + size <=
                    (use == FOR_TABLES ? TABLE_BYTES_MAX : device->total_bytes / SHADOWS_SHARE);
    struct own_calls calls;
    if (memory) *memory = (struct device_memory){.size = size, .generation = device->generation, .use = use};
    bool is_allocated = own_calls_enter(&calls, device->context) && memory && has_room &&
                        DRIVER(cuMemAlloc_v2, &memory->address, size) == CODE_SUCCESS;
    if (is_allocated) DRIVER(cuEventCreate, &memory->event, EVENT_WITHOUT_TIMING);
    own_calls_leave(&calls);
    if (is_allocated) return memory;
    free(memory);
    pool->bytes -= size;
    return NULL;
}

/* What was given back while work was open can be named by that work. So a quiet counts only after a pause. */
struct device_memory *device_take(struct device *device, enum device_use use, size_t size,
                                  const struct stream *stream) {
    struct device_pool *pool = &device->pools[use];
    size = class_of(size);
    struct device_memory *memory = take_spare(pool, size, stream, 0, SPARES_TRIED);
    uint64_t now = pauses;
    if (!memory && use == FOR_SHADOWS && quiet_is_now(device->context))
        memory = take_spare(pool, size, stream, now, SPARES_TRIED);
    if (!memory) memory = allocate(device, use, size);
    return memory ? memory : take_spare(pool, size, stream, 0, SIZE_MAX);
}

void device_give_back(struct device *device, struct device_memory *memory) {
    if (!memory || memory->generation != device->generation) return free(memory);
    struct device_memory **ring = ring_of(&device->pools[memory->use], memory->size);
    mutex_lock(&mutex);
    memory->given_back_at = pauses;
    memory->next = *ring ? (*ring)->next : memory;
    if (*ring) (*ring)->next = memory;
    *ring = memory;
    mutex_unlock(&mutex);
}

/* Returns them as a list. */
static struct device_memory *take_all(struct device *device) {
    struct device_memory *all = NULL;
    mutex_lock(&mutex);
    for (size_t i = 0; i < (size_t)DEVICE_USES * SIZE_CLASSES; i++) {
        for (struct device_memory **ring = &device->pools[i / SIZE_CLASSES].spare[i % SIZE_CLASSES]; *ring;) {
            struct device_memory *memory = take_first(ring);
            memory->next = all;
            all = memory;
        }
    }
    mutex_unlock(&mutex);
    return all;
}

bool device_free_spares(struct device *device) {
    struct device_memory *all = take_all(device);
    bool has_any = all;
    struct own_calls calls;
    own_calls_enter(&calls, device->context);
    for (struct device_memory *memory; (memory = all); free(memory)) {
        all = memory->next;
        DRIVER(cuMemFree_v2, memory->address);
        if (memory->event) DRIVER(cuEventDestroy_v2, memory->event);
        device->pools[memory->use].bytes -= memory->size;
    }
    own_calls_leave(&calls);
    return has_any;
}

void device_forget_memory(struct device *device) {
    for (struct device_memory *all = take_all(device), *memory; (memory = all); free(memory)) all = memory->next;
    for (struct device_pool *pool = device->pools; pool < device->pools + DEVICE_USES; pool++) pool->bytes = 0;
}

void device_mark_use(struct device_memory *memory, void *stream) {
    if (memory->event) DRIVER(cuEventRecord, memory->event, stream);
}

bool device_use_has_ended(const struct device_memory *memory) {
    struct own_calls calls;
    bool has_ended =
        own_calls_enter(&calls, NULL) && memory->event && DRIVER(cuEventQuery, memory->event) == CODE_SUCCESS;
    own_calls_leave(&calls);
    return has_ended;
}

void device_await_use(const struct device_memory *memory, void *stream) {
    if (memory->event && !point_has_finished(memory->last_use)) DRIVER(cuStreamWaitEvent, stream, memory->event, 0);
}

static void forget(void) { open_work = 0; }

IN_FORKED_CHILD(forget)
