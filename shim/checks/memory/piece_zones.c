#include "checks/memory/piece_zones.h"

#include <stdlib.h>

#include "checks/memory/crossings.h"
#include "process/coverage.h"
#include "process/settings.h"
#include "stack/libraries.h"

/* To fill every large tensor would take a tenth of a training step, and a line that forgets to write does so always. */
enum { ALWAYS_FILLED_BYTES = 1 << 20, SITES_COUNTED = 4096, FILLED_AT_FIRST = 32, FILLED_EVERY = 32 };

static bool is_turn_of(const struct allocation *allocation) {
    static _Atomic uint32_t counts[SITES_COUNTED];
    if (allocation->size <= ALWAYS_FILLED_BYTES) return true;
    uint32_t count = counts[site_hash(HASH_START, allocation->allocated) % SITES_COUNTED]++;
    if (count == FILLED_AT_FIRST)
        coverage_add_gap("after a line's first 32, only each 32nd is filled", "uninit for some pieces of over 1 MiB");
    return count < FILLED_AT_FIRST || count % FILLED_EVERY == 0;
}

/* A kernel that runs already can be told of the piece through memory. */
static bool meets_other_work(const struct piece *piece) {
    struct stream *stream = streams_find(piece->stream);
    if (stream) return !crossings_is_alone(stream, false);
    FOR_EACH_STREAM(other) {
        if (!history_is_idle(&other->history)) return true;
    }
    return false;
}

static bool wants_unwritten(const struct piece *piece) {
    if (!settings_fill_unwritten()) return false;
    const char *obstacle = piece->born.capture        ? "a graph would fill them at each launch"
                           : !piece->stream           ? "their pool does not say which stream they are for"
                           : libraries_write_unseen() ? "a library is loaded that can write to them without a CUDA call"
                           : meets_other_work(piece)  ? WRITTEN_FIRST
                                                      : NULL;
    if (obstacle) lanes_tell_unwritten(obstacle);
    return !obstacle && is_turn_of(&piece->allocation);
}

/* Only PyTorch keeps the memory of a capture for its graphs, and never looks at their nodes or updates them. */
static bool can_be_in_graph(const struct piece *piece) {
    static atomic_bool has_told;
    if (piece->allocation.kind == ALLOCATION_TENSOR) return piece->born.capture;
    if (piece->born.capture && piece->back && !atomic_exchange(&has_told, true))
        coverage_add_gap("only PyTorch's get red zones", "pieces of pools that were allocated during a capture");
    return false;
}

HOT void piece_zones_on_born(const struct notice *notice) {
    const struct piece *piece = notice->piece;
    bool is_fit = notice->watch && !piece->allocation.on_host && piece->allocation.gpu != GPU_UNKNOWN &&
                  (piece->is_replayed ? can_be_in_graph(piece) : !crossings_are_too_slow());
    crossings_note_birth(piece);
    bool is_unwritten = is_fit && wants_unwritten(piece);
    bool is_wanted = is_fit && (is_unwritten || piece->front || piece->back);
    struct watch *watch = is_wanted ? malloc(sizeof *watch) : NULL;
    lanes_lock();
    lanes.births++;
    struct lane *lane = watch ? lanes_get(piece->stream, piece->allocation.gpu) : NULL;
    if (lane) {
        *watch = (struct watch){.piece = *piece, .lane = lane, .wants_unwritten = is_unwritten};
        watch_move(watch, &lane->unfilled);
        *notice->watch = watch;
        if (!lane->has_had_pieces) lane->has_had_pieces = true;
    }
    lanes_unlock();
    if (lane || !is_wanted) return;
    free(watch);
    coverage_add_loss(1, "they are on too many streams", SOME_PIECES);
}

static void disarm(struct watch *watch) {
    zone_table_lock();
    if (watch->armed->table) {
        zone_table_remove(watch->armed);
    } else {
        watch->context = NULL;
    }
    zone_table_unlock();
    free(watch->armed);
    watch->armed = NULL;
}

