#include "checks/kernel/device.h"

#include "checks/kernel/device_memory.h"
#include "process/driver.h"
#include "state/extensions.h"
#include "state/own_calls.h"

/* The driver takes a copy up to this size along with its command. */
enum { PIECE_BYTES = 64 << 10 };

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
int device_open(const struct context *context) {
    static _Atomic uint64_t generations;
    struct device *device = device_of(context);
    if (device->generation) return CODE_SUCCESS;
    device->context = (struct context *)context;
    DRIVER(cuMemGetInfo_v2, &(size_t){0}, &device->total_bytes);
    device->multiprocessors = (unsigned)contexts_gpu_attribute(device->context->gpu, DEVICE_MULTIPROCESSORS);
    device->shared_max = (unsigned)contexts_gpu_attribute(device->context->gpu, DEVICE_SHARED_MAX);
    int code = DRIVER(cuStreamCreateWithPriority, &device->stream, STREAM_NON_BLOCKING, 0);
    if (!code) device->generation = ++generations;
    return code;
}

int device_set_up(struct context *context, bool needs_heap) {
    struct device *device = device_of(context);
    void *mailbox = device->mailbox;
    int code = device_open(context);
    if (!code && !device->mailbox_address)
        code = own_calls_pin(&mailbox, sizeof(struct mailbox), &device->mailbox_address);
    device->mailbox = mailbox;
    if (!code && !device->empty_table)
        code = allocate_zeroed(device, &device->empty_table, sizeof(struct object_table));
    uint64_t claims;
    if (!code && !device->claims && !(code = allocate_zeroed(device, &claims, sizeof(struct claims))))
        device->claims = claims;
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
    device->generation = device->heap = device->mailbox_address = device->empty_table = device->claims = 0;
    device->stream = NULL;
    device_forget_memory(device);
}
