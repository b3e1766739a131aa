#include "checks/memory/crossings.h"

#include "checks/memory/zone_table.h"
#include "process/coverage.h"
#include "stack/libraries.h"
#include "state/poll.h"

enum { WAITS_SEARCHED = 32, FULL_WAITS_MAX = 20 };

static atomic_bool expects_unseen_work;
static atomic_uint full_waits;

static bool is_joined_by_default(const struct stream *a, const struct stream *b) {
    return a->context == b->context && a->kind != STREAM_IS_NON_BLOCKING && b->kind != STREAM_IS_NON_BLOCKING &&
           (a->kind == STREAM_IS_LEGACY || b->kind == STREAM_IS_LEGACY);
}

/* The position in `other` before which all work comes before the next of `stream`. */
static uint64_t followed_until(struct stream *stream, const struct stream *other) {
    uint64_t until = other->history.finished;
    if (!stream) return until;
    if (stream == other || is_joined_by_default(stream, other)) return UINT64_MAX;
    struct work work;
    for (uint64_t at = stream->history.waits_end, first = at - min_u64(at, WAITS_SEARCHED);
         at > first && history_get(&stream->history, at - 1, &work); at--) {
        if (work.kind == WORK_WAIT && work.awaited.history == &other->history)
            return max_u64(until, work.awaited.position);
    }
    return until;
}

bool crossings_follows(struct stream *stream, struct queued earlier, bool looks) {
    if (queued_has_finished(earlier) || followed_until(stream, earlier.stream) >= earlier.end) return true;
    if (looks) history_read_progress(&earlier.stream->history);
    return queued_has_finished(earlier);
}

/* A copy has no token, so only a query shows its end. */
HOT bool crossings_is_alone(struct stream *stream, bool looks) {
    FOR_EACH_STREAM(other) {
        if (other == stream || history_is_idle(&other->history) ||
            contexts_owner(other->context) != contexts_owner(stream->context) ||
            crossings_follows(stream, (struct queued){other, history_end(&other->history)}, looks)) {
            continue;
        }
        if (!looks || !poll_is_possible(other) || poll_shared_stream(other) != CODE_SUCCESS) return false;
    }
    return true;
}

static bool is_unfilled(const struct watch *watch) {
    return watch->filled_on && !queued_has_finished((struct queued){watch->filled_on, watch->filled});
}

static void take_back_fills(void) {
    for (struct watch *watch = TAILQ_FIRST(&lanes.filled), *next; watch; watch = next) {
        next = TAILQ_NEXT(watch, link);
        if (!is_unfilled(watch)) continue;
        watch->context = NULL;
        watch->wants_unwritten = false;
        watch->is_used = false;
        watch->also_used_on = NULL;
        watch_move(watch, &watch->lane->unfilled);
    }
    FOR_EACH_LANE(lane) {
        for (struct watch *watch = TAILQ_FIRST(&lane->unscanned), *next; watch; watch = next) {
            next = TAILQ_NEXT(watch, link);
            if (is_unfilled(watch)) watch_drop(watch);
        }
    }
}

/* Only one that has begun can miss being called off. Without tokens that is not known. */
static bool may_be_running(struct queued last) {
    struct work work;
    if (queued_has_finished(last)) return false;
    if (!progress_is_on) return poll_shared_stream(last.stream) != CODE_SUCCESS;
    struct front front = history_read_progress(&last.stream->history);
    return front.progress == PROGRESS_RUNNING && history_get(&last.stream->history, front.position, &work) &&
           work.kind == WORK_NOTHING;
}

static void forget_if_covered(struct queued *queued, struct queued last) {
    if (queued->stream == last.stream && queued->end <= last.end) *queued = (struct queued){0};
}

/* Until this is done, another thread finds the lane's kernels unfinished, and waits for them too. */
static void outwait_running(struct lane *lane) {
    struct queued last = lanes_read(&lane->called_off);
    for (double start = seconds_now(), now = start; may_be_running(last); now = seconds_now()) {
        if (now - start > SCANNER_GRACE_SECONDS) {
            full_waits += !progress_is_on;
            break;
        }
        poll_pause(start, now);
    }
    lanes_lock();
    forget_if_covered(&lane->last, last);
    forget_if_covered(&lane->exclusive, last);
    lanes_unlock();
}

bool crossings_are_too_slow(void) {
    static atomic_bool has_told;
    if (full_waits < FULL_WAITS_MAX) return false;
    if (!atomic_exchange(&has_told, true))
        coverage_add_gap("several streams share them, which is too slow to follow without the driver's record",
                         "red zones and uninit for later pieces of pools");
    return true;
}

