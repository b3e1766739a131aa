#include "checks/memory/freed_pieces.h"

#include "checks/memory/crossings.h"
#include "checks/memory/jobs.h"
#include "checks/memory/tickets.h"

/* A context has one place for the saved bytes. A launch that finds it taken goes without. */
static atomic_flag is_comparing = ATOMIC_FLAG_INIT;

/* A struct that describes an array begins with its pointer. Other words can be anything, and only cost time. */
static uintptr_t find_dangling(const struct launch *launch, struct piece *piece) {
    const struct kernel *kernel = launch->work.kind == WORK_KERNEL ? launch->work.kernel : NULL;
    for (size_t i = 0; kernel && launch->details.arguments && i < kernel->parameter_count; i++) {
        uintptr_t word;
        if (kernel->parameters[i].size < sizeof word || !launch->details.arguments[i]) continue;
        memcpy(&word, launch->details.arguments[i], sizeof word);
        if (pieces_find(word, piece) && piece->release.clock && piece_holds(piece, word)) return word;
    }
    return 0;
}

static bool is_still_free(const struct piece *piece) {
    struct piece now;
    return pieces_find(piece->allocation.start, &now) && now.born.clock == piece->born.clock;
}

static uint64_t run(const struct target *target, struct job job, uint32_t round) {
    uint64_t end = jobs_run(target, job, round);
    lanes_lock();
    struct lane *lane = end ? lanes_get(target->handle, target->table->scanner.context->gpu->index) : NULL;
    if (lane) lane->last = lane->last_scan = (struct queued){target->stream, end};
    lanes_unlock();
    return end;
}

static int compare_around(struct op *op, const struct target *target, const struct piece *piece, struct span span) {
    uint32_t round = target->table->scanner.round;
    uint64_t first = run(target, (struct job){span, JOB_SAVE, 0}, round);
    int code = op_next(op);
    if (code != CODE_SUCCESS || !first || !is_still_free(piece)) return code;
    struct work_range exposed = {target->stream, first, history_end(&target->stream->history), true};
    lanes_lock();
    uint32_t ticket = tickets_issue(&(struct ticket){*piece, exposed, .is_unordered = true, .round = round});
    lanes_unlock();
    run(target, (struct job){span, JOB_COMPARE, ticket}, round);
    return code;
}

int freed_pieces_on_launch(struct op *op) {
    const struct launch *launch = op->launches.items;
    struct piece piece;
    struct target target;
    uintptr_t start = pieces_exist() && launch->stream && op->launches.count == 1 ? find_dangling(launch, &piece) : 0;
    if (!start || piece.allocation.on_host || !jobs_aim(&target, launch->stream_handle, false) || !target.stream ||
        target.table->scanner.context->gpu->index != piece.allocation.gpu || atomic_flag_test_and_set(&is_comparing)) {
        return op_next(op);
    }
    struct span span = {start, min_u64(start + SAVED_BYTES, allocation_end(&piece.allocation))};
    int code = crossings_is_alone(target.stream, true) ? compare_around(op, &target, &piece, span) : op_next(op);
    atomic_flag_clear(&is_comparing);
    return code;
}
