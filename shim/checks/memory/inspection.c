#include "checks/memory/inspection.h"

#include <stdlib.h>

#include "checks/memory/guards.h"
#include "checks/memory/piece_zones.h"
#include "checks/memory/quarantine.h"
#include "checks/memory/tickets.h"
#include "state/extensions.h"
#include "state/peers.h"
#include "state/poll.h"

/* How much of a stream had finished before the last scan, before the one in progress, and before the last scan ahead
 * of the mark of piece_zones.h. Under zone_table_lock, as is the next. */
struct scans {
    uint64_t finished, finishing, marked;
};

static bool has_mark;

static struct extension scans = {.of = RECORD_STREAM, .size = sizeof(struct scans)};

static struct scans *scans_of(const struct stream *stream) { return extension_of(stream, &scans); }

void inspection_start(void) { extension_reserve(&scans); }

static bool has_news(const struct stream *stream, enum inspection_depth depth) {
    uint64_t scanned = max_u64(scans_of(stream)->finished, stream->history.checked);
    return stream->history.launches_end > scanned &&
           (depth != INSPECT_FINISHED || scans_of(stream)->finishing > scanned);
}

static bool needs_scan(const struct context *context, enum inspection_depth depth) {
    FOR_EACH_STREAM(stream) {
        const struct context *from = stream->context;
        if (from && has_news(stream, depth) && peers_can_reach(from->gpu, context)) return true;
    }
    return depth == INSPECT_ALL;
}

bool inspection_is_current(const struct context *context) { return !needs_scan(context, INSPECT_LAUNCHED); }

static void report_damage(struct zone_table *table, const struct inspection *inspection) {
    size_t count;
    struct padded **damaged = zone_table_take_damage(table, &count);
    damaged = tickets_take_damage(table, damaged, &count);
    if (count) inspection->report(damaged, count, inspection->data);
    for (size_t i = 0; i < count; i++) {
        memset(damaged[i]->damage, 0, sizeof damaged[i]->damage);
        if (!damaged[i]->table) free(damaged[i]);
    }
    free((void *)damaged);
}

/* Returns whether the writes of all launches that had finished were seen. */
static bool inspect(struct context *context, const struct inspection *inspection, struct padded **taken) {
    struct zone_table *table = zone_table_of(context);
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

static struct zone_table *ready_table(const struct context *context) {
    struct zone_table *table = zone_table_of(context);
    return table && table->state == ZONE_TABLE_READY ? table : NULL;
}

/* What has finished is read before the signals are, so every zone that such a launch could use is armed for the scan.
 * The launches stay suspects while the last scan of a parting allocation, or of a freed piece, is still to come. A busy
 * program always has one of the latter queued, so each inspection lets go of what an earlier one had seen. */
struct inspection_result inspection_run(const struct inspection *inspection) {
    if (inspection->depth != INSPECT_FINISHED) poll_other_streams(NULL);
    struct padded *taken = NULL;
    bool is_complete = true;
    bool is_parting = false;
    zone_table_lock();
    FOR_EACH_STREAM(stream) {
        if (!history_is_idle(&stream->history)) history_read_progress(&stream->history);
        scans_of(stream)->finishing = stream->history.finished;
    }
    FOR_EACH_CONTEXT(context) {
        if (ready_table(context)) piece_zones_arm(ready_table(context));
    }
    bool passes_old_mark = has_mark && piece_zones_reached_mark();
    bool marks = (passes_old_mark || !has_mark) && (has_mark = piece_zones_mark_scans());
    bool passes_new_mark = marks && piece_zones_reached_mark();
    FOR_EACH_CONTEXT(context) {
        if (!ready_table(context)) continue;
        is_complete &= inspect(context, inspection, &taken);
        is_parting |= zone_table_of(context)->parting > 0;
    }
    FOR_EACH_STREAM(stream) {
        struct scans *own = scans_of(stream);
        if (is_complete) own->finished = own->finishing;
        uint64_t checked = passes_new_mark ? own->finished : passes_old_mark ? own->marked : 0;
        if (marks) own->marked = own->finished;
        if (!is_parting && !history_is_checked(&stream->history)) history_check(&stream->history, checked);
    }
    zone_table_unlock();
    quarantine_release(taken, inspection->may_wait_for);
    return (struct inspection_result){is_complete, taken != NULL};
}

void inspection_end_with(struct context *context) {
    struct zone_table *table = zone_table_of(context);
    if (!table) return;
    zone_table_lock();
    for (uint32_t pair = 0; pair < table->pairs_end; pair++) {
        struct padded *padded = table->owners[pair];
        if (!table->is_taken[pair] || padded->pair != pair) continue;
        padded->awaits_fill = padded->awaits_free = false;
        zone_table_remove(padded);
        if (allocation_is_piece(&padded->allocation)) continue;
        if (padded->allocation.kind == ALLOCATION_STREAM_ORDERED && !padded->is_freed) continue;
        padded_remove(padded);
        if (padded->is_guarded) guards_unmap(padded);
        free(padded);
    }
    zone_table_forget(table);
    zone_table_unlock();
}
