/* In strict mode, keeps the pending list true to the streams: copies and sets join it, since they can fault too, and
 * whatever is seen to have finished leaves it. Never call these under the lock. */
#pragma once

#include "track/streams.h"

/* As streams_wait, for at most `seconds`. If the stream is idle, what was pending on it leaves the list. */
int stream_work_wait(void *stream, struct stream_key key, double seconds);

/* Looks, without waiting, at each stream but `own` that has something pending. Returns a sticky code, or success. */
int stream_work_poll_others(struct stream_key own);

/* The handlers of copies and sets, of the program's own waits, and of the calls that end a stream or a context. */
int stream_work_on_copy(struct call *call);
int stream_work_on_stream_wait(struct call *call);
int stream_work_on_context_wait(struct call *call);
int stream_work_on_stream_end(struct call *call);
int stream_work_on_context_end(struct call *call);
