#include "checks/kernel/quiet.h"

#include "process/settings.h"
#include "state/poll.h"

static const double USUAL_SECONDS = 1;
static const double NAP_SECONDS = 0.0002;

static const char BUSY[] =
    "loading its checks would have waited for work that did not end; CUDACHECK_SYNC_LIMIT sets how long to wait";
static const char FAULTED[] = "its context had faulted";

static atomic_bool is_asked_for;
static atomic_int launches;
static struct point stuck; /* the work that the last wait gave up on */

void quiet_begin_launch(void) {
    for (launches++; UNLIKELY(is_asked_for); launches++) {
        launches--;
        while (is_asked_for) sleep_for(NAP_SECONDS);
    }
}

void quiet_end_launch(void) { launches--; }

/* Work that neither a token nor a query can tell of is a copy on another thread's own stream, and ends by itself. */
static bool is_busy(struct stream *stream) {
    struct history *history = &stream->history;
    if (history_is_idle(history) || history_read_progress(history).progress != PROGRESS_UNKNOWN)
        return !history_is_idle(history);
    return poll_is_possible(stream) && poll_shared_stream(stream) == CODE_NOT_READY && !history_is_idle(history);
}

static struct point first_unfinished(const struct context *context) {
    FOR_EACH_STREAM(stream) {
        if (contexts_owner(stream->context) == context && is_busy(stream))
            return (struct point){&stream->history, stream->history.finished + 1};
    }
    return (struct point){0};
}

bool quiet_is_now(const struct context *context) { return !first_unfinished(context).history; }

static uint64_t all_finished(void) {
    uint64_t sum = 0;
    FOR_EACH_STREAM(stream) sum += stream->history.finished;
    return sum;
}

static bool has_faulted(struct context *context) { return api_code_is_sticky(poll_known_fault(context)); }

/* The limit starts anew whenever any work finishes. */
const char *quiet_begin(struct context *context) {
    double limit = settings_limit_waits() && settings()->sync_limit > 0 ? settings()->sync_limit : USUAL_SECONDS;
    struct point busy = first_unfinished(context);
    if (busy.history && !point_has_finished(stuck)) return has_faulted(context) ? FAULTED : BUSY;
    is_asked_for = true;
    uint64_t finished = all_finished();
    for (double start = seconds_now(), moved_at = start;;) {
        bool has_launches = launches > 0;
        busy = first_unfinished(context);
        if (!busy.history && !has_launches) return NULL;
        double now = seconds_now();
        if (all_finished() != finished) moved_at = now;
        finished = all_finished();
        if (now - start > NAP_SECONDS && has_faulted(context)) return FAULTED;
        if (now - moved_at > limit) break;
        poll_pause(start, now);
    }
    stuck = busy;
    return BUSY;
}

void quiet_end(void) { is_asked_for = false; }

static void forget(void) {
    is_asked_for = false;
    launches = 0;
    stuck = (struct point){0};
}

IN_FORKED_CHILD(forget)
