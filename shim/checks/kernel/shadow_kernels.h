/* Our own work on shadows, which goes into the program's streams. Never call these under the lock. */
#pragma once

#include "state/streams.h"

/* A stream that the program's call in progress names. Without its record no shadow can be used. */
struct shadow_queue {
    struct stream *stream;
    void *handle;
};

/* `shadow` is that of a struct shadow_view. */
struct shadow_rows {
    uint64_t shadow, start, pitch;
};

/* Call it as the check starts. */
void shadow_kernels_start(void);

/* One thread at a time calls the first, as the context is created. It does nothing the second time. */
void shadow_kernels_load(const struct context *context);
bool shadow_kernels_are_loaded(const struct context *context);
void shadow_kernels_forget(const struct context *context);

/* These return whether the work was queued. The first makes all of a shadow unwritten. */
bool shadow_kernels_clear(struct shadow_queue queue, uint64_t address, uint64_t size);

/* Without a shadow in `from`, the bytes become written. */
bool shadow_kernels_mark(struct shadow_queue queue, struct shadow_rows to, struct shadow_rows from, uint64_t width,
                         uint64_t height);

/* Sets the word at `flag` if any byte is unwritten. */
bool shadow_kernels_search(struct shadow_queue queue, uint64_t address, uint64_t size, uint64_t flag);
