/* Puts the work of a call into its stream's history, with a mark before it where that can change the blame.
 * Never call these under the lock. */
#pragma once

#include "track/streams.h"

struct submission {
    struct stream *stream; /* null if the work is not tracked */
    uint64_t position;
    bool joined; /* the work before it is a wait for the legacy stream, which stands or falls with it */
    bool marked;
    bool is_stray; /* its own stream was stuck, so `stream` is a twin */
};

/* What a launch adds to its work. */
struct launch_details {
    void *const *arguments, *const *extra;
    bool overlaps; /* it may start before the kernel before it has ended, which a mark would prevent */
};

/* Call it before the real call. It takes a null stream. */
void submit_begin(struct submission *submission, struct stream *stream, const struct work *work,
                  const struct launch_details *details);

/* Call one of these after a launch. */
void submit_accept(const struct submission *submission, const void *arguments, size_t size);
void submit_refuse(const struct submission *submission);

/* Makes a call that queues other work than a launch, and returns its code. If `waits`, the call returns only once
 * that work has finished. */
int submit_call(struct call *call, const struct work *work, bool waits);

/* Takes the stream's `submitting`. False if its holder seems stuck: it may be waiting for this very thread. */
bool submit_lock(struct stream *stream);
void submit_unlock(struct stream *stream);
