#include "track/tails.h"

#include "track/looks.h"
#include "track/marks.h"

static const double WATCH_SECONDS = 0.002;

static THREAD_LOCAL struct stream *previous;
static THREAD_LOCAL long swept_at;

static bool is_open_tail(const struct stream *stream, const struct context *context) {
    return stream->context == context && !history_is_idle(&stream->history) && looks_can_see(stream);
}

OUT_OF_LINE static void sweep(const struct stream *own) {
    FOR_EACH_STREAM(stream) {
        if (stream != own && is_open_tail(stream, own->context)) looks_in_passing(stream);
    }
}

/* It changes every few milliseconds. */
static long coarse_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec ^ (now.tv_nsec + 1) << 20;
}

/* A thread sees to the stream that it leaves at once, and to all others now and then. */
void tails_before_launch(struct stream *stream) {
    if (!marks_are_wanted()) return;
    long now = coarse_time();
    if (!previous || previous->context != stream->context || now != swept_at) {
        sweep(stream);
    } else if (previous != stream && is_open_tail(previous, stream->context)) {
        looks_in_passing(previous);
    }
    previous = stream;
    swept_at = now;
}

static size_t count_open_tails(const struct context *context) {
    size_t count = 0;
    FOR_EACH_STREAM(stream) count += is_open_tail(stream, context);
    return count;
}

/* The program would only be waiting, so it costs nothing to see short kernels end before a long one faults. */
void tails_before_wait(const struct context *context) {
    if (!marks_are_wanted() || count_open_tails(context) < 2) return;
    double start = seconds_now();
    do {
        FOR_EACH_STREAM(stream) {
            int code = is_open_tail(stream, context) ? looks_in_passing(stream) : CODE_SUCCESS;
            if (code != CODE_SUCCESS && code != CODE_NOT_READY) return;
        }
    } while (count_open_tails(context) > 1 && seconds_now() - start < WATCH_SECONDS);
}
