/* The timelines of streams and contexts, with the order that the legacy stream imposes. Hold the model's lock. */
#pragma once

#include "checks/streams/timelines.h"

/* Call it as the check starts. */
void stream_order_start(void);

/* It needs no lock. */
void stream_order_note_new(struct stream *stream);

/* The stream's timeline, after all that its next work implicitly waits for. Null if memory ran out. */
struct timeline *stream_order_next(struct stream *stream);

/* What a wait for the stream covers. That for a blocking one does not include the legacy stream's later work. Release
 * it. */
struct mark stream_order_mark(struct stream *stream);

/* Fills in what the act says of its stream. Call it once the driver has the work. */
void stream_order_describe(struct stream *stream, struct act *act);

/* All the work of a context, or of all contexts for null. Release it. */
struct mark stream_order_mark_context(const struct context *context);

/* Puts all later work of a context after the mark. */
void stream_order_join_context(struct context *context, const struct mark *mark);
