/* While the driver writes dumps, a wait proves nothing: it succeeds after a kernel that ended with its bad store. But
 * no mark is written after a fault, on any stream of the context. So a probe, which is a mark that is queued after a
 * wait, clears all that the wait saw finish. */
#pragma once

#include "track/streams.h"

/* Whether the work should have one before it. It gets none on a busy stream, where it would prove little soon. */
static inline bool probes_are_due(const struct stream *stream, const struct work *work) {
    return arming_is_on && work_is_launch(work) && history_is_idle(&stream->history);
}

/* As marks_put. Add a WORK_NOTHING first, or the mark could seem written already. */
bool probes_put(struct stream *stream);

/* Queues one on the context's legacy stream, so that a wait for that one does not end after a fault. False if one
 * is needed and cannot be queued. Never call it under the lock. */
bool probes_fence(struct context *context);

/* The first position of the stream that can hold a fault. Read the marks of all streams first. */
uint64_t probes_first_suspect(const struct stream *stream);
