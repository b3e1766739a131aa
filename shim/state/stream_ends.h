/* The end of a stream, whose work may go on. Unless a token will show its end, an event of ours stands in for the
 * stream's handle until then.
 * Never call these under the lock. */
#pragma once

#include "process/call.h"

/* The handler of cuStreamDestroy. */
int stream_ends_on_destroy(struct call *call);

/* Call it when the thread uses its per-thread stream, which ends with it. */
void stream_ends_watch_thread(void);
