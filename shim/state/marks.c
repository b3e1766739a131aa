#include "state/marks.h"

#include "process/driver.h"
#include "state/captures.h"
#include "state/notices.h"
#include "state/own_calls.h"

/* These say that the stream or its context is unfit for any work, not that marks are. */
static bool is_refusal(int code) {
    bool is_about_capture = code >= CODE_CAPTURE_UNSUPPORTED && code < CODE_GRAPH_UPDATE_REFUSED;
    return code != CODE_SUCCESS && code != CODE_SHUTTING_DOWN && code != CODE_INVALID_HANDLE &&
           code != CODE_NO_CONTEXT && code != CODE_CONTEXT_DESTROYED && !is_about_capture && !api_code_is_sticky(code);
}

COLD static void give_up(struct context *context, const char *reason) {
    context->marks = MARKS_REFUSED;
    notices_send(NOTICE_MARKS_REFUSED, &(struct notice){.reason = reason});
}

static struct context *page_owner(struct context *context) {
    struct context *primary = context->kind == CONTEXT_GREEN ? contexts_primary(context->gpu->index) : NULL;
    return primary && primary->retains > 0 ? primary : context;
}

/* A mark into a page whose context has ended would itself be a fault. */
COLD static void set_up(struct context *context) {
    if (context->kind != CONTEXT_PRIMARY && context->kind != CONTEXT_PLAIN) {
        give_up(context, "cudacheck did not see the context begin");
        return;
    }
    struct own_calls calls;
    if (own_calls_enter(&calls, context) && context->marks == MARKS_UNTRIED) {
        size_t size = needs.graph_marks ? sizeof *context->page : sizeof context->page->streams;
        int code = own_calls_pin((void **)&context->page, size, &context->page_address);
        if (code == CODE_SUCCESS) context->marks = MARKS_READY;
        if (is_refusal(code)) give_up(context, "the driver refused to pin a page for marks");
    }
    own_calls_leave(&calls);
}

struct context *marks_prepare(struct context *context) {
    struct context *owner = page_owner(context);
    if (owner->marks == MARKS_UNTRIED) set_up(owner);
    return owner->marks == MARKS_READY ? owner : NULL;
}

bool marks_put(struct stream *stream) {
    struct context *owner = page_owner(stream->context);
    struct history *history = &stream->history;
    if (owner->marks != MARKS_READY || captures_check(stream->handle) != CODE_SUCCESS) return false;
    if (!history->mark || history_mark_is_stale(history)) {
        owner->page->streams[stream->index] = (uint32_t)history_cleared(history);
        history->mark = &owner->page->streams[stream->index];
    }
    uint64_t position = history_end(history);
    uint64_t address = owner->page_address + stream->index * sizeof *owner->page->streams;
    int code = DRIVER(cuStreamWriteValue32_v2, stream->handle, address, (uint32_t)position, 0);
    if (code == CODE_SUCCESS) atomic_store_explicit(&history->marked_at, position, memory_order_release);
    if (is_refusal(code)) give_up(owner, "the driver refused cuStreamWriteValue32");
    return code == CODE_SUCCESS;
}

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

bool marks_are_due(struct stream *stream, const struct work *work, const struct launch_details *details) {
    struct history *history = &stream->history;
    uint64_t end = history_end(history);
    uint64_t cleared = min_u64(history_cleared(history), end);
    uint64_t unmarked = end - max_u64(history->marked_at, cleared);
    if (work->overlaps) return false;
    if (unmarked == 0 || unmarked >= LONGEST_RUN) return unmarked > 0;
    return differs_from_last(history, work, details);
}
