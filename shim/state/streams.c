#include "state/streams.h"

#include <stdlib.h>

#include "process/coverage.h"
#include "process/driver.h"
#include "process/fork_guard.h"
#include "process/lock.h"
#include "state/extensions.h"
#include "state/notices.h"
#include "state/own_calls.h"
#include "state/probes.h"
#include "util/hash.h"
#include "util/map.h"

enum { RECENT = 8, SPENT_KEPT = 32 };

static struct stream *_Atomic records[STREAMS_MAX + 1];
static size_t record_count;
static struct map by_key;
static _Atomic uint64_t epoch = 1; /* grows when a key loses its record */
static _Atomic uint64_t lost_endings_at, refusals;

static THREAD_LOCAL struct recent {
    uint64_t key, epoch;
    struct stream *stream;
} recent[RECENT];

struct stream *streams_after(const struct stream *stream) {
    size_t index = stream ? stream->index + 1 : 0;
    while (records[index] && !records[index]->context) index++;
    return records[index];
}

static uint64_t thread_number(void) {
    static _Atomic uint64_t threads;
    static THREAD_LOCAL uint64_t number;
    return number ? number : (number = ++threads);
}

/* The handle of a default stream means another stream in each context. Those keys are odd, which no handle is. */
static uint64_t key_of(void *handle, void *context) {
    if (handle > STREAM_PER_THREAD) return (uintptr_t)handle;
    return (handle == STREAM_LEGACY ? (uintptr_t)context : hash_mix((uintptr_t)context, thread_number() << 48)) | 1;
}

NOINLINE static struct stream *look_up(uint64_t key, struct recent *slot) {
    lock_acquire();
    struct stream *stream = map_get(&by_key, key);
    if (stream) *slot = (struct recent){key, epoch, stream};
    lock_release();
    return stream;
}

static struct stream *find(uint64_t key) {
    struct recent *slot = &recent[hash_mix(0, key) % RECENT];
    return slot->key == key && slot->epoch == epoch ? slot->stream : look_up(key, slot);
}

static void lose_work(struct context *context) { context->lost_work_order = history_clock() + 1; }

uint64_t streams_lost_endings_at(void) { return lost_endings_at; }

uint64_t streams_refusals(void) { return refusals; }

static void lose_endings(struct stream *stream) {
    ASSERT_LOCKED(__func__);
    lost_endings_at = max_u64(lost_endings_at, history_last_ending(&stream->history));
}

static void set_free(struct stream *stream) {
    history_abandon(&stream->history);
    stream->end_event = NULL;
    stream->context = NULL;
}

/* A mark that is still on its way would overwrite those of the record's next stream. */
static bool is_spent(struct stream *stream) {
    struct history *history = &stream->history;
    if (!stream->is_gone || stream->end_event || !history_is_checked(history)) return false;
    history_read_progress(history);
    return (!history->mark || history_read_mark(history) >= history->marked_at) &&
           probes_first_suspect(stream) >= history_end(history);
}

/* The newest spent records stay, so that their last launches can still be suspects. */
static struct stream *unused_record(void) {
    struct stream *oldest = NULL;
    uint64_t oldest_ending = UINT64_MAX;
    size_t spent = 0;
    for (size_t i = 0; i < record_count; i++) {
        if (!records[i]->context) return records[i];
        if (!is_spent(records[i])) continue;
        uint64_t ending = history_last_ending(&records[i]->history);
        if (ending < oldest_ending) oldest = records[i];
        oldest_ending = min_u64(oldest_ending, ending);
        if (!ending || ++spent > SPENT_KEPT) return oldest;
    }
    if (record_count == STREAMS_MAX) return oldest;
    struct stream *stream = extensions_new_record(RECORD_STREAM, sizeof *stream);
    if (!stream) return NULL;
    stream->index = record_count;
    stream->submitting = (struct mutex){.rank = RANK_STREAM};
    records[record_count++] = stream;
    return stream;
}

