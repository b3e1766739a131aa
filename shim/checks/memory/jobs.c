#include "checks/memory/jobs.h"

#include "checks/memory/crossings.h"
#include "checks/memory/fills.h"
#include "checks/memory/tickets.h"
#include "process/coverage.h"
#include "stack/libraries.h"
#include "state/own_calls.h"
#include "state/submit.h"

enum { JOBS_FOR_EACH_PIECE = 3 };

struct batch {
    struct job jobs[JOBS_AT_ONCE];
    size_t count;
    struct queued queued;
    uint32_t round; /* see scanner_call_off_jobs */
    bool is_alone;  /* no other stream can be at work */
    bool has_scans, is_exclusive, fills_unwritten, skips_unwritten;
};

HOT bool jobs_aim(struct target *target, void *handle, bool is_foreign) {
    bool is_captured = !is_foreign && captures_include(handle);
    struct stream *stream = is_captured ? NULL : (is_foreign ? streams_find : streams_get)(handle);
    struct context *current = contexts_allocating();
    bool is_fit = is_captured || (stream && streams_can_name(stream) && contexts_owner(stream->context) == current);
    *target = (struct target){handle, stream, is_fit && current ? zone_table_of(current) : NULL, is_foreign};
    return target->table && target->table->state == ZONE_TABLE_READY;
}

static void add(struct batch *batch, uint64_t start, uint64_t end, enum job_kind kind, uint32_t ticket) {
    if (start < end) batch->jobs[batch->count++] = (struct job){{start, end}, kind, ticket};
}

static void add_zones(struct batch *batch, const struct piece *piece, enum job_kind kind, uint32_t ticket) {
    add(batch, piece_first(piece), piece->allocation.start, kind, ticket);
    add(batch, allocation_end(&piece->allocation), piece_end(piece), kind, ticket);
}

static void add_scan(struct batch *batch, struct watch *watch, const struct target *target) {
    bool is_on_other = watch->lane == watch->also_used_on;
    bool is_unordered = target->is_foreign || is_on_other || lanes.are_unordered ||
                        watch->piece.release.clock <= watch->lane->disturbed_at;
    bool follows_fill = watch->filled_on == target->stream;
    struct ticket ticket = {watch->piece,
                            {target->stream, follows_fill ? watch->filled : 0, batch->queued.end, false},
                            .is_unordered = !watch->piece.born.capture && is_unordered,
                            .round = batch->round};
    if (watch->context == target->table->scanner.context &&
        (follows_fill || is_on_other || queued_has_finished((struct queued){watch->filled_on, watch->filled}))) {
        add_zones(batch, &watch->piece, JOB_SCAN, tickets_issue(&ticket));
        batch->has_scans = true;
        batch->is_exclusive |= !ticket.is_unordered;
    }
    watch_drop(watch);
}

/* Another stream's work may have written to the piece, or may do so before this fill has run. */
static void add_fill(struct batch *batch, struct watch *watch, const struct target *target) {
    const struct piece *piece = &watch->piece;
    bool is_untouched = batch->is_alone && !libraries_write_unseen() && !lanes.are_unordered &&
                        piece->born.clock > watch->lane->disturbed_at;
    if (watch->wants_unwritten && is_untouched) {
        add(batch, piece->allocation.start, allocation_end(&piece->allocation), JOB_FILL_UNWRITTEN, 0);
        batch->is_exclusive = batch->fills_unwritten = true;
    }
    batch->skips_unwritten |= watch->wants_unwritten && !is_untouched;
    if (!piece->front && !piece->back) return watch_drop(watch);
    add_zones(batch, piece, JOB_FILL_ZONE, 0);
    watch->context = target->table->scanner.context;
    watch->filled_on = target->stream;
    watch->filled = batch->queued.end;
    watch_move(watch, target->stream ? &lanes.filled : &lanes.captured);
}

/* What is for a capture goes into that one or nowhere, and the rest waits until the capture has ended. Returns whether
 * it took all that it could. */
