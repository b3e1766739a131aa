/* In strict mode, the launches and copies that are not known to have finished: the suspects, should a fault come. */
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
    bool handle_is_gone; /* launch.stream may have been destroyed */
    uint64_t earlier;    /* how many launches before it on its stream were dropped for lack of room */
};

struct pending_stream {
    void *handle;
    struct stream_key key;
};

typedef bool pending_test(const struct pending *pending, const void *wanted);

/* Add a launch before the driver gets it: another thread can see its fault first. Returns its ticket. */
uint64_t pending_add(const struct launch *launch, struct stream_key stream, enum pending_state state);
void pending_submit(uint64_t ticket, enum pending_state state);
void pending_remove(uint64_t ticket);

/* A logical clock. A wait that succeeds settles what was submitted before it began. */
uint64_t pending_now(void);
void pending_settle(pending_test *test, const void *wanted, uint64_t began);
void pending_settle_stream(struct stream_key stream, uint64_t began);

bool pending_any(void);
bool pending_blocks(struct stream_key stream);

/* The streams that have something pending, but for those whose handles were dropped. Returns how many. */
size_t pending_streams(struct pending_stream streams[PENDING_MAX]);

/* Returns whether any handle was dropped. */
bool pending_drop_handles(pending_test *test, const void *wanted);

/* The launches, oldest first, and how many more were lost track of. Call it under the lock. */
const struct pending *pending_all(size_t *count, uint64_t *lost);
