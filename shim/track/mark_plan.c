#include "track/mark_plan.h"

#include "core/settings.h"
#include "track/marks.h"

/* A run of equal launches needs a mark now and then, for the history to drop what has finished. */
enum { LONGEST_RUN = UINT8_MAX + 1 };

static bool is_blamed_alike(const struct work *a, const struct work *b) {
    if (a->kind != b->kind) return false;
    if (!work_is_launch(a)) return true;
    bool same_code = a->kind == WORK_GRAPH ? a->graph == b->graph : a->kernel == b->kernel;
    return same_code && a->site.native && site_equal(a->site, b->site) &&
           memcmp(&a->shape, &b->shape, sizeof a->shape) == 0;
}

/* The driver has just accepted such a launch from this place, so its arguments can be read before the driver has. */
OUT_OF_LINE static bool arguments_differ(struct history *history, const struct work *last,
                                         const struct launch_details *details) {
    char kept[ARGUMENT_BYTES_MAX];
    char given[ARGUMENT_BYTES_MAX];
    size_t size = kernel_copy_arguments(last->kernel, details->arguments, details->extra, given);
    return size != last->argument_size || !history_get_arguments(history, last, kept) || memcmp(kept, given, size) != 0;
}

static bool differs(struct history *history, const struct work *earlier, const struct work *work,
                    const struct launch_details *details) {
    return !is_blamed_alike(earlier, work) || (earlier->argument_size && arguments_differ(history, earlier, details));
}

/* A dump names the kernel, so only its own earlier launch can be taken for this one. */
static bool differs_from_namesake(struct stream *stream, const struct work *work,
                                  const struct launch_details *details) {
    struct history *history = &stream->history;
    uint64_t last = history_end(history) - 1;
    uint64_t position = last - (uint8_t)(last - stream->last_by_name[work->kernel->name_hash]);
    struct work earlier;
    if (position > last || position < history->marked_at || !history_get(history, position, &earlier)) return false;
    bool is_namesake =
        earlier.kind == WORK_KERNEL && earlier.kernel && earlier.kernel->name_hash == work->kernel->name_hash;
    return is_namesake && differs(history, &earlier, work, details);
}

bool mark_plan_needs_mark(struct stream *stream, const struct work *work, const struct launch_details *details) {
    struct history *history = &stream->history;
    uint64_t end = history_end(history);
    if (details->overlaps) return false;
    if (history_cleared(history) >= end) marks_catch_up(stream);
    if (history_cleared(history) >= end || history->marked_at == end) return false;
    struct work last;
    if (end - larger(history->marked_at, history_cleared(history)) >= LONGEST_RUN ||
        !history_get(history, end - 1, &last))
        return true;
    bool dump_tells = arming_is_on && settings()->blame == BLAME_DUMP && last.kind == WORK_KERNEL &&
                      work->kind == WORK_KERNEL && work->kernel;
    return dump_tells ? differs_from_namesake(stream, work, details) : differs(history, &last, work, details);
}