static struct stream *add(void *handle, uint64_t key, struct context *context, enum stream_kind kind) {
    lock_acquire();
    struct stream *stream = map_get(&by_key, key);
    struct stream *unused = stream ? NULL : unused_record();
    if (unused && map_put(&by_key, key, unused)) {
        stream = unused;
        lose_endings(stream);
        set_free(stream);
        stream->handle = handle;
        stream->key = key;
        stream->thread = handle == STREAM_PER_THREAD ? thread_number() : 0;
        stream->kind = kind;
        stream->priority = 0;
        stream->legacy_seen = 0;
        stream->tokens = (struct token_source){0};
        stream->probes[0].time = stream->probes[1].time = 0;
        stream->is_gone = false;
        notices_send(NOTICE_NEW_STREAM, &(struct notice){.stream = stream, .context = context});
        stream->context = context;
        if (kind == STREAM_IS_LEGACY) context->legacy = stream;
    }
    lock_release();
    if (stream) return stream;
    refusals++;
    lose_work(context);
    coverage_add_loss(1, "there is no room for more streams", "the launches of some streams");
    return NULL;
}

HOT struct stream *streams_find(void *handle) {
    return find(key_of(handle, handle > STREAM_PER_THREAD ? NULL : contexts_current()));
}

/* A green context has one default stream under both names. */
static bool is_legacy_stream(void *handle) {
    uint64_t own;
    uint64_t legacy;
    return handle == STREAM_LEGACY || (handle == STREAM_PER_THREAD && !DRIVER(cuStreamGetId, handle, &own) &&
                                       !DRIVER(cuStreamGetId, STREAM_LEGACY, &legacy) && own == legacy);
}

COLD static struct stream *adopt(void *handle, uint64_t key, void *owner) {
    unsigned flags = 0;
    bool is_default = handle <= STREAM_PER_THREAD;
    if (!is_default && (DRIVER(cuStreamGetCtx, handle, &owner) || DRIVER(cuStreamGetFlags, handle, &flags))) {
        return NULL;
    }
    struct context *context = owner ? contexts_get(owner) : NULL;
    if (!context) return NULL;
    if (is_legacy_stream(handle)) return streams_get_legacy(context);
    enum stream_kind kind = flags & STREAM_NON_BLOCKING ? STREAM_IS_NON_BLOCKING : STREAM_IS_BLOCKING;
    struct stream *stream = add(handle, key, context, kind);
    int priority;
    if (stream && !is_default && DRIVER(cuStreamGetPriority, handle, &priority) == CODE_SUCCESS) {
        stream->priority = priority;
    }
    return stream;
}

HOT struct stream *streams_get(void *handle) {
    void *owner = handle <= STREAM_PER_THREAD ? contexts_current() : NULL;
    uint64_t key = key_of(handle, owner);
    struct stream *stream = find(key);
    return stream ? stream : adopt(handle, key, owner);
}

struct stream *streams_get_legacy(struct context *context) {
    struct stream *legacy = context->legacy;
    return legacy ? legacy : add(STREAM_LEGACY, key_of(STREAM_LEGACY, context->handle), context, STREAM_IS_LEGACY);
}

struct stream *streams_get_twin(const struct stream *stream) {
    struct context *context = stream->context;
    uint64_t key = hash_mix(stream->key, thread_number()) | 1;
    return context ? add(stream->handle, key, context, STREAM_IS_NON_BLOCKING) : NULL;
}

bool streams_can_name(const struct stream *stream) {
    return !stream->is_gone && (!stream->thread || stream->thread == thread_number());
}

NOINLINE void streams_retire(struct stream *stream) {
    own_calls_hold_off();
    lock_acquire();
    if (!stream->is_gone) map_take(&by_key, stream->key);
    stream->is_gone = true;
    history_set_slots(&stream->history, (struct slot_range){0});
    epoch++;
    lock_release();
    own_calls_allow();
}

/* The work of a green context may go on in its owner. */
void streams_forget(struct context *context) {
    struct context *owner = contexts_owner(context);
    context->legacy = NULL;
    FOR_EACH_STREAM(stream) {
        if (stream->context != context) continue;
        if (owner && owner != context && !history_is_idle(&stream->history)) lose_work(owner);
        streams_retire(stream);
        lock_acquire();
        if (owner != context) lose_endings(stream);
        if (stream->context == context) set_free(stream);
        lock_release();
    }
}

/* The child cannot use CUDA, and does not inherit the pages of marks. */
static void forget_all(void) {
    while (record_count > 0) records[--record_count] = NULL;
    by_key = (struct map){0};
    epoch++;
}

IN_FORKED_CHILD(forget_all)
