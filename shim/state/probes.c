#include "state/probes.h"

#include "state/legacy.h"
#include "state/marks.h"
#include "state/own_calls.h"
#include "state/submit.h"

void probes_note(struct stream *stream) {
    struct probe *older = &stream->probes[stream->probes[1].time < stream->probes[0].time];
    older->position = history_end(&stream->history);
    older->time = history_tick();
}

static bool has_doubts(const struct context *context) {
    bool has_any = false;
    FOR_EACH_STREAM(stream) history_read_progress(&stream->history);
    FOR_EACH_STREAM(stream)
    has_any |= stream->context == context && probes_first_suspect(stream) < stream->history.finished;
    return has_any;
}

bool probes_fence(struct context *context) {
    if (!has_doubts(context)) return true;
    struct stream *legacy = marks_prepare(context) ? streams_get_legacy(context) : NULL;
    struct own_calls calls;
    bool is_put = false;
    if (own_calls_enter(&calls, context) && legacy && submit_lock(legacy)) {
        legacy_join(legacy);
        history_add(&legacy->history, &(struct work){.kind = WORK_NOTHING});
        probes_note(legacy);
        is_put = marks_put(legacy);
        history_commit(&legacy->history, NULL);
        submit_unlock(legacy);
    }
    own_calls_leave(&calls);
    return is_put;
}

/* Whether the stream has reached something that was queued after this time. */
static bool has_started_after(const struct stream *stream, uint64_t time) {
    bool has_started = stream->history.proven_at > time;
    for (const struct probe *probe = stream->probes; probe < stream->probes + COUNT_OF(stream->probes); probe++)
        has_started |= probe->time > time && probe->position <= stream->history.proven;
    return has_started;
}

uint64_t probes_first_suspect(const struct stream *stream) {
    if (!needs.proof) return stream->history.finished;
    FOR_EACH_STREAM(other) {
        if (other->context == stream->context && has_started_after(other, stream->history.finished_at))
            return stream->history.finished;
    }
    return history_cleared(&stream->history);
}
