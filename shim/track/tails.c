#include "track/tails.h"

#include "core/thread_memory.h"
#include "track/legacy.h"
#include "track/looks.h"
#include "track/marks.h"
#include "track/own_calls.h"
#include "track/submit.h"

/* With more than this queued, the driver's queue may be full, and a mark would wait for room. */
enum { SHORT_QUEUE = 256 };

struct launcher {
    struct stream *previous;
    long swept_at;
};

static THREAD_LOCAL void *own;

static bool has_open_tail(struct stream *stream) {
    struct history *history = &stream->history;
    return !history_is_idle(history) && history->marked_at != history_end(history) && streams_can_name(stream);
}

/* A mark after an event would keep the stream busy for a moment when the program has seen that event complete. */
static bool mark_goes_unnoticed(struct stream *stream) {
    struct history *history = &stream->history;
    history_read_mark(history);
    return stream->event_at != history_end(history) && history_end(history) - history->finished < SHORT_QUEUE;
}

OUT_OF_LINE static void close_tail(struct stream *stream, bool is_ending) {
    struct context *context = stream->context;
    if (!context || !has_open_tail(stream) || looks_at(stream) != CODE_NOT_READY || !marks_prepare(context)) return;
    struct own_calls calls;
    if (own_calls_enter(&calls, context) && !stream->calls_running && pthread_mutex_trylock(&stream->submitting) == 0) {
        bool is_fit = stream->context == context && has_open_tail(stream) && !legacy_would_join(stream);
        if (is_fit && (is_ending || mark_goes_unnoticed(stream))) marks_put(stream);
        submit_unlock(stream);
    }
    own_calls_leave(&calls);
}

/* Whatever the mode, a destroyed stream that no other waits for needs a mark, or the wait at exit could not see it. */
static void end_stream(struct stream *stream) {
    if (marks_are_wanted() || stream->kind == STREAM_IS_NON_BLOCKING) close_tail(stream, true);
    streams_retire(stream);
}

static void end_thread(void *unused) {
    (void)unused;
    FOR_EACH_STREAM(stream) {
        if (stream->thread && streams_can_name(stream)) end_stream(stream);
    }
}

/* It changes every few milliseconds. */
static long coarse_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec ^ (now.tv_nsec + 1) << 20;
}

/* A thread sees to the stream that it leaves at once, and to those of other threads now and then. */
void tails_before_launch(struct stream *stream) {
    struct launcher *launcher = thread_memory(&own, sizeof *launcher, end_thread);
    if (!launcher || !marks_are_wanted()) return;
    struct stream *previous = launcher->previous;
    long now = coarse_time();
    launcher->previous = stream;
    if (previous && previous->context == stream->context && now == launcher->swept_at) {
        if (previous != stream) close_tail(previous, false);
        return;
    }
    launcher->swept_at = now;
    FOR_EACH_STREAM(other) {
        if (other != stream && other->context == stream->context) close_tail(other, false);
    }
}

int tails_on_stream_end(struct call *call) {
    void *handle = call_pointer(call, 0);
    struct stream *stream = handle > STREAM_PER_THREAD ? streams_find(handle) : NULL;
    if (stream) end_stream(stream);
    return call_real(call);
}
