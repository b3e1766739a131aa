#include "checks/bystanders.h"

#include "core/scratch.h"

void bystanders_add(struct bystanders *bystanders, struct stream *stream, uint64_t position, const struct work *work) {
    if (!work_is_launch(work) && !(work->kind == WORK_COPY && work->may_launch)) return;
    if (bystanders->count && bystanders->items[bystanders->count - 1].stream == stream) return;
    if (!bystanders->items) bystanders->items = scratch_alloc(STREAMS_MAX * sizeof *bystanders->items);
    if (!bystanders->items) {
        bystanders->is_incomplete = true;
        return;
    }
    bystanders->items[bystanders->count++] = (struct bystander){stream, position, work->order, work->overlaps};
}

/* On their own stream, only a row of dependent launches lets the two overlap. */
static bool may_have_met(const struct bystander *bystander, struct stream *stream, const struct finished_launch *ending,
                         bool row_is_dependent) {
    const struct context *own = stream->context;
    const struct context *other = bystander->stream->context;
    if (bystander->order > ending->seen_at || !own || !other || own->gpu != other->gpu) return false;
    if (bystander->stream == stream) return bystander->overlaps && row_is_dependent;
    struct point end = {&stream->history, ending->position + 1};
    return !history_awaits(&bystander->stream->history, bystander->position, end);
}

size_t bystanders_find_endings(const struct bystanders *bystanders, struct stream *stream,
                               struct finished_launch endings[ENDINGS_KEPT]) {
    size_t count = history_get_endings(&stream->history, endings);
    size_t kept = 0;
    bool row_is_dependent = true;
    for (size_t i = 0; i < count; i++) {
        bool may_have = bystanders->is_incomplete;
        for (size_t j = 0; j < bystanders->count && !may_have; j++)
            may_have = may_have_met(&bystanders->items[j], stream, &endings[i], row_is_dependent);
        row_is_dependent &= endings[i].work.overlaps;
        if (may_have) endings[kept++] = endings[i];
    }
    return kept;
}

/* A trap or an assert stops its own warp, and a wild global address keeps its kernel from finishing. That leaves error
 * 700 to addresses in shared and local memory. */
bool bystanders_can_hide(const struct work *launch, int code) {
    if (code != CODE_ILLEGAL_ADDRESS) return api_code_is_from_kernel(code) && code != CODE_ASSERT;
    return !launch->kernel || !launch->kernel->is_global_only || launch->shape.shared_bytes > 0;
}
