#include "checks/memory/upkeep.h"

#include "checks/memory/tickets.h"
#include "process/driver.h"
#include "state/poll.h"

enum { WAITS_SEARCHED = 32 };

static const double WAIT_SECONDS = 5;

static bool is_joined_by_default(const struct stream *a, const struct stream *b) {
    return a->context == b->context && a->kind != STREAM_IS_NON_BLOCKING && b->kind != STREAM_IS_NON_BLOCKING &&
           (a->kind == STREAM_IS_LEGACY || b->kind == STREAM_IS_LEGACY);
}

static bool waits_for(struct stream *stream, struct queued earlier) {
    struct history *history = &stream->history;
    struct work work;
    for (uint64_t at = history->waits_end, first = at - min_u64(at, WAITS_SEARCHED);
         at > first && history_get(history, at - 1, &work); at--) {
        if (work.kind == WORK_WAIT && work.awaited.history == &earlier.stream->history &&
            work.awaited.position >= earlier.end) {
            return true;
        }
    }
    return false;
}

/* `stream` can be null. */
static bool comes_after(struct stream *stream, struct queued earlier) {
    if (queued_has_finished(earlier) || stream == earlier.stream) return true;
    if (stream && (is_joined_by_default(stream, earlier.stream) || waits_for(stream, earlier))) return true;
    history_read_progress(&earlier.stream->history);
    return queued_has_finished(earlier);
}

/* A copy has no token, so only a query shows its end. */
bool upkeep_is_alone(struct stream *stream) {
    FOR_EACH_STREAM(other) {
        if (!other->context || contexts_owner(other->context) != contexts_owner(stream->context)) continue;
        struct queued last = {other, history_end(&other->history)};
        if (!comes_after(stream, last) && (!poll_is_possible(other) || poll_shared_stream(other) != CODE_SUCCESS))
            return false;
    }
    return true;
}

static void wait_for(struct queued queued) {
    for (double start = seconds_now(), now = start; !comes_after(NULL, queued); now = seconds_now()) {
        int code = poll_shared_stream(queued.stream);
        if ((code != CODE_NOT_READY && code != STREAM_CAPTURING) || now - start > WAIT_SECONDS) return;
        poll_pause(start, now);
    }
}

static struct queued read_locked(const struct queued *queued) {
    lanes_lock();
    struct queued copy = *queued;
    lanes_unlock();
    return copy;
}

void upkeep_wait(const struct stream *except) {
    FOR_EACH_LANE(lane) {
        struct queued last = read_locked(&lane->last);
        if (last.stream != except) wait_for(last);
    }
}

/* Only if nothing of the program's holds it up. */
static void wait_if_next(struct queued queued) {
    struct work work;
    uint64_t first = queued.end;
    while (queued.stream && history_get(&queued.stream->history, first - 1, &work) && work.kind == WORK_NOTHING)
        first--;
    if (comes_after(NULL, (struct queued){queued.stream, first})) wait_for(queued);
}

void upkeep_before_query(void *handle) {
    struct stream *stream = lanes.first ? streams_find(handle) : NULL;
    for (struct lane *lane = stream ? lanes.first : NULL; lane; lane = lane->next) {
        struct queued last = read_locked(&lane->last);
        if (last.stream == stream && last.end == history_end(&stream->history)) wait_if_next(last);
    }
}

/* A program can use a piece on another stream than its own without any wait, if it knows that the memory is idle. It
 * knows nothing of our kernels. So we wait for those, once, and from then on queue none that such work could upset. */
static void keep_clear(struct stream *stream) {
    bool is_ordered = true;
    FOR_EACH_LANE(lane) is_ordered &= comes_after(stream, read_locked(&lane->exclusive));
    if (is_ordered) return;
    lanes_lock();
    lanes.are_unordered = true;
    lanes_unlock();
    FOR_EACH_LANE(lane) {
        struct queued exclusive = read_locked(&lane->exclusive);
        if (!comes_after(stream, exclusive)) wait_for(exclusive);
        lanes_lock();
        lane->exclusive.stream = NULL;
        lanes_unlock();
    }
}

static void drop_scans(struct lane *lane, struct span span) {
    lanes_lock();
    for (struct watch *watch = TAILQ_FIRST(&lane->unscanned), *next; watch; watch = next) {
        next = TAILQ_NEXT(watch, link);
        if (piece_first(&watch->piece) >= span.end || piece_end(&watch->piece) <= span.start) continue;
        watch->context = NULL;
        watch_drop(watch);
    }
    lanes_unlock();
}

void upkeep_drop_scans(struct span span) { FOR_EACH_LANE(lane) drop_scans(lane, span); }

static bool has_work(const struct lane *lane) {
    lanes_lock();
    bool has_any = lane_has_work(lane);
    lanes_unlock();
    return has_any;
}

