/* What the rewritten kernels of one context share: the mailbox for their violations, and more. Never
 * call these under the lock. */
#pragma once

#include "checks/kernel/device_abi.h"
#include "state/streams.h"

enum device_use { FOR_TABLES, FOR_SHADOWS, DEVICE_USES };

enum { SIZE_CLASSES = 4 * 48 };

struct device_pool {
    struct device_memory *spare[SIZE_CLASSES]; /* the last of each ring */
    uint64_t quiet_at;                         /* what was given back before this needs no further quiet */
    _Atomic uint64_t bytes;
};

struct device {
    struct context *context;
    _Atomic uint64_t generation; /* 0 until it is open, and another one each time */

    void *stream;                    /* of our own */
    struct mailbox *_Atomic mailbox; /* it outlives the context */
    uint64_t mailbox_address, claims;
    uint64_t empty_table;                  /* for the launches that cannot have one of their own */
    _Atomic uint64_t heap;                 /* its table, once a kernel allocates there */
    struct device_pool pools[DEVICE_USES]; /* see device_memory.h */
    uint64_t total_bytes;
    unsigned multiprocessors, shared_max;
};

/* Call it as the check starts. */
void device_start(void);

struct device *device_of(const struct context *context);

/* Call these three inside own_calls_enter, while the context has no work. They return a code. The second includes the
 * first, which is enough for memory. */
int device_open(const struct context *context);
int device_set_up(struct context *context, bool needs_heap);
int device_write_now(struct device *device, uint64_t address, const void *bytes, size_t size);

void device_end_with(const struct context *context);

/* Copies in the order of a stream that the program's call in progress names, and waits for nothing. */
bool device_write(void *stream, uint64_t address, const void *bytes, size_t size);
