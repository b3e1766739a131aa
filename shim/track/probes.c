#include "track/probes.h"

#include "track/marks.h"
#include "track/own_calls.h"
#include "track/submit.h"

bool probes_put(struct stream *stream) {
    uint64_t time = history_tick();
    if (!marks_put(stream)) return false;
    struct probe *older = &stream->probes[stream->probes[1].time < stream->probes[0].time];
    older->position = history_end(&stream->history);
    older->time = time;
    return true;
}

static bool has_doubts(const struct context *context) {
    bool has_any = false;
    FOR_EACH_STREAM(stream) has_any |= stream->context == context && stream->history.proven < stream->history.finished;
    return has_any;
}

void probes_fence(struct context *context) {
    struct stream *legacy = has_doubts(context) && marks_prepare(context) ? streams_get_legacy(context) : NULL;
    if (!legacy) return;
    struct own_calls calls;
    if (own_calls_enter(&calls, context) && pthread_mutex_trylock(&legacy->submitting) == 0) {
        history_add(&legacy->history, &(struct work){.kind = WORK_NOTHING});
        probes_put(legacy);
        history_commit(&legacy->history, NULL, 0);
        submit_unlock(legacy);
    }
    own_calls_leave(&calls);
}

uint64_t probes_first_suspect(const struct stream *stream) {
    FOR_EACH_STREAM(other) {
        for (size_t i = 0; other->context == stream->context && i < COUNT_OF(other->probes); i++) {
            const struct probe *probe = &other->probes[i];
            if (probe->time > stream->history.finished_at && probe->position <= other->history.proven)
                return stream->history.finished;
        }
    }
    return history_cleared(&stream->history);
}
