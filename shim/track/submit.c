#include "track/submit.h"

#include "core/lock.h"
#include "core/settings.h"
#include "track/captures.h"
#include "track/legacy.h"
#include "track/mark_plan.h"
#include "track/marks.h"
#include "track/probes.h"
#include "track/stream_ends.h"

enum { SHRINK_EVERY = 64 };

bool submit_lock(struct stream *stream) {
    return pthread_mutex_trylock(&stream->submitting) == 0 || lock_mutex_within(&stream->submitting, 1);
}

void submit_unlock(struct stream *stream) { pthread_mutex_unlock(&stream->submitting); }

static bool is_timed(const struct work *work) { return settings()->kernel_timeout > 0 && work_is_launch(work); }

RARE static void shrink_idle_histories(void) {
    FOR_EACH_STREAM(stream) {
        history_read_mark(&stream->history);
        history_shrink(&stream->history);
    }
}

RARE static struct stream *lock_twin(const struct stream *stream) {
    struct stream *twin = streams_get_twin(stream);
    if (twin) pthread_mutex_lock(&twin->submitting);
    return twin;
}

static void release(const struct submission *submission) {
    if (submission->is_stray) streams_retire(submission->stream);
    submit_unlock(submission->stream);
}

void submit_begin(struct submission *submission, struct stream *stream, const struct work *work,
                  const struct launch_details *details) {
    *submission = (struct submission){0};
    struct context *context = stream ? stream->context : NULL;
    if (!context) return;
    bool can_mark = marks_are_wanted() && marks_prepare(context);
    if (!submit_lock(stream)) {
        stream = lock_twin(stream);
        if (!stream) return;
        submission->is_stray = true;
        can_mark = false;
    }
    if (stream->thread) stream_ends_watch_thread();
    struct history *history = &stream->history;
    if (history_end(history) % SHRINK_EVERY == 0 && history_is_cramped(history)) shrink_idle_histories();

    /* A position that only the next mark can finish shows when that is written, and so when the launch starts. */
    bool is_probe = can_mark && probes_are_due(stream, work);
    if (is_timed(work) || is_probe) history_add(history, &(struct work){.kind = WORK_NOTHING});
    submission->stream = stream;
    submission->joined = legacy_join(stream);
    if (can_mark && (mark_plan_add(stream, work, details) || is_timed(work) || is_probe))
        submission->marked = is_probe ? probes_put(stream) : marks_put(stream);
    if (submission->joined && !submission->marked && !work_is_launch(work)) {
        history_void(history, history_end(history) - 1);
    }
    submission->position = history_add(history, work);
}

void submit_accept(const struct submission *submission, const void *arguments, size_t size) {
    struct stream *stream = submission->stream;
    if (!stream) return;
    history_commit(&stream->history, arguments, size);
    legacy_note_work(stream, true);
    if (settings()->kernel_timeout > 0 && !submission->is_stray) marks_put(stream);
    release(submission);
}

static void commit_unsure(const struct submission *submission) {
    history_commit(&submission->stream->history, NULL, 0);
    legacy_note_work(submission->stream, submission->marked);
    release(submission);
}

RARE void submit_refuse(const struct submission *submission) {
    if (!submission->stream) return;
    struct history *history = &submission->stream->history;
    if (submission->joined && !submission->marked) history_void(history, submission->position - 1);
    history_void(history, submission->position);
    commit_unsure(submission);
}

int submit_call(struct call *call, const struct work *work, bool waits) {
    void *handle = streams_argument(call);
    struct submission submission;
    submit_begin(&submission, captures_include(handle) ? NULL : streams_get(handle), work, &(struct launch_details){0});
    struct stream *stream = submission.stream;
    if (!stream) return call_real(call);

    /* A wait is short and must keep its place: were it to slip behind a mark, that mark would prove too much. */
    bool keeps_lock = work->kind == WORK_WAIT;
    stream->calls_running++;
    if (!keeps_lock) commit_unsure(&submission);
    int code = call_real(call);
    if (code != CODE_SUCCESS) history_void(&stream->history, submission.position);
    if (keeps_lock) commit_unsure(&submission);
    stream->calls_running--;
    if (code == CODE_SUCCESS && waits) history_finish((struct point){&stream->history, submission.position + 1});
    return code;
}
