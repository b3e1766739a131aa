#include "state/mark_plan.h"

/* A run of equal launches needs a mark now and then, for the history to drop what has finished. */
enum { LONGEST_RUN = 256 };

static bool is_blamed_alike(const struct work *a, const struct work *b) {
    if (a->kind != b->kind) return false;
    if (!work_is_launch(a)) return true;
    bool same_code = a->kind == WORK_GRAPH ? a->graph == b->graph : a->kernel == b->kernel;
    return same_code && a->site.native && site_equal(a->site, b->site) &&
           memcmp(&a->shape, &b->shape, sizeof a->shape) == 0;
}

/* The driver has just accepted such a launch from this place, so its arguments can be read before the driver has. */
NOINLINE static bool arguments_differ(struct history *history, const struct work *last,
                                      const struct launch_details *details) {
    char kept[ARGUMENT_BYTES_MAX];
    char given[ARGUMENT_BYTES_MAX];
    size_t size = kernel_copy_arguments(last->kernel, details->arguments, details->extra, given);
    return size != last->argument_size || !history_get_arguments(history, last, kept) || memcmp(kept, given, size) != 0;
}

static bool differs_from_last(struct history *history, const struct work *work, const struct launch_details *details) {
    struct work last;
    return !history_get(history, history_end(history) - 1, &last) || !is_blamed_alike(&last, work) ||
           (last.argument_size && arguments_differ(history, &last, details));
}

bool mark_plan_add(struct stream *stream, const struct work *work, const struct launch_details *details) {
    struct history *history = &stream->history;
    uint64_t end = history_end(history);
    uint64_t cleared = min_u64(history_cleared(history), end);
    uint64_t unmarked = end - max_u64(history->marked_at, cleared);
    if (work->overlaps) return false;
    if (unmarked == 0 || unmarked >= LONGEST_RUN) return unmarked > 0;
    return differs_from_last(history, work, details);
}
