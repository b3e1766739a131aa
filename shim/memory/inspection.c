#include "memory/inspection.h"

#include <stdlib.h>

#include "memory/guards.h"
#include "memory/quarantine.h"
#include "track/looks.h"
#include "track/peers.h"

bool inspection_can_reach(const struct gpu *from, const struct context *to) {
    struct block plain = {.kind = BLOCK_DEVICE, .gpu = (int16_t)to->gpu->index};
    struct block pooled = {.kind = BLOCK_STREAM_ORDERED, .gpu = plain.gpu};
    return !peers_shut_out(from, &plain) || !peers_shut_out(from, &pooled);
}

static bool has_news(const struct stream *stream, enum inspection_depth depth) {
    uint64_t scanned = larger(stream->scanned, stream->history.checked);
    return stream->history.launches_end > scanned && (depth != INSPECT_FINISHED || stream->being_scanned > scanned);
}

static bool needs_scan(const struct context *context, enum inspection_depth depth) {
    FOR_EACH_STREAM(stream) {
        const struct context *from = stream->context;
        if (from && has_news(stream, depth) && inspection_can_reach(from->gpu, context)) return true;
    }
    return depth == INSPECT_ALL;
}

static void report_damage(struct watch *watch, const struct inspection *inspection) {
    size_t count;
    struct padded **damaged = watch_take_damage(watch, &count);
    if (count) inspection->report(damaged, count, inspection->data);
    for (size_t i = 0; i < count; i++) memset(damaged[i]->damage, 0, sizeof damaged[i]->damage);
    free((void *)damaged);
}

/* Returns whether the writes of all launches that had finished were seen. */
static bool inspect(struct context *context, const struct inspection *inspection, struct padded **taken) {
    struct watch *watch = context->watch;
    bool empties = inspection->empties && context == inspection->may_wait_for;
    watch_settle(watch);
    bool is_due = quarantine_is_due(watch, empties);
    enum inspection_depth depth = is_due ? larger(inspection->depth, INSPECT_LAUNCHED) : inspection->depth;
    bool is_seen = !needs_scan(context, depth) || watch_scan(watch);
    report_damage(watch, inspection);
    for (struct padded *padded; (padded = watch->parted); free(padded)) {
        watch->parted = padded->next_pending;
        watch_remove(padded);
    }
    if (is_due && (is_seen || empties)) *taken = quarantine_take(watch, empties, *taken);
    return is_seen;
}

/* What has finished is read before the signals are, so every zone that such a launch could use is armed for the scan.
 * The launches stay suspects while the last scan of a parting block is still to come. */
struct inspection_result inspection_run(const struct inspection *inspection) {
    if (inspection->depth != INSPECT_FINISHED) looks_at_others(NULL);
    struct padded *taken = NULL;
    bool is_complete = true;
    bool is_parting = false;
    watch_lock();
    FOR_EACH_STREAM(stream) {
        if (!history_is_idle(&stream->history)) history_read_progress(&stream->history);
        stream->being_scanned = stream->history.finished;
    }
    FOR_EACH_CONTEXT(context) {
        if (!context->watch || context->watch->state != WATCH_READY) continue;
        is_complete &= inspect(context, inspection, &taken);
        is_parting |= context->watch->parting > 0;
    }
    FOR_EACH_STREAM(stream) {
        if (is_complete) stream->scanned = stream->being_scanned;
        if (!is_parting && !history_is_checked(&stream->history)) history_check(&stream->history, stream->scanned);
    }
    watch_unlock();
    quarantine_release(taken, inspection->may_wait_for);
    return (struct inspection_result){is_complete, taken != NULL};
}

void inspection_end_with(struct context *context) {
    struct watch *watch = context->watch;
    if (!watch) return;
    watch_lock();
    for (uint32_t pair = 0; pair < watch->pairs_end; pair++) {
        struct padded *padded = watch->owners[pair];
        if (!watch->is_taken[pair] || padded->pair != pair) continue;
        padded->awaits_fill = padded->awaits_free = false;
        watch_remove(padded);
        if (padded->block.kind == BLOCK_STREAM_ORDERED && !padded->is_freed) continue;
        padded_remove(padded);
        if (padded->is_guarded) guards_unmap(padded);
        free(padded);
    }
    watch_forget(watch);
    watch_unlock();
}
