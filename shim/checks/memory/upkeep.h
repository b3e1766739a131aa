/* When the lanes are flushed. Never call these under the lock. */
#pragma once

#include "checks/memory/jobs.h"

enum use {
    USE_LAUNCH, /* of a kernel or a graph */
    USE_ACCESS, /* a copy, a memset or the like */
    USE_ORDER,  /* the call touches no memory, but what follows it counts on the stream's work so far */
};

/* Call it before the program's call that uses this resolved stream. */
void upkeep_before(void *handle, enum use use);

/* Flushes each lane of the current context, on its own stream. Call it only where the program waits for them all. */
void upkeep_flush_all(void);

/* Flushes the lanes of idle streams and waits for them, before a context or the process ends. */
void upkeep_finish(void);

/* A query of a stream must not find it busy with nothing but a kernel of ours. */
void upkeep_before_query(void *handle);

/* Scans the pieces of a capture that outlive it. */
void upkeep_before_capture_ends(void *handle);

/* Drops the scans that are not yet queued in this range, which is about to be freed. */
void upkeep_drop_scans(struct span span);

/* Afterwards no kernel of ours runs but in the order of `stream`, which can be null. */
void upkeep_settle(struct stream *stream);
