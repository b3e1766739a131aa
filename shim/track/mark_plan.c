#include "track/mark_plan.h"

#include "core/settings.h"
#include "track/marks.h"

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
OUT_OF_LINE static bool arguments_differ(struct history *history, const struct work *last,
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

/* Never 0. Two launches that share one by chance lack a mark, and so are both suspects. */
static uint16_t fingerprint(const struct work *work) {
    uint64_t extents[3];
    memcpy(extents, &work->shape, sizeof extents);
    uint64_t site = (uintptr_t)work->site.native + 3 * (uintptr_t)work->site.python + 5 * (uintptr_t)work->kernel;
    uint64_t hash = hash_mix(site, extents[0]) + hash_mix(work->shape.shared_bytes, extents[1] + (extents[2] << 12));
    return (uint16_t)(hash >> 32) | 1;
}

/* A dump names the kernel, so only its own earlier launch can be taken for this one. */
static bool follows_namesake(struct stream *stream, const struct work *work, uint64_t unmarked) {
    struct namesake *slot = &stream->namesakes[work->kernel->name_hash];
    struct namesake last = *slot;
    *slot = (struct namesake){(uint16_t)history_end(&stream->history), fingerprint(work)};
    bool is_unmarked = last.fingerprint && (uint16_t)(slot->position - last.position) <= unmarked;
    return is_unmarked && (last.fingerprint != slot->fingerprint || !work->site.native);
}

static bool is_told_by_dump(const struct work *work) {
    return arming_is_on && settings()->blame == BLAME_DUMP &&
           (work->kind == WORK_COPY || (work->kind == WORK_KERNEL && work->kernel));
}

bool mark_plan_add(struct stream *stream, const struct work *work, const struct launch_details *details) {
    struct history *history = &stream->history;
    uint64_t end = history_end(history);
    uint64_t cleared = smaller(history_cleared(history), end);
    uint64_t unmarked = end - larger(history->marked_at, cleared);
    bool dump_tells = false;
    bool has_namesake = false;
    if (is_told_by_dump(work)) {
        dump_tells = stream->told_until == end;
        stream->told_until = end + 1;
        has_namesake = work->kind == WORK_KERNEL && follows_namesake(stream, work, unmarked);
    }
    if (details->overlaps) return false;
    if (cleared == end) marks_catch_up(stream);
    if (unmarked == 0 || unmarked >= LONGEST_RUN) return unmarked > 0;
    return dump_tells ? has_namesake : differs_from_last(history, work, details);
}
