/* Events: each stands for the point of a stream at which it was last recorded. */
#pragma once

#include "process/call.h"

int events_on_record(struct call *call);
int events_on_destroy(struct call *call);

/* The handler of cuStreamWaitEvent. */
int events_on_stream_wait(struct call *call);

/* The handler of the calls that succeed only once an event is complete. The variant is that argument's index. */
int events_on_sync(struct call *call);

/* The handler of the calls that record an event on no one stream. */
int events_on_record_elsewhere(struct call *call);

/* Call it before anything that records events which we cannot tell, such as a graph. */
void events_forget_all(void);
