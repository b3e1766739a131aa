/* What the rewritten kernels of one context share: the mailbox for their violations, and memory of ours on the GPU.
 * Never call these under the lock. */
#pragma once

#include "checks/kernel/device_abi.h"
#include "state/streams.h"

struct device {
    struct context *context;
    _Atomic uint64_t generation;     /* 0 until it is set up, and another one each time */
    void *stream;                    /* of our own */
    struct mailbox *_Atomic mailbox; /* it outlives the context */
    uint64_t mailbox_address, claims;
    uint64_t empty_table;  /* for the launches that cannot have one of their own */
    _Atomic uint64_t heap; /* its table, once a kernel allocates there */
    struct device_memory *spare;
    size_t bytes;
};

struct device_memory {
    struct device_memory *next;
    uint64_t address, size, generation;
    struct point last_use;
    void *event; /* see device_mark_use; it ends with the context */
};

/* Call it as the check starts. */
void device_start(void);

struct device *device_of(const struct context *context);

/* Call these two inside own_calls_enter, while the context has no work. They return a code. */
int device_set_up(struct context *context, bool needs_heap);
int device_write_now(struct device *device, uint64_t address, const void *bytes, size_t size);

void device_end_with(const struct context *context);

/* Null if there is no room. */
struct device_memory *device_take(struct device *device, size_t size);

/* It is used again once its last use has finished. It takes null. */
void device_give_back(struct device *device, struct device_memory *memory);

/* Copies in the order of a stream that the program's call in progress names, and waits for nothing. */
bool device_write(void *stream, uint64_t address, const void *bytes, size_t size);

/* For memory that several streams use: the first marks the end of a use, and the second has a stream wait for that. */
void device_mark_use(struct device_memory *memory, void *stream);
void device_await_use(const struct device_memory *memory, void *stream);
