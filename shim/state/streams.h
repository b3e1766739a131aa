/* A record for each stream that got work. It outlives its stream until that work has finished, and is then used for
 * another, with the history's positions counting on. So pointers to records and points in them stay valid. */
#pragma once

#include "process/mutex.h"
#include "state/contexts.h"
#include "state/history.h"
#include "state/kernel_tokens.h"

enum { STREAMS_MAX = 2048 };

enum stream_kind { STREAM_IS_NON_BLOCKING, STREAM_IS_BLOCKING, STREAM_IS_LEGACY };

/* A mark or a launch that was queued at a known time. */
struct probe {
    _Atomic uint64_t position, time; /* by history_clock */
};

/* A record is never freed. It can be given to a new stream while FOR_EACH_STREAM is at it, which takes no lock. */
struct stream {
    struct history history;
    size_t index;
    struct context *_Atomic context; /* null while the record is free */
    void *_Atomic handle;
    _Atomic uint64_t key;
    _Atomic uint64_t thread; /* of a per-thread stream, the one that can name it; else 0 */
    _Atomic enum stream_kind kind;
    atomic_int priority;     /* lower goes first */
    void *_Atomic end_event; /* see stream_ends.h; it changes inside own_calls_enter */

    /* Held for the length of a launch, so that the history has the stream's own order, and the launch its own token. */
    struct mutex submitting;
    atomic_int calls_running;                    /* copies and the like, which can take long and so do not hold it */
    _Atomic uint32_t rivals_begun, rivals_ended; /* see submit_begin_rival */
    atomic_bool is_gone;                         /* its handle may not be used; it changes inside own_calls_hold_off */
    struct token_source tokens;

    _Atomic uint64_t graphs_end; /* after the last graph */

    struct probe probes[2]; /* the last ones; see probes.h */

    /* See legacy.h. */
    _Atomic uint64_t barrier_end;
    _Atomic uint64_t legacy_seen, seen_by_legacy;
};

#define FOR_EACH_STREAM(each) \
    for (struct stream *each = streams_after(NULL); each; each = streams_after(each)) /* NOLINT(bugprone-macro-*) */

/* The next record that is in use, or the first for null. */
struct stream *streams_after(const struct stream *stream);

/* The handle that means to the plain driver functions what `stream` means to this call. */
static inline void *streams_resolve(const struct call *call, void *stream) {
    return stream ? stream : call->hook->per_thread ? STREAM_PER_THREAD : STREAM_LEGACY;
}

/* The resolved stream of a call: its argument, or the default stream if it has none. */
static inline void *streams_argument(const struct call *call) {
    return streams_resolve(call, call->hook->stream_index < 0 ? NULL : call_pointer(call, call->hook->stream_index));
}

/* The record for a resolved handle; streams_get makes it if there is none. Null if the driver does not know the
 * stream, or there is no room. Never call these under the lock. */
struct stream *streams_find(void *handle);
struct stream *streams_get(void *handle);
struct stream *streams_get_legacy(struct context *context);

/* A second record for the stream, for work whose place in it is not known. Retire it once it has that work. */
struct stream *streams_get_twin(const struct stream *stream);

/* Whether this thread can pass the stream's handle to the driver, with its context current. */
bool streams_can_name(const struct stream *stream);

/* Call it before the stream is destroyed, or its thread ends. */
void streams_retire(struct stream *stream);

/* By history_clock: launches that were seen to finish up to then can be missing from the records' endings. */
uint64_t streams_lost_endings_at(void);

/* How often a stream has got no record for lack of room. */
uint64_t streams_refusals(void);

/* Call it once the context has ended. */
void streams_forget(struct context *context);