/* A launch on a busy stream can block, until the very work that the program is about to queue has run. */
static void flush_foreign(struct lane *lane, bool may_block) {
    struct target target;
    if (!lane->handle || captures_are_open() || !has_work(lane)) return;
    bool is_aimed = jobs_aim(&target, lane->handle, true);
    if (!target.stream && lane->handle != STREAM_LEGACY) drop_scans(lane, (struct span){0, UINT64_MAX});
    if (!is_aimed || target.stream->context->gpu->index != lane->gpu) return;
    if (may_block || (comes_after(NULL, (struct queued){target.stream, history_end(&target.stream->history)}) &&
                      !poll_would_be_barrier(target.stream))) {
        jobs_flush(lane, &target);
    }
}

void upkeep_flush_all(void) { FOR_EACH_LANE(lane) flush_foreign(lane, true); }

/* A stream that is still busy has outlasted the wait for the program's work. */
void upkeep_finish(void) {
    for (struct context *context = lanes.first ? contexts_first() : NULL; context; context = context->next) {
        void *handle = zone_table_of(context) && context->retains > 0 ? context->handle : NULL;
        if (!handle || DRIVER(cuCtxPushCurrent_v2, handle) != CODE_SUCCESS) continue;
        FOR_EACH_LANE(lane) flush_foreign(lane, false);
        DRIVER(cuCtxPopCurrent_v2, &handle);
    }
    FOR_EACH_LANE(lane) wait_if_next(read_locked(&lane->last));
}

void upkeep_disturb(void) {
    lanes_lock();
    FOR_EACH_LANE(lane) lane->disturbed_at = history_clock();
    lanes_unlock();
}

/* A pool that names no stream hands out memory that the stream of its kernels has finished with. */
static void adopt_strays(const struct target *target, int gpu) {
    struct lane *strays = lanes_find(NULL, gpu);
    if (!strays || !has_work(strays) || !upkeep_is_alone(target->stream)) return;
    lanes_lock();
    struct lane *lane = lanes_get(target->handle, gpu);
    for (struct watch *watch; lane && (watch = TAILQ_FIRST(&strays->unfilled));) {
        watch->lane = lane;
        watch_move(watch, &lane->unfilled);
    }
    lanes_unlock();
}

static void note_captured(void *handle) {
    static void *last_handle;
    static uint64_t last_capture;
    if (last_capture == captures_begun() && last_handle != handle) tickets_note_fork(last_capture);
    last_handle = handle;
    last_capture = captures_begun();
}

/* Scans can wait for company until their memory can have been given out again. */
static bool is_due(const struct lane *lane, enum use use) {
    return !TAILQ_EMPTY(&lane->unfilled) ||
           (!TAILQ_EMPTY(&lane->unscanned) && (use != USE_LAUNCH || lane->births != lanes.births));
}

void upkeep_before(void *handle, enum use use) {
    if (!lanes.first) return;
    struct target target;
    bool is_aimed = jobs_aim(&target, handle, false);
    bool is_captured = !target.stream && captures_include(handle);
    int gpu = is_aimed ? target.table->scanner.context->gpu->index : GPU_UNKNOWN;
    if (is_aimed && !is_captured && use == USE_LAUNCH) adopt_strays(&target, gpu);

    lanes_lock();
    struct lane *own = is_aimed ? lanes_find(handle, gpu) : NULL;
    bool is_own_due = own && is_due(own, use);
    bool has_foreign = false;
    bool has_exclusive = false;
    if (is_captured) note_captured(handle);
    FOR_EACH_LANE(lane) {
        has_exclusive |= lane->exclusive.stream != target.stream && !queued_has_finished(lane->exclusive);
        if ((lane == own && !is_captured) || use == USE_ORDER || !lane_has_work(lane)) continue;
        lane->disturbed_at = history_clock();
        has_foreign |= lane != own;
    }
    lanes_unlock();

    if (has_exclusive && !is_captured && use != USE_ORDER) keep_clear(target.stream);
    for (struct lane *lane = has_foreign ? lanes.first : NULL; lane; lane = lane->next) {
        if (lane != own) flush_foreign(lane, false);
    }
    if (is_own_due) jobs_flush(own, &target);
}

/* By now all other streams of the capture have joined this one. */
void upkeep_before_capture_ends(void *handle) {
    struct target target;
    if (!lanes.first || !jobs_aim(&target, handle, false) || target.stream) return;
    bool is_only_one = captures_find(NULL, NULL, 0) == 1;
    lanes_lock();
    struct lane *own = lanes_get(handle, target.table->scanner.context->gpu->index);
    for (struct watch *watch = TAILQ_FIRST(&lanes.captured), *next; own && watch; watch = next) {
        next = TAILQ_NEXT(watch, link);
        if (is_only_one || watch->lane == own) watch_move(watch, &own->unscanned);
    }
    lanes_unlock();
    if (own) jobs_flush(own, &target);
}