static bool can_be_damaged(const struct piece *piece) {
    if (piece->born.capture) return captures_are_open();
    FOR_EACH_STREAM(stream) {
        if (!history_is_checked(&stream->history)) return true;
    }
    return false;
}

/* The other stream's kernel can run after the scan on the piece's own. */
static void scan_there_too(const struct watch *watch) {
    struct watch *copy = watch->also_used_on ? malloc(sizeof *copy) : NULL;
    if (!copy) return;
    *copy = *watch;
    copy->list = NULL;
    copy->lane = watch->also_used_on;
    watch_move(copy, &copy->lane->unscanned);
}

/* A program's own pool can use what it has taken back, without a word. */
HOT void piece_zones_on_ended(const struct notice *notice) {
    struct watch *watch = *notice->watch;
    bool is_suspect = notice->piece && can_be_damaged(notice->piece);
    lanes_lock();
    if (watch->armed) {
        lanes_unlock();
        disarm(watch);
        lanes_lock();
    }
    watch->has_ended = true;
    crossings_note_end(watch);
    if (is_suspect && watch->context) {
        watch->piece.release = notice->piece->release;
        watch_move(watch, &watch->lane->unscanned);
        scan_there_too(watch);
        lanes.births += watch->piece.allocation.kind == ALLOCATION_PIECE;
    } else {
        watch_drop(watch);
    }
    lanes_unlock();
}

static void drop_those_of(struct watches *list, const struct context *context) {
    for (struct watch *watch = TAILQ_FIRST(list), *next; watch; watch = next) {
        next = TAILQ_NEXT(watch, link);
        if (watch->context != context) continue;
        watch_drop(watch);
    }
}

void piece_zones_on_context_ended(const struct notice *notice) {
    lanes_lock();
    drop_those_of(&lanes.filled, notice->context);
    drop_those_of(&lanes.captured, notice->context);
    FOR_EACH_LANE(lane) drop_those_of(&lane->unscanned, notice->context);
    lanes_unlock();
}

static bool arm(struct zone_table *table, struct watch *watch) {
    struct padded *padded = malloc(sizeof *padded);
    if (padded) *padded = padded_of_piece(&watch->piece);
    if (!padded || !zone_table_add(table, padded)) {
        free(padded);
        watch->context = NULL;
        return false;
    }
    padded->exposed = (struct work_range){watch->filled_on, watch->filled, UINT64_MAX, false};
    zone_table_arm(padded);
    watch->armed = padded;
    return true;
}

void piece_zones_arm(struct zone_table *table) {
    uint64_t lost = 0;
    if (!lanes.first || table->has_lost_jobs) return;
    lanes_lock();
    for (struct watch *watch = TAILQ_FIRST(&lanes.filled), *next; watch; watch = next) {
        next = TAILQ_NEXT(watch, link);
        if (watch->context != table->scanner.context ||
            !queued_has_finished((struct queued){watch->filled_on, watch->filled})) {
            continue;
        }
        watch_move(watch, NULL);
        lost += !arm(table, watch);
    }
    lanes_unlock();
    if (lost) coverage_add_loss(lost, "too many are live at once", SOME_PIECES);
}

bool piece_zones_mark_scans(void) {
    bool are_queued = true;
    if (!lanes.first) return true;
    lanes_lock();
    FOR_EACH_LANE(lane) {
        const struct watch *watch;
        TAILQ_FOREACH(watch, &lane->unscanned, link) are_queued &= watch->piece.born.capture != 0;
        lane->marked_scan = lane->last_scan;
    }
    lanes_unlock();
    return are_queued;
}

bool piece_zones_reached_mark(void) {
    bool is_reached = true;
    FOR_EACH_LANE(lane) is_reached &= queued_has_finished(lane->marked_scan);
    return is_reached;
}
