/* Memory of ours on the GPU. Freeing would wait for all work, so it is kept for its next use. Never call these under
 * the lock. */
#pragma once

#include "checks/kernel/device.h"

struct device_memory {
    struct device_memory *next;
    uint64_t address, size, generation;
    enum device_use use;
    struct point last_use;
    bool needs_quiet; /* that point does not cover all of its uses */
    uint64_t given_back_at;
    void *event; /* see device_mark_use; it ends with the context */
};

/* Null if there is no room. The caller uses it first in the order of `stream`, which can be null. */
struct device_memory *device_take(struct device *device, enum device_use use, size_t size, const struct stream *stream);

/* It is used again once its last use has finished. It takes null. */
void device_give_back(struct device *device, struct device_memory *memory);

/* Gives the spare memory to the driver. The context must have no work. Returns whether there were any. */
bool device_free_spares(struct device *device);

void device_forget_memory(struct device *device);

/* Put these around the making of work that uses shadows, which no history has yet. */
void device_begin_work(void);
void device_end_work(void);
bool device_has_open_work(void);

/* Holds off such work until the second is called. False if some is open. */
bool device_hold_off_work(void);
void device_allow_work(void);

/* For memory that several streams use: the first marks the end of a use, the second asks whether that has come, and the
 * third has a stream wait for it. */
void device_mark_use(struct device_memory *memory, void *stream);
bool device_use_has_ended(const struct device_memory *memory);
void device_await_use(const struct device_memory *memory, void *stream);
