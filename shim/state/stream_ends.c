#include "state/stream_ends.h"

#include "process/driver.h"
#include "process/thread_memory.h"
#include "state/own_calls.h"
#include "state/poll.h"

static THREAD_LOCAL void *own;

/* An event would dangle in a context whose end we may not see. */
static void record_end(struct stream *stream) {
    const struct context *context = stream->context;
    struct own_calls calls;
    void *event = NULL;
    bool is_fit = own_calls_enter(&calls, context) && context && stream->context == context &&
                  context->kind != CONTEXT_UNSEEN && captures_check(stream->handle) == CODE_SUCCESS;
    if (is_fit && DRIVER(cuEventCreate, &event, EVENT_WITHOUT_TIMING) == CODE_SUCCESS) {
        if (DRIVER(cuEventRecord, event, stream->handle) == CODE_SUCCESS) {
            stream->end_event = event;
        } else {
            DRIVER(cuEventDestroy_v2, event);
        }
    }
    own_calls_leave(&calls);
}

/* The polls free the records and the events of streams that ended earlier. */
static void end_stream(struct stream *stream) {
    FOR_EACH_STREAM(earlier) {
        if (earlier->end_event) poll_stream(earlier);
    }
    history_read_progress(&stream->history);
    bool shows_end = history_is_idle(&stream->history) || history_last_token(&stream->history).slot;
    if (!shows_end && poll_stream(stream) == CODE_NOT_READY) record_end(stream);
    streams_retire(stream);
}

static void end_thread(void *unused) {
    (void)unused;
    FOR_EACH_STREAM(stream) {
        if (stream->thread && streams_can_name(stream)) end_stream(stream);
    }
}

void stream_ends_watch_thread(void) { thread_memory(&own, 0, end_thread); }

int stream_ends_on_destroy(struct call *call) {
    void *handle = call_pointer(call, 0);
    struct stream *stream = handle > STREAM_PER_THREAD ? streams_find(handle) : NULL;
    if (stream) end_stream(stream);
    int code = call_real(call);
    if (code == CODE_SUCCESS) captures_end_with(handle);
    return code;
}
