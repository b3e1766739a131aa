/* Marks: the GPU writes a stream's position into a pinned page when it gets there. The page can still be read after a
 * fault, and then tells which work had finished and which had not begun. Never call these under the lock. */
#pragma once

#include "state/streams.h"
#include "state/submit.h"

enum { NODE_MARKS_MAX = 16384 };

struct mark_page {
    _Atomic uint32_t streams[STREAMS_MAX];
    _Atomic uint32_t nodes[NODE_MARKS_MAX]; /* under needs.graph_marks alone; see graph_marks.h */
};

/* The context whose page serves this one, with the page set up. Null where marks are refused. Never call it inside
 * own_calls_enter. */
struct context *marks_prepare(struct context *context);

/* Queues a mark for all the work in the stream's history. Hold `submitting`, and call marks_prepare first. */
bool marks_put(struct stream *stream);

/* Whether a mark before this work, which is about to be added, can change the blame. Hold `submitting`. */
bool marks_are_due(struct stream *stream, const struct work *work, const struct launch_details *details);
