#include "checks/memory/upkeep.h"

#include "checks/memory/crossings.h"
#include "checks/memory/tickets.h"
#include "process/coverage.h"
#include "process/driver.h"
#include "state/poll.h"

static const double WAIT_SECONDS = 1;

/* Only if nothing of the program's holds it up. */
static void wait_if_next(struct queued queued) {
    struct work work;
    uint64_t first = queued.end;
    if (queued_has_finished(queued)) return;
    while (history_get(&queued.stream->history, first - 1, &work) && work.kind == WORK_NOTHING) first--;
    if (!crossings_follows(NULL, (struct queued){queued.stream, first}, true)) return;
    for (double start = seconds_now(), now = start; !crossings_follows(NULL, queued, true); now = seconds_now()) {
        if (poll_shared_stream(queued.stream) != CODE_NOT_READY || now - start > WAIT_SECONDS) return;
        poll_pause(start, now);
    }
}

void upkeep_settle(struct stream *stream) {
    bool is_settled = true;
    FOR_EACH_LANE(lane) {
        struct queued last = lanes_read(&lane->last);
        if (!crossings_follows(stream, last, true)) wait_if_next(last);
        is_settled &= crossings_follows(stream, last, false);
    }
    if (!is_settled) crossings_call_off();
}

void upkeep_before_query(void *handle) {
    struct stream *stream = lanes.first ? streams_find(handle) : NULL;
    for (struct lane *lane = stream ? lanes.first : NULL; lane; lane = lane->next) {
        struct queued last = lanes_read(&lane->last);
        if (last.stream == stream && last.end == history_end(&stream->history)) wait_if_next(last);
    }
}

static void drop_scans(struct lane *lane, struct span span) {
    lanes_lock();
    for (struct watch *watch = TAILQ_FIRST(&lane->unscanned), *next; watch; watch = next) {
        next = TAILQ_NEXT(watch, link);
        if (piece_first(&watch->piece) >= span.end || piece_end(&watch->piece) <= span.start) continue;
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
    if (!lane->handle || (lane->thread && lane->thread != pthread_self()) || captures_are_open() || !has_work(lane))
        return;
    bool is_aimed = jobs_aim(&target, lane->handle, true);
    if (!target.stream && lane->handle != STREAM_LEGACY) drop_scans(lane, (struct span){0, UINT64_MAX});
    if (!is_aimed || !target.stream || target.table->scanner.context->gpu->index != lane->gpu) return;
    if (may_block ||
        (crossings_follows(NULL, (struct queued){target.stream, history_end(&target.stream->history)}, true) &&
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
    FOR_EACH_LANE(lane) wait_if_next(lanes_read(&lane->last));
}

/* A pool that names no stream hands out memory that the stream of its kernels has finished with. */
static void adopt_strays(const struct target *target, int gpu) {
    struct lane *strays = lanes_find(NULL, gpu);
    if (!strays || !has_work(strays)) return;
    if (!crossings_is_alone(target->stream, true)) {
        static atomic_bool has_told;
        if (!atomic_exchange(&has_told, true))
            coverage_add_gap("their pool names no stream, and several were busy as they were first used", SOME_PIECES);
        return;
    }
    lanes_lock();
    struct lane *lane = lanes_get(target->handle, gpu);
    for (struct watch *watch; lane && (watch = TAILQ_FIRST(&strays->unfilled));) {
        watch->lane = lane;
        lane->has_had_pieces = true;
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

HOT void upkeep_before(void *handle, enum use use) {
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

    if (has_exclusive && !is_captured && use != USE_ORDER) crossings_before_work(target.stream);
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
