/* In strict mode, the launches that are not known to have finished: the suspects, should a fault come. */
#pragma once

#include "track/launch.h"
#include "track/streams.h"

enum { PENDING_MAX = 64 };

enum pending_state {
    PENDING_WATCHED,   /* its stream was idle before it, and its thread waits for it */
    PENDING_UNWATCHED, /* it ends by itself */
    PENDING_BLOCKING,  /* it may not end until the program goes on, so nothing behind it can be waited for */
};

struct pending {
    uint64_t ticket;
    uint64_t submitted; /* the time at which the driver had it, or 0 */
    enum pending_state state;
    struct launch launch;
    struct stream_key stream;
    uint64_t earlier; /* how many launches before it on its stream were dropped for lack of room */
};

/* Add a launch before the driver gets it: another thread can see its fault first. Returns its ticket. */
uint64_t pending_add(const struct launch *launch, struct stream_key stream, enum pending_state state);
void pending_submit(uint64_t ticket, enum pending_state state);
void pending_remove(uint64_t ticket);

/* A logical clock. A wait that succeeds settles what was submitted before it began. */
uint64_t pending_now(void);
void pending_settle_stream(struct stream_key stream, uint64_t began);

bool pending_blocks(struct stream_key stream);

/* The launches, oldest first, and how many more were lost track of. Call it under the lock. */
const struct pending *pending_all(size_t *count, uint64_t *lost);

/* Handlers of the program's own waits, and of the calls that end a context. */
int pending_on_stream_wait(struct call *call);
int pending_on_context_wait(struct call *call);
int pending_on_context_end(struct call *call);
