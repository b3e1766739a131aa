/* Our own looks at the program's streams. What they find idle has finished. None breaks a capture, or waits for a
 * thread that is inside the driver. Never call these under the lock. */
#pragma once

#include "track/captures.h"
#include "track/streams.h"

static inline bool looks_can_see(const struct stream *stream) { return stream->end_event || streams_can_name(stream); }

/* Looks once. Returns a code or STREAM_CAPTURING; CODE_NOT_READY also where the stream cannot be looked at. */
int looks_at(struct stream *stream);

/* The same for a stream that another thread may be using. While any capture is open, it could be about to join that. */
int looks_in_passing(struct stream *stream);

/* Looks until the stream is idle, but not past `seconds`, and at least once. */
int looks_until_idle(struct stream *stream, double seconds);

/* The same just after the driver has accepted a launch on the stream, whose token can then spare the queries. */
int looks_until_launch_ends(struct stream *stream, double seconds);

/* Lets time pass between two looks of a wait that began at `start` (see seconds_now). */
void looks_pause(double start, double now);

/* Looks at each stream but `own` that has unfinished work. Returns a sticky code, or success. */
int looks_at_others(const struct stream *own);

/* Whether work of ours on this stream would make blocking streams wait for each other, as any on the legacy one does.
 */
bool looks_like_barrier(struct stream *stream);

/* Returns the sticky code of a context that has faulted, success for one that has not, and else another code. */
int looks_at_context(struct context *context);

/* The same for a fault that the driver knows of already. A thread that is stuck in the driver does not hold it up. */
int looks_for_known_fault(struct context *context);