static bool take(struct batch *batch, struct watches *list, const struct target *target,
                 void (*add_jobs)(struct batch *, struct watch *, const struct target *)) {
    for (struct watch *watch = TAILQ_FIRST(list), *next; watch; watch = next) {
        next = TAILQ_NEXT(watch, link);
        uint64_t capture = watch->piece.born.capture;
        if (batch->count + JOBS_FOR_EACH_PIECE > JOBS_AT_ONCE) return false;
        if (capture && (target->stream || capture != captures_begun())) {
            watch_drop(watch);
        } else if (capture || target->stream) {
            add_jobs(batch, watch, target);
        }
    }
    return true;
}

static bool take_from(struct lane *lane, struct batch *batch, const struct target *target) {
    lanes_lock();
    batch->round = target->table->scanner.round;
    bool took_all = take(batch, &lane->unscanned, target, add_scan) && take(batch, &lane->unfilled, target, add_fill);
    if (target->stream && batch->count) {
        lane->last = batch->queued;
        if (batch->has_scans) lane->last_scan = batch->queued;
        if (batch->is_exclusive) lane->exclusive = batch->queued;
    }
    if (took_all) lane->births = lanes.births;
    lanes_unlock();
    return took_all;
}

/* Our kernel gets a place in the history, so that its end can be seen and other streams' waits can cover it. */
static void begin(struct submission *submission, const struct target *target) {
    submit_begin(submission, target->stream, &(struct work){.kind = WORK_NOTHING}, &(struct launch_details){0});
}

HOT static bool launch(const struct target *target, struct batch *batch) {
    if (!batch->count) return false;
    int code = scanner_run(&target->table->scanner, target->handle, batch->jobs, batch->count,
                           target->stream ? &batch->round : NULL);
    bool is_harmless = code == CODE_SUCCESS || api_code_is_sticky(code) || code == CODE_SHUTTING_DOWN ||
                       (!target->stream && code == CODE_CAPTURE_INVALIDATED);
    if (!is_harmless) target->table->has_lost_jobs = true;
    return code == CODE_SUCCESS;
}

static void end(const struct submission *submission, bool is_launched) {
    if (is_launched) {
        submit_accept(submission, &(struct acceptance){.token = submit_kernel_token(submission)});
    } else {
        submit_refuse(submission);
    }
}

static void tell(const struct batch *batch, const struct target *target) {
    if (batch->fills_unwritten) coverage_add_fill(FILL_FRESH);
    if (batch->skips_unwritten) lanes_tell_unwritten(WRITTEN_FIRST);
    if (target->table->has_lost_jobs)
        coverage_add_gap("the driver refused a kernel of cudacheck's", "the red zones of the pieces of pools");
}

/* The program's work goes ahead of what stays in the lane. */
static void leave_behind(struct lane *lane) {
    lanes_lock();
    lane->disturbed_at = history_clock();
    lanes_unlock();
}

/* A fresh segment's own fill comes first. Another thread can be about to capture or destroy a foreign stream. */
HOT void jobs_flush(struct lane *lane, const struct target *target) {
    fills_flush();
    bool is_alone = target->stream && !target->is_foreign && crossings_is_alone(target->stream, false);
    for (bool is_done = false; !is_done;) {
        struct submission submission;
        begin(&submission, target);
        struct batch batch = {.queued = {target->stream, submission.position + 1}, .is_alone = is_alone};
        if (target->is_foreign) own_calls_hold_off();
        bool is_usable = submission.stream == target->stream &&
                         (!target->is_foreign || (!captures_are_open() && streams_can_name(target->stream)));
        is_done = !is_usable || take_from(lane, &batch, target);
        bool is_launched = launch(target, &batch);
        if (target->is_foreign) own_calls_allow();
        end(&submission, is_launched);
        if (!is_usable) leave_behind(lane);
        tell(&batch, target);
    }
}

uint64_t jobs_run(const struct target *target, struct job job, uint32_t round) {
    struct submission submission;
    begin(&submission, target);
    struct batch batch = {{job}, .round = round, .count = submission.stream == target->stream};
    bool is_launched = launch(target, &batch);
    end(&submission, is_launched);
    return is_launched ? submission.position + 1 : 0;
}
