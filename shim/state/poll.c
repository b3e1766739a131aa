#include "state/poll.h"

#include <sched.h>

#include "process/driver.h"
#include "state/legacy.h"
#include "state/own_calls.h"
#include "state/submit.h"

enum { TRIES_IN_A_ROW = 16 };

static const double SPIN_SECONDS = 50e-6;
static const double YIELD_SECONDS = 0.002;
static const double LONGEST_NAP_SECONDS = 0.005;

/* A query waits for a launch that is blocked on the same stream, and breaks a capture that the stream is joining. So
 * none is made while the stream is in use. */
static int query(struct stream *stream, int tries) {
    if (!mutex_try_lock(&stream->submitting)) return CODE_NOT_READY;
    int code = stream->calls_running ? CODE_NOT_READY : captures_check(stream->handle);
    if (code == CODE_SUCCESS) {
        if (stream->kind == STREAM_IS_LEGACY) legacy_join(stream);
        do {
            code = DRIVER(cuStreamQuery, stream->handle);
        } while (code == CODE_NOT_READY && --tries > 0);
    }
    if (code == CODE_SUCCESS) history_finish(history_point(&stream->history));
    submit_unlock(stream);
    return code;
}

static int query_end(struct stream *stream) {
    int code = DRIVER(cuEventQuery, stream->end_event);
    if (code != CODE_SUCCESS) return code;
    history_finish(history_point(&stream->history));
    DRIVER(cuEventDestroy_v2, stream->end_event);
    stream->end_event = NULL;
    return code;
}

static int poll_with(struct stream *stream, int tries, bool in_passing) {
    const struct context *context = stream->context;
    struct own_calls calls;
    int code = CODE_NOT_READY;
    if (!own_calls_enter(&calls, context)) {
        code = CODE_NO_CONTEXT;
    } else if (in_passing && captures_are_open()) {
        code = STREAM_CAPTURING;
    } else if (context && stream->context == context && poll_is_possible(stream)) {
        code = stream->end_event ? query_end(stream) : query(stream, tries);
    }
    own_calls_leave(&calls);
    return code;
}

int poll_stream(struct stream *stream) { return poll_with(stream, 1, false); }

NOINLINE int poll_shared_stream(struct stream *stream) { return poll_with(stream, 1, true); }

void poll_pause(double start, double now) {
    double waited = now - start;
    if (waited > YIELD_SECONDS) {
        sleep_for(waited / 32 < LONGEST_NAP_SECONDS ? waited / 32 : LONGEST_NAP_SECONDS);
    } else if (waited > SPIN_SECONDS) {
        sched_yield();
    }
}

/* cuStreamSynchronize cannot be given up, so this polls. */
int poll_until_idle(struct stream *stream, double seconds) {
    double start = seconds_now();
    for (double now = start;;) {
        int code = poll_with(stream, seconds > 0 && now - start < SPIN_SECONDS ? TRIES_IN_A_ROW : 1, false);
        if (code != CODE_NOT_READY) return code;
        now = seconds_now();
        if (now - start >= seconds) return code;
        poll_pause(start, now);
    }
}

/* A kernel that has faulted never ends, and only a query tells. */
int poll_until_launch_ends(struct stream *stream, double seconds) {
    enum { READS_IN_A_ROW = 256 };
    struct point point = history_point(&stream->history);
    struct token token = history_last_token(&stream->history);
    bool can_spin = token.slot && seconds > 0 && slot_range_holds(history_slots(&stream->history), token.slot);
    for (double start = seconds_now(); can_spin; can_spin = seconds_now() - start < SPIN_SECONDS) {
        for (int i = 0; i < READS_IN_A_ROW; i++) {
            if (progress_at(token, *token.slot) != PROGRESS_FINISHED) continue;
            history_believe_token(point);
            return CODE_SUCCESS;
        }
    }
    return poll_until_idle(stream, seconds);
}

int poll_other_streams(const struct stream *own) {
    FOR_EACH_STREAM(stream) {
        if (stream == own || history_is_idle(&stream->history)) continue;
        history_read_progress(&stream->history);
        if (history_is_idle(&stream->history) || !poll_is_possible(stream)) continue;
        int code = poll_shared_stream(stream);
        if (api_code_is_sticky(code)) return code;
    }
    return CODE_SUCCESS;
}

bool poll_would_be_barrier(struct stream *stream) {
    if (stream->kind != STREAM_IS_LEGACY || !legacy_would_join(stream)) return false;
    FOR_EACH_STREAM(other) {
        if (other->context != stream->context || other->kind != STREAM_IS_BLOCKING) continue;
        if (!history_is_idle(&other->history) && poll_shared_stream(other) != CODE_SUCCESS) return true;
    }
    return false;
}

int poll_context(struct context *context) {
    struct stream *legacy = streams_get_legacy(context);
    if (!legacy) return CODE_OUT_OF_MEMORY;
    struct own_calls calls;
    int code = own_calls_enter(&calls, context) ? query(legacy, 1) : CODE_NO_CONTEXT;
    if (code == CODE_NOT_READY)
        code = captures_check(STREAM_LEGACY); /* it knows of a fault while the stream is in use */
    own_calls_leave(&calls);
    return code == CODE_NOT_READY || code == STREAM_CAPTURING ? CODE_SUCCESS : code;
}

int poll_known_fault(struct context *context) {
    struct own_calls calls;
    int code = own_calls_enter(&calls, context) ? captures_check(STREAM_LEGACY) : CODE_NO_CONTEXT;
    own_calls_leave(&calls);
    return code;
}
