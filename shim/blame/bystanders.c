#include "blame/bystanders.h"

#include "state/launch.h"
#include "util/scratch.h"

enum { WAITS_IN_A_ROW_MAX = 8 };

/* Positions, by the index of their stream. */
struct overlaps {
    uint64_t met_from[STREAMS_MAX]; /* of the first launch that can have met a bystander, or UINT64_MAX */
    uint64_t awaited[STREAMS_MAX];  /* what the last bystander waited for */
};

static struct overlaps *new_overlaps(void) {
    struct overlaps *overlaps = scratch_alloc(sizeof *overlaps);
    for (size_t i = 0; overlaps && i < STREAMS_MAX; i++) overlaps->met_from[i] = UINT64_MAX;
    return overlaps;
}

static void follow_waits(uint64_t *awaited, struct point point, int steps_left) {
    _Static_assert(offsetof(struct stream, history) == 0, "a history leads to its stream");
    uint64_t *known = &awaited[((const struct stream *)point.history)->index];
    if (*known >= point.position) return;
    *known = point.position;
    struct point earlier[AWAITED_MAX];
    size_t count = steps_left ? history_get_awaited(point.history, point.position, earlier) : 0;
    for (size_t i = 0; i < count; i++) follow_waits(awaited, earlier[i], steps_left - 1);
}

static bool had_finished(const struct finished_launch *launch, const struct work *later) {
    bool has_blocked = launch->work.kind == WORK_KERNEL && launch_surely_blocks();
    return (has_blocked ? min_u64(launch->work.order, launch->seen_at) : launch->seen_at) <= later->added_at;
}

/* On their own stream, only a row of dependent launches lets the two overlap. */
static void meet(struct bystanders *bystanders, const struct work *bystander, struct stream *stream) {
    struct finished_launch endings[ENDINGS_KEPT];
    size_t count = history_get_endings(&stream->history, endings);
    uint64_t *met_from = &bystanders->overlaps->met_from[stream->index];
    uint64_t awaited = bystanders->overlaps->awaited[stream->index];
    const struct work *next = bystander;
    for (const struct finished_launch *each = endings; each < endings + count; next = &each++->work) {
        bool is_ordered = stream == bystanders->last ? !next->overlaps : each->position < awaited;
        if (is_ordered || had_finished(each, bystander)) return;
        *met_from = min_u64(*met_from, each->position);
    }
}

/* The first on each stream can have met all that the later ones can. */
void bystanders_add(struct bystanders *bystanders, struct stream *stream, uint64_t position, const struct work *work) {
    bool runs_on_an_sm = work_is_launch(work) || (work->kind == WORK_COPY && work->may_launch);
    const struct context *own = stream->context;
    if (!runs_on_an_sm || stream == bystanders->last || !own) return;
    bystanders->last = stream;
    bystanders->has_met_lost |= work->added_at < streams_lost_endings_at();
    if (!bystanders->overlaps) bystanders->overlaps = new_overlaps();
    struct overlaps *overlaps = bystanders->overlaps;
    bystanders->is_incomplete |= !overlaps;
    if (!overlaps) return;
    memset(overlaps->awaited, 0, sizeof overlaps->awaited);
    follow_waits(overlaps->awaited, (struct point){&stream->history, position}, WAITS_IN_A_ROW_MAX);
    FOR_EACH_STREAM(other) {
        const struct context *context = other->context;
        if (context && context->gpu == own->gpu) meet(bystanders, work, other);
    }
}

size_t bystanders_find_endings(const struct bystanders *bystanders, struct stream *stream,
                               struct finished_launch endings[ENDINGS_KEPT]) {
    if (!bystanders->last) return 0;
    uint64_t met_from = bystanders->is_incomplete ? 0 : bystanders->overlaps->met_from[stream->index];
    size_t count = history_get_endings(&stream->history, endings);
    while (count > 0 && endings[count - 1].position < met_from) count--;
    return count;
}

/* A trap or an assert stops its own warp, and a wild global address keeps its kernel from finishing. That leaves error
 * 700 to addresses in shared and local memory. */
bool bystanders_can_hide(const struct work *launch, int code) {
    if (code != CODE_ILLEGAL_ADDRESS) return api_code_is_from_kernel(code) && code != CODE_ASSERT;
    if (!launch || !launch->kernel || launch->is_unmeasured) return true;
    return launch->kernel->memory != KERNEL_MEMORY_GLOBAL || launch->shape.shared_bytes > 0;
}