void crossings_call_off(void) {
    bool has_any = false;
    FOR_EACH_LANE(lane) has_any |= !crossings_follows(NULL, lanes_read(&lane->last), true);
    if (!has_any) return;
    lanes_lock();
    take_back_fills();
    FOR_EACH_CONTEXT(context) {
        struct zone_table *table = zone_table_of(context);
        if (table && table->state == ZONE_TABLE_READY) scanner_call_off_jobs(&table->scanner);
    }
    FOR_EACH_LANE(lane) lane->called_off = lane->last;
    lanes_unlock();
    FOR_EACH_LANE(lane) outwait_running(lane);
    coverage_add_gap("other work could have used their memory before cudacheck's kernel ran, so that was called off",
                     SOME_PIECES);
}

static void give_up_order(struct stream *stream) {
    bool is_met = false;
    lanes_lock();
    lanes.are_unordered = true;
    lanes_unlock();
    FOR_EACH_LANE(lane) is_met |= !crossings_follows(stream, lanes_read(&lane->exclusive), true);
    if (is_met) crossings_call_off();
}

void crossings_before_work(struct stream *stream) {
    FOR_EACH_LANE(lane) {
        if (!crossings_follows(stream, lanes_read(&lane->exclusive), true)) return give_up_order(stream);
    }
}

void crossings_expect_unseen_work(void) {
    expects_unseen_work = true;
    give_up_order(NULL);
}

bool crossings_can_be_unseen(void) { return expects_unseen_work || libraries_write_unseen(); }

/* The fill of its zones can now land in a later piece. If its stream was given it, the program itself must wait for
 * that stream before it uses the memory elsewhere. */
void crossings_note_end(const struct watch *watch) {
    struct queued *exclusive = &watch->lane->exclusive;
    if (!watch->context || watch->is_used || !is_unfilled(watch)) return;
    if (exclusive->stream != watch->filled_on || exclusive->end < watch->filled)
        *exclusive = (struct queued){watch->filled_on, watch->filled};
}

struct use {
    struct lane *own;
    uint64_t born;
    struct queued filled, last; /* of the piece, and of its lane */
};

static void read_watch(void *found, void *data) {
    struct watch *watch = found;
    struct use *use = data;
    lanes_lock();
    watch->is_used |= watch->lane == use->own && watch->context;
    if (watch->lane != use->own && watch->lane->handle && !watch->piece.born.capture) {
        use->born = watch->piece.born.clock;
        use->filled = (struct queued){watch->context ? watch->filled_on : NULL, watch->filled};
        use->last = watch->lane->last;
    }
    lanes_unlock();
}

static void add_lane(void *found, void *data) {
    struct watch *watch = found;
    const struct use *use = data;
    lanes_lock();
    if (watch->piece.born.clock == use->born) watch->also_used_on = use->own;
    lanes_unlock();
}

/* By history_clock: when the oldest work was queued that comes before `last`, and that the stream does not follow.
 * UINT64_MAX if there is none. */
static uint64_t unordered_since(struct stream *stream, struct queued last) {
    struct work work;
    if (crossings_follows(stream, last, true)) return UINT64_MAX;
    return history_get(&last.stream->history, followed_until(stream, last.stream), &work) ? work.added_at : 0;
}

/* A program's own pool can hand memory from one stream to another. */
void crossings_note_birth(const struct piece *piece) {
    if (piece->born.capture) return;
    if (crossings_can_be_unseen()) give_up_order(NULL);
    if (piece->allocation.kind != ALLOCATION_PIECE) return;
    FOR_EACH_LANE(lane) {
        struct queued last = lanes_read(&lane->last);
        if (queued_has_finished(last)) continue;
        if (pieces_were_freed_there(piece, lane->handle, unordered_since(streams_find(piece->stream), last)))
            return crossings_call_off();
    }
}

/* What was queued before the piece's birth can fill the zones of an earlier piece, which lie inside this one. */
void crossings_note_use(struct stream *stream, struct lane *own, uintptr_t address) {
    struct use use = {.own = own};
    pieces_visit_watch(address, read_watch, &use);
    if (!use.born) return;
    if (unordered_since(stream, use.last) < use.born) crossings_call_off();
    static atomic_bool has_told;
    if (use.filled.stream && crossings_follows(stream, use.filled, true)) {
        if (own) pieces_visit_watch(address, add_lane, &use);
    } else if (!atomic_exchange(&has_told, true)) {
        coverage_add_gap("another stream used them without waiting for their own, where their zones are filled",
                         SOME_PIECES);
    }
}
