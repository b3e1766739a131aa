/* Our own looks at the program's streams. What they find idle has finished. None breaks a capture, or waits for a
 * thread that is inside the driver. Never call these under the lock. */
#pragma once

#include "state/captures.h"
#include "state/streams.h"

static inline bool poll_is_possible(const struct stream *stream) {
    return stream->end_event || streams_can_name(stream);
}

/* Looks once. Returns a code or STREAM_CAPTURING; CODE_NOT_READY also where the stream cannot be looked at. */
int poll_stream(struct stream *stream);

/* The same for a stream that another thread may be using. While any capture is open, it could be about to join that. */
int poll_shared_stream(struct stream *stream);

/* Looks until the stream is idle, but not past `seconds`, and at least once. */
int poll_until_idle(struct stream *stream, double seconds);

/* The same just after the driver has accepted a launch on the stream, whose token can then spare the queries. */
int poll_until_launch_ends(struct stream *stream, double seconds);

/* Lets time pass between two looks of a wait that began at `start` (see seconds_now). */
void poll_pause(double start, double now);

/* Looks at each stream but `own` that has unfinished work. Returns a sticky code, or success. */
int poll_other_streams(const struct stream *own);

/* Whether work of ours on this stream would make blocking streams wait for each other, as any on the legacy one does.
 */
bool poll_would_be_barrier(struct stream *stream);

/* Returns the sticky code of a context that has faulted, success for one that has not, and else another code. */
int poll_context(struct context *context);

/* The same for a fault that the driver knows of already. A thread that is stuck in the driver does not hold it up. */
int poll_known_fault(struct context *context);
