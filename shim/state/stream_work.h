/* The handlers of the work on streams that is no launch, and of the program's waits for streams and contexts. */
#pragma once

#include "state/contexts.h"

/* The variants of the first. All but the last have their destination first, and the first two their source next. */
enum copy_form { COPY_WITH_HOST, COPY_LINEAR, COPY_MEMSET, COPY_OTHER };

int stream_work_on_copy(struct call *call);
int stream_work_on_copy_to_host(struct call *call);
int stream_work_on_pause(struct call *call);

int stream_work_on_stream_sync(struct call *call);
int stream_work_on_context_sync(struct call *call);

/* The context that a call of cuCtxSynchronize waits for, or null if it is not known. */
const struct context *stream_work_synchronized_context(const struct call *call);
