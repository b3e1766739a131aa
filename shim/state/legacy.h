/* The order that the legacy default stream imposes: its work waits for all earlier work on the blocking streams of its
 * context, and theirs for its. Hold the stream's `submitting`. */
#pragma once

#include "state/streams.h"

/* Adds the waits that the stream's next work, or a wait for the legacy stream, implies. For a blocking stream that is
 * at most one, and it holds only if something then reaches the GPU: this returns whether there is such a one. */
bool legacy_join(struct stream *stream);

/* Call it after each commit. `reached_gpu` is false where the driver may have had nothing to queue. */
void legacy_note_work(struct stream *stream, bool reached_gpu);

/* Whether something more on this stream would wait for other streams' work. */
bool legacy_would_join(const struct stream *stream);
