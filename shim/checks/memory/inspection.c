#include "checks/memory/inspection.h"

#include <stdlib.h>

#include "checks/memory/guards.h"
#include "checks/memory/quarantine.h"
#include "state/peers.h"
#include "state/poll.h"

bool inspection_can_reach(const struct gpu *from, const struct context *to) {
    struct allocation plain = {.kind = ALLOCATION_DEVICE, .gpu = (int16_t)to->gpu->index};
    struct allocation pooled = {.kind = ALLOCATION_STREAM_ORDERED, .gpu = plain.gpu};
    return !peers_shut_out(from, &plain) || !peers_shut_out(from, &pooled);
}

static bool has_news(const struct stream *stream, enum inspection_depth depth) {
    uint64_t scanned = max_u64(stream->scanned, stream->history.checked);
    return stream->history.launches_end > scanned && (depth != INSPECT_FINISHED || stream->being_scanned > scanned);
}

static bool needs_scan(const struct context *context, enum inspection_depth depth) {
    FOR_EACH_STREAM(stream) {
        const struct context *from = stream->context;
        if (from && has_news(stream, depth) && inspection_can_reach(from->gpu, context)) return true;
    }
    return depth == INSPECT_ALL;
}

static void report_damage(struct zone_table *table, const struct inspection *inspection) {
    size_t count;
    struct padded **damaged = zone_table_take_damage(table, &count);
    if (count) inspection->report(damaged, count, inspection->data);
    for (size_t i = 0; i < count; i++) memset(damaged[i]->damage, 0, sizeof damaged[i]->damage);
    free((void *)damaged);
}

/* Returns whether the writes of all launches that had finished were seen. */
static bool inspect(struct context *context, const struct inspection *inspection, struct padded **taken) {
    struct zone_table *table = context->table;
    bool empties = inspection->empties && context == inspection->may_wait_for;
    zone_table_settle(table);
    bool is_due = quarantine_is_due(table, empties);
    enum inspection_depth depth = is_due ? max_u64(inspection->depth, INSPECT_LAUNCHED) : inspection->depth;
    bool is_seen = !needs_scan(context, depth) || zone_table_scan(table);
    report_damage(table, inspection);
    for (struct padded *padded; (padded = table->parted); free(padded)) {
        table->parted = padded->next_pending;
        zone_table_remove(padded);
    }
    if (is_due && (is_seen || empties)) *taken = quarantine_take(table, empties, *taken);
    return is_seen;
}

/* What has finished is read before the signals are, so every zone that such a launch could use is armed for the scan.
 * The launches stay suspects while the last scan of a parting allocation is still to come. */
struct inspection_result inspection_run(const struct inspection *inspection) {
    if (inspection->depth != INSPECT_FINISHED) poll_other_streams(NULL);
    struct padded *taken = NULL;
    bool is_complete = true;
    bool is_parting = false;
    zone_table_lock();
    FOR_EACH_STREAM(stream) {
        if (!history_is_idle(&stream->history)) history_read_progress(&stream->history);
        stream->being_scanned = stream->history.finished;
    }
    FOR_EACH_CONTEXT(context) {
        if (!context->table || context->table->state != ZONE_TABLE_READY) continue;
        is_complete &= inspect(context, inspection, &taken);
        is_parting |= context->table->parting > 0;
    }
    FOR_EACH_STREAM(stream) {
        if (is_complete) stream->scanned = stream->being_scanned;
        if (!is_parting && !history_is_checked(&stream->history)) history_check(&stream->history, stream->scanned);
    }
    zone_table_unlock();
    quarantine_release(taken, inspection->may_wait_for);
    return (struct inspection_result){is_complete, taken != NULL};
}

void inspection_end_with(struct context *context) {
    struct zone_table *table = context->table;
    if (!table) return;
    zone_table_lock();
    for (uint32_t pair = 0; pair < table->pairs_end; pair++) {
        struct padded *padded = table->owners[pair];
        if (!table->is_taken[pair] || padded->pair != pair) continue;
        padded->awaits_fill = padded->awaits_free = false;
        zone_table_remove(padded);
        if (padded->allocation.kind == ALLOCATION_STREAM_ORDERED && !padded->is_freed) continue;
        padded_remove(padded);
        if (padded->is_guarded) guards_unmap(padded);
        free(padded);
    }
    zone_table_forget(table);
    zone_table_unlock();
}
