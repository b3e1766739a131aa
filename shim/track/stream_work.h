/* The handlers of the work on streams that is no launch, and of the program's waits for streams and contexts. */
#pragma once

#include "core/call.h"

int stream_work_on_copy(struct call *call);
int stream_work_on_copy_to_host(struct call *call);
int stream_work_on_pause(struct call *call);

int stream_work_on_stream_wait(struct call *call);
int stream_work_on_context_wait(struct call *call);
