#include "checks/kernel/device.h"

#include <stdlib.h>

#include "process/driver.h"
#include "state/extensions.h"
#include "state/own_calls.h"

/* The driver takes a copy up to this size along with its command. */
enum { PIECE_BYTES = 64 << 10 };

enum { LEAST_BYTES = 512, DEVICE_BYTES_MAX = 256 << 20 };

STATIC_MUTEX(mutex, RANK_CHECK_DATA);
static struct extension devices = {.of = RECORD_CONTEXT, .size = sizeof(struct device)};

void device_start(void) { extension_reserve(&devices); }

struct device *device_of(const struct context *context) {
    return extension_of(context, &devices);
}

static int allocate_zeroed(const struct device *device, uint64_t *address, size_t size) {
    int code = DRIVER(cuMemAlloc_v2, address, size);
    if (!code) code = DRIVER(cuMemsetD8Async, *address, 0, size, device->stream);
    return code ? code : DRIVER(cuStreamSynchronize, device->stream);
}

/* What an attempt has got stays for the next. */
int device_set_up(struct context *context, bool needs_heap) {
    static _Atomic uint64_t generations;
    struct device *device = device_of(context);
    void *mailbox = device->mailbox;
    device->context = context;
    int code =
        device->stream ? CODE_SUCCESS : DRIVER(cuStreamCreateWithPriority, &device->stream, STREAM_NON_BLOCKING, 0);
    if (!code && !device->mailbox_address)
        code = own_calls_pin(&mailbox, sizeof(struct mailbox), &device->mailbox_address);
    device->mailbox = mailbox;
    if (!code && !device->empty_table)
        code = allocate_zeroed(device, &device->empty_table, sizeof(struct object_table));
    if (!code && !device->generation && !(code = allocate_zeroed(device, &device->claims, sizeof(struct claims))))
        device->generation = ++generations;
    uint64_t heap;
    if (!code && needs_heap && !device->heap &&
        !(code = allocate_zeroed(device, &heap, (size_t)HEAP_ENTRIES * HEAP_ENTRY_BYTES)))
        device->heap = heap;
    return code;
}

bool device_write(void *stream, uint64_t address, const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += PIECE_BYTES) {
        if (DRIVER(cuMemcpyHtoDAsync_v2, address + at, (const char *)bytes + at, min_u64(size - at, PIECE_BYTES),
                   stream))
            return false;
    }
    return true;
}

int device_write_now(struct device *device, uint64_t address, const void *bytes, size_t size) {
    return device_write(device->stream, address, bytes, size) ? DRIVER(cuStreamSynchronize, device->stream)
                                                              : CODE_INVALID_VALUE;
}

void device_end_with(const struct context *context) {
    struct device *device = device_of(context);
    mutex_lock(&mutex);
    for (struct device_memory *memory; (memory = device->spare); free(memory)) device->spare = memory->next;
    device->generation = device->heap = device->mailbox_address = device->empty_table = device->bytes = 0;
    device->stream = NULL;
    mutex_unlock(&mutex);
}

/* Freeing would wait for all work, so nothing goes back to the driver before the context ends. */
struct device_memory *device_take(struct device *device, size_t size) {
    size_t rounded = LEAST_BYTES;
    while (rounded < size) rounded *= 2;
    mutex_lock(&mutex);
    struct device_memory **link = &device->spare;
    while (*link && ((*link)->size != rounded || !point_has_finished((*link)->last_use))) link = &(*link)->next;
    struct device_memory *memory = *link;
    if (memory) *link = memory->next;
    bool may_grow = !memory && device->bytes + rounded <= DEVICE_BYTES_MAX;
    if (may_grow) device->bytes += rounded;
    mutex_unlock(&mutex);
    if (!may_grow || !(memory = malloc(sizeof *memory))) return memory;

    *memory = (struct device_memory){.size = rounded, .generation = device->generation};
    struct own_calls calls;
    bool is_allocated =
        own_calls_enter(&calls, device->context) && DRIVER(cuMemAlloc_v2, &memory->address, rounded) == CODE_SUCCESS;
    if (is_allocated) DRIVER(cuEventCreate, &memory->event, EVENT_WITHOUT_TIMING);
    own_calls_leave(&calls);
    if (is_allocated) return memory;
    free(memory);
    mutex_lock(&mutex);
    device->bytes -= rounded;
    mutex_unlock(&mutex);
    return NULL;
}

void device_give_back(struct device *device, struct device_memory *memory) {
    if (!memory || memory->generation != device->generation) return free(memory);
    mutex_lock(&mutex);
    memory->next = device->spare;
    device->spare = memory;
    mutex_unlock(&mutex);
}

void device_mark_use(struct device_memory *memory, void *stream) {
    if (memory->event) DRIVER(cuEventRecord, memory->event, stream);
}

void device_await_use(const struct device_memory *memory, void *stream) {
    if (memory->event && !point_has_finished(memory->last_use)) DRIVER(cuStreamWaitEvent, stream, memory->event, 0);
}
