#include "checks/streams/stream_order.h"

#include <stdlib.h>

#include "state/extensions.h"

struct lease {
    struct timeline *timeline;
    atomic_bool is_for_another_stream;
};

static struct extension leases = {.of = RECORD_STREAM, .size = sizeof(struct lease)};

/* What all work of a context waits for. */
static struct extension barriers = {.of = RECORD_CONTEXT, .size = sizeof(struct timeline *)};

void stream_order_start(void) {
    extension_reserve(&leases);
    extension_reserve(&barriers);
}

void stream_order_note_new(struct stream *stream) {
    ((struct lease *)extension_of(stream, &leases))->is_for_another_stream = true;
}

static struct timeline *timeline_of(struct stream *stream) {
    struct lease *lease = extension_of(stream, &leases);
    if (lease->is_for_another_stream && atomic_exchange(&lease->is_for_another_stream, false) && lease->timeline) {
        lease->timeline->is_retired = true;
        lease->timeline = NULL;
    }
    if (!lease->timeline) lease->timeline = timelines_take(stream->context, stream->kind != STREAM_IS_NON_BLOCKING);
    return lease->timeline;
}

static struct timeline **barrier_of(const struct context *context) {
    return (struct timeline **)extension_of(context, &barriers);
}

struct timeline *stream_order_next(struct stream *stream) {
    struct context *context = stream->context;
    struct timeline *timeline = context ? timeline_of(stream) : NULL;
    if (!timeline) return NULL;
    timelines_join_all_of(timeline, *barrier_of(context));
    if (context->kind == CONTEXT_GREEN && contexts_owner(context))
        timelines_join_all_of(timeline, *barrier_of(contexts_owner(context)));
    struct stream *legacy = context->legacy;
    if (stream->kind == STREAM_IS_BLOCKING && legacy) timelines_join_all_of(timeline, timeline_of(legacy));
    if (stream->kind != STREAM_IS_LEGACY) return timeline;
    FOR_EACH_ACTIVE_TIMELINE(other) {
        if (!other->blocks || other->context != context || !other->has_news) continue;
        other->has_news = false;
        timelines_join_all_of(timeline, other);
    }
    return timeline;
}

void stream_order_describe(struct stream *stream, struct act *act) {
    act->stream = stream->handle;
    act->is_non_blocking = stream->kind == STREAM_IS_NON_BLOCKING;
    act->end = history_point(&stream->history);
}

static int by_timeline(const void *a, const void *b) {
    const struct epoch *epochs[] = {a, b};
    return (epochs[0]->timeline > epochs[1]->timeline) - (epochs[0]->timeline < epochs[1]->timeline);
}

static struct mark mark_all(const struct context *context, bool only_blocking) {
    static union {
        struct clock clock;
        char room[sizeof(struct clock) + TIMELINES_MAX * sizeof(struct epoch)];
    } own;
    struct mark mark = {0};
    bool is_whole = true;
    bool has_others = false;
    own.clock.count = 0;
    FOR_EACH_ACTIVE_TIMELINE(each) {
        bool is_inside = only_blocking ? each->blocks && each->context == context
                                       : !context || contexts_is_part_of(each->context, context);
        if (is_inside) own.clock.epochs[own.clock.count++] = (struct epoch){each, each->last};
        has_others |= !is_inside;
    }
    qsort(own.clock.epochs, own.clock.count, sizeof(struct epoch), by_timeline);
    is_whole &= clock_join(&mark.clock, NULL, &own.clock, (struct epoch){0});
    for (size_t i = 0; has_others && i < own.clock.count; i++)
        is_whole &= clock_join(&mark.clock, NULL, own.clock.epochs[i].timeline->after, (struct epoch){0});
    if (!is_whole) timelines_assume_all_waited();
    return mark;
}

struct mark stream_order_mark_context(const struct context *context) {
    return mark_all(context, false);
}

struct mark stream_order_mark(struct stream *stream) {
    if (stream->kind == STREAM_IS_LEGACY) return mark_all(stream->context, true);
    struct timeline *timeline = timeline_of(stream);
    return timeline ? timelines_mark(timeline) : (struct mark){0};
}

void stream_order_join_context(struct context *context, const struct mark *mark) {
    struct timeline **barrier = barrier_of(context);
    if (!*barrier) *barrier = timelines_take(context, false);
    if (*barrier) timelines_join(*barrier, mark, NULL);
    if (!*barrier) timelines_wait(mark, history_tick(), NULL);
}
