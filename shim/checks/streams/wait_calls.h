/* The calls that order work, and touch no memory. */
#pragma once

#include "checks/op.h"
#include "checks/streams/timelines.h"

int wait_calls_on_record(struct op *op);
int wait_calls_on_stream_wait(struct op *op);
int wait_calls_on_synchronize(struct op *op);
int wait_calls_on_elapsed_time(struct op *op);

/* For cuCtxRecordEvent and cuCtxWaitEvent, and their green twins. */
int wait_calls_on_context_record(struct op *op);
int wait_calls_on_context_wait(struct op *op);

/* For a call that makes an event or opens one of another process, and for one that destroys it. */
int wait_calls_on_new_event(struct op *op);
int wait_calls_on_destroy_event(struct op *op);

/* For a call that waits for all work before it does its own. */
int wait_calls_on_drain(struct op *op);

/* For work whose bytes are not followed, such as a prefetch. It still takes its turn with the legacy stream. */
int wait_calls_on_other_work(struct op *op);

/* For a call by which a stream signals or awaits something outside CUDA, such as a semaphore. */
int wait_calls_on_signal_out(struct op *op);
int wait_calls_on_wait_out(struct op *op);

/* Makes the timeline wait for the event. Hold the model's lock. */
void wait_calls_join_event(struct timeline *timeline, void *event, const struct act *act);
