#include "state/legacy.h"

NOINLINE static bool add_wait(struct stream *stream, struct point awaited) {
    if (point_has_finished(awaited)) return false;
    history_add(&stream->history, &(struct work){.kind = WORK_WAIT, .awaited = awaited});
    return true;
}

NOINLINE static void join_blocking_streams(struct stream *legacy) {
    struct context *context = legacy->context;
    context->has_new_blocking_work = false;
    FOR_EACH_STREAM(other) {
        struct point point = history_point(&other->history);
        if (other->context != context || other->kind != STREAM_IS_BLOCKING) continue;
        if (atomic_exchange(&other->seen_by_legacy, point.position) != point.position) add_wait(legacy, point);
    }
    history_commit(&legacy->history, NULL);
}

/* The waits that a mere query put into the legacy stream's history hold nobody back, hence `barrier_end`. */
bool legacy_join(struct stream *stream) {
    if (stream->kind == STREAM_IS_LEGACY && stream->context->has_new_blocking_work) join_blocking_streams(stream);
    struct stream *legacy = stream->kind == STREAM_IS_BLOCKING ? stream->context->legacy : NULL;
    if (!legacy || legacy->barrier_end <= stream->legacy_seen) return false;
    return add_wait(stream, (struct point){&legacy->history, legacy->barrier_end});
}

void legacy_note_work(struct stream *stream, bool reached_gpu) {
    struct context *context = stream->context;
    if (stream->kind == STREAM_IS_LEGACY && reached_gpu) {
        atomic_store_explicit(&stream->barrier_end, stream->history.submitted, memory_order_release);
    }
    if (stream->kind != STREAM_IS_BLOCKING || !context) return;
    atomic_thread_fence(memory_order_seq_cst); /* whoever clears the flag must see the commit */
    if (!context->has_new_blocking_work) context->has_new_blocking_work = true;
    struct stream *legacy = context->legacy;
    if (legacy && reached_gpu)
        atomic_store_explicit(&stream->legacy_seen, legacy->history.submitted, memory_order_release);
}

bool legacy_would_join(const struct stream *stream) {
    const struct context *context = stream->context;
    if (stream->kind == STREAM_IS_LEGACY) {
        return context->has_new_blocking_work || stream->barrier_end < stream->history.waits_end;
    }
    const struct stream *legacy = stream->kind == STREAM_IS_BLOCKING ? context->legacy : NULL;
    return legacy && !history_is_idle(&legacy->history) && history_end(&legacy->history) > stream->legacy_seen;
}
