/* Puts the work of a call into its stream's history, with its token, or with marks where those are wanted.
 * Never call these under the lock. */
#pragma once

#include "state/streams.h"

struct submission {
    struct stream *stream; /* null if the work is not tracked */
    uint64_t position;
    bool joined; /* the work before it is a wait for the legacy stream, which stands or falls with it */
    bool marked;
    bool is_timed;           /* by marks */
    uint32_t rivals_ended;   /* when it began */
    struct stream *stuck_on; /* its own stream, if that was stuck, so that `stream` is a twin; else null */
};

/* What a launch adds to its work. */
struct launch_details {
    void *const *arguments, *const *extra;
};

/* Call it before the real call. It takes a null stream. */
void submit_begin(struct submission *submission, struct stream *stream, const struct work *work,
                  const struct launch_details *details);

static inline bool submit_takes_token(const struct submission *submission) {
    return progress_is_on && submission->stream && !submission->stuck_on;
}

/* The token of the kernel that the driver has just accepted. It can lack a slot. */
struct token submit_kernel_token(const struct submission *submission);

/* Put these around a call that may give the stream a kernel without holding `submitting`, as a memset does. That
 * kernel's token could be taken for that of another thread's launch. */
static inline void submit_begin_rival(struct stream *stream) { stream->rivals_begun++; }
static inline void submit_end_rival(struct stream *stream) { stream->rivals_ended++; }

/* Call one of these after a launch. */
void submit_accept(const struct submission *submission, const struct acceptance *launch);
void submit_refuse(const struct submission *submission);

enum call_traits {
    CALL_WAITS = 1, /* it returns only once its work has finished */
    CALL_MAY_LAUNCH = 2,
};

/* Makes a call that queues other work than a launch, and returns its code. */
int submit_call(struct call *call, const struct work *work, unsigned traits);

/* Takes the stream's `submitting`. False if its holder seems stuck: it may be waiting for this very thread. */
bool submit_lock(struct stream *stream);
void submit_unlock(struct stream *stream);
