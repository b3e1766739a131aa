/* When the lanes are flushed, and how the program's other streams are kept from meeting our kernels. Never call these
 * under the lock. */
#pragma once

#include "checks/memory/jobs.h"

enum use {
    USE_LAUNCH, /* of a kernel or a graph */
    USE_ACCESS, /* a copy, a memset or the like */
    USE_ORDER,  /* the call touches no memory, but what follows it counts on the stream's work so far */
};

/* Call it before the program's call that uses this resolved stream. */
void upkeep_before(void *handle, enum use use);

/* Flushes each lane that it can, on its own stream. */
void upkeep_flush_all(void);

/* Waits, within a limit, until none of our kernels is queued, but on `except`, which can be null. */
void upkeep_wait(const struct stream *except);

/* Does both for every context, before one ends or the process does. */
void upkeep_finish(void);

/* A query of a stream must not find it busy with nothing but a kernel of ours. */
void upkeep_before_query(void *handle);

/* Call it when something that we do not see may write to the pieces that are not yet filled. */
void upkeep_disturb(void);

/* Scans the pieces of a capture that outlive it. */
void upkeep_before_capture_ends(void *handle);

/* Drops the scans in this range, which is about to be freed. */
void upkeep_drop_scans(struct span span);

/* Whether all that other streams have been given is known to come before the next work of this one. */
bool upkeep_is_alone(struct stream *stream);
