/* While the driver writes dumps, a wait proves nothing: it succeeds after a kernel that ended with its bad store. But
 * after a fault no kernel starts and no mark is written, on any stream of the context. So a probe, which is a launch or
 * a mark that is queued after a wait, clears all that the wait saw finish. */
#pragma once

#include "state/streams.h"

/* Whether the work should be one. It is none on a busy stream, where it would prove little soon. */
static inline bool probes_are_due(const struct stream *stream, const struct work *work) {
    return needs.proof && work_is_launch(work) && history_is_idle(&stream->history);
}

/* Call it before that is queued, with `submitting` held. Add a WORK_NOTHING first, or it could seem reached already. */
void probes_note(struct stream *stream);

/* Queues one on the context's legacy stream, so that a wait for that one does not end after a fault. False if one
 * is needed and cannot be queued. Never call it under the lock. */
bool probes_fence(struct context *context);

/* The first position of the stream that can hold a fault. Read the progress of all streams first. */
uint64_t probes_first_suspect(const struct stream *stream);
