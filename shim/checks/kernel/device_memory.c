#include "checks/kernel/device_memory.h"

#include <stdlib.h>

#include "checks/kernel/quiet.h"
#include "process/driver.h"
#include "state/own_calls.h"

enum { LEAST_BYTES = 512, TABLE_BYTES_MAX = 256 << 20, SHADOWS_SHARE = 8, HELD_OFF = -1 };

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

static bool is_free(const struct device_memory *memory, const struct stream *stream) {
    return !memory->needs_quiet &&
           (point_has_finished(memory->last_use) || (stream && memory->last_use.history == &stream->history));
}

static struct device_memory *take_spare(struct device_pool *pool, size_t size, const struct stream *stream,
                                        uint64_t quiet_at) {
    mutex_lock(&mutex);
    for (struct device_memory *each = pool->spare; quiet_at && each; each = each->next) {
        if (each->needs_quiet && each->given_back_at < quiet_at) each->needs_quiet = false;
    }
    struct device_memory **link = &pool->spare;
    while (*link && ((*link)->size != size || !is_free(*link, stream))) link = &(*link)->next;
    struct device_memory *memory = *link;
    if (memory) *link = memory->next;
    mutex_unlock(&mutex);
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
    struct device_memory *memory = take_spare(pool, size, stream, 0);
    uint64_t now = pauses;
    if (!memory && use == FOR_SHADOWS && quiet_is_now(device->context)) memory = take_spare(pool, size, stream, now);
    return memory ? memory : allocate(device, use, size);
}

void device_give_back(struct device *device, struct device_memory *memory) {
    if (!memory || memory->generation != device->generation) return free(memory);
    mutex_lock(&mutex);
    memory->given_back_at = pauses;
    memory->next = device->pools[memory->use].spare;
    device->pools[memory->use].spare = memory;
    mutex_unlock(&mutex);
}

static struct device_memory *take_all(struct device_pool *pool) {
    mutex_lock(&mutex);
    struct device_memory *all = pool->spare;
    pool->spare = NULL;
    mutex_unlock(&mutex);
    return all;
}

bool device_free_shadows(struct device *device) {
    struct device_memory *all = take_all(&device->pools[FOR_SHADOWS]);
    bool has_any = all;
    struct own_calls calls;
    own_calls_enter(&calls, device->context);
    for (struct device_memory *memory; (memory = all); free(memory)) {
        all = memory->next;
        DRIVER(cuMemFree_v2, memory->address);
        device->pools[FOR_SHADOWS].bytes -= memory->size;
    }
    own_calls_leave(&calls);
    return has_any;
}

void device_forget_memory(struct device *device) {
    for (struct device_pool *pool = device->pools; pool < device->pools + DEVICE_USES; pool++) {
        for (struct device_memory *all = take_all(pool), *memory; (memory = all); free(memory)) all = memory->next;
        pool->bytes = 0;
    }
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
