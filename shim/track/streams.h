/* Our own calls on the program's streams. None breaks a capture. Never call these under the lock. */
#pragma once

#include "core/call.h"

/* In place of a code: the stream is being captured, so it runs nothing and cannot be waited for. */
enum { STREAM_CAPTURING = -1 };

/* Tells streams apart where handles cannot: handles are reused, and 0 means another stream in each context. */
struct stream_key {
    void *context;
    uint64_t id;
};

static inline bool streams_same(struct stream_key a, struct stream_key b) {
    return a.context == b.context && a.id == b.id;
}

/* The handle that means to the plain driver functions what `stream` means to this call. */
void *streams_resolve(const struct call *call, void *stream);

/* Returns a code, or STREAM_CAPTURING. */
int streams_identify(void *stream, struct stream_key *key);

/* Waits until the stream is idle, but not past `deadline` (see seconds_now). It looks at least once. Returns a code,
 * which is CODE_NOT_READY if time ran out, or STREAM_CAPTURING. */
int streams_wait(void *stream, double deadline);
