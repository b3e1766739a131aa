#include "state/submit.h"

#include "state/captures.h"
#include "state/legacy.h"
#include "state/marks.h"
#include "state/probes.h"
#include "state/stream_ends.h"

enum { SHRINK_EVERY = 64 };

HOT bool submit_lock(struct stream *stream) {
    return mutex_try_lock(&stream->submitting) || mutex_lock_within(&stream->submitting, 1);
}

void submit_unlock(struct stream *stream) { mutex_unlock(&stream->submitting); }

COLD static void shrink_idle_histories(void) {
    FOR_EACH_STREAM(stream) {
        history_read_progress(&stream->history);
        history_shrink(&stream->history);
    }
}

COLD static struct stream *lock_twin(struct submission *submission, struct stream *stream) {
    struct stream *twin = streams_get_twin(stream);
    submit_begin_rival(stream); /* without a twin this never ends, and the stream's launches have no tokens */
    if (!twin) return NULL;
    /* A launch on several devices holds other streams' locks. Only a poll can hold this one, and it takes no other. */
    while (!submit_lock(twin)) continue;
    submission->stuck_on = stream;
    return twin;
}

COLD static void retire_twin(const struct submission *submission) {
    submit_end_rival(submission->stuck_on);
    streams_retire(submission->stream);
}

static void release(const struct submission *submission) {
    if (submission->stuck_on) retire_twin(submission);
    submit_unlock(submission->stream);
}

/* A kernel's token shows when it starts. A graph may have none, or one for a later part of it. */
static bool needs_mark_to_show_start(const struct work *work) {
    return work_is_launch(work) && (work->kind == WORK_GRAPH || !progress_is_on);
}

static bool is_start_wanted(void) { return needs.start_times || needs.proof; }

/* A position that only the launch's mark or token can finish shows when the launch starts. */
NOINLINE static void join_and_mark(struct submission *submission, const struct work *work,
                                   const struct launch_details *details, bool can_mark) {
    struct stream *stream = submission->stream;
    bool is_probe = probes_are_due(stream, work);
    submission->is_timed = can_mark && needs.start_times && needs_mark_to_show_start(work);
    if (submission->is_timed || is_probe) history_add(&stream->history, &(struct work){.kind = WORK_NOTHING});
    submission->joined = legacy_join(stream);
    if (is_probe) probes_note(stream);
    bool is_planned = needs.marks && marks_are_due(stream, work, details);
    if (can_mark && (is_planned || submission->is_timed || is_probe)) submission->marked = marks_put(stream);
}

HOT void submit_begin(struct submission *submission, struct stream *stream, const struct work *work,
                      const struct launch_details *details) {
    *submission = (struct submission){0};
    struct context *context = stream ? stream->context : NULL;
    if (!context) return;
    bool wants_marks = UNLIKELY(needs.marks || (is_start_wanted() && needs_mark_to_show_start(work)));
    bool can_mark = wants_marks && marks_prepare(context);
    if (UNLIKELY(!submit_lock(stream)) && !(stream = lock_twin(submission, stream))) return;
    if (stream->thread) stream_ends_watch_thread();
    struct history *history = &stream->history;
    if (history_end(history) % SHRINK_EVERY == 0 && history_is_cramped(history)) shrink_idle_histories();

    submission->stream = stream;
    submission->rivals_ended = stream->rivals_ended;
    if (UNLIKELY(wants_marks || probes_are_due(stream, work))) {
        join_and_mark(submission, work, details, can_mark && !submission->stuck_on);
    } else {
        submission->joined = legacy_join(stream);
    }
    if (submission->joined && !submission->marked && !work_is_launch(work)) {
        history_void(history, history_end(history) - 1);
    }
    submission->position = history_add(history, work);
}

struct token submit_kernel_token(const struct submission *submission) {
    if (!submit_takes_token(submission)) return (struct token){0};
    struct token token = kernel_token_take(submission->stream);
    atomic_thread_fence(memory_order_acquire);
    return submission->stream->rivals_begun == submission->rivals_ended ? token : (struct token){0};
}

HOT void submit_accept(const struct submission *submission, const struct acceptance *launch) {
    struct stream *stream = submission->stream;
    if (!stream) return;
    history_commit(&stream->history, launch);
    legacy_note_work(stream, true);
    if (submission->is_timed) marks_put(stream);
    release(submission);
}

static void commit_unsure(const struct submission *submission) {
    history_commit(&submission->stream->history, NULL);
    legacy_note_work(submission->stream, submission->marked);
    release(submission);
}

COLD void submit_refuse(const struct submission *submission) {
    if (!submission->stream) return;
    struct history *history = &submission->stream->history;
    if (submission->joined && !submission->marked) history_void(history, submission->position - 1);
    history_void(history, submission->position);
    commit_unsure(submission);
}

int submit_call(struct call *call, const struct work *work, unsigned traits) {
    void *handle = streams_argument(call);
    struct submission submission;
    submit_begin(&submission, captures_include(handle) ? NULL : streams_get(handle), work, &(struct launch_details){0});
    struct stream *stream = submission.stream;
    if (!stream) return call_real(call);

    /* A wait is short and must keep its place: were it to slip behind a mark, that mark would prove too much. */
    bool keeps_lock = work->kind == WORK_WAIT;
    struct stream *own = submission.stuck_on ? submission.stuck_on : stream;
    stream->calls_running++;
    if (traits & CALL_MAY_LAUNCH) submit_begin_rival(own);
    if (!keeps_lock) commit_unsure(&submission);
    int code = call_real(call);
    if (code != CODE_SUCCESS) history_void(&stream->history, submission.position);
    if (keeps_lock) commit_unsure(&submission);
    if (traits & CALL_MAY_LAUNCH) submit_end_rival(own);
    stream->calls_running--;
    if (code == CODE_SUCCESS && traits & CALL_WAITS)
        history_finish((struct point){&stream->history, submission.position + 1});
    return code;
}
