#include "blame/blame.h"

#include "blame/kernel_arguments.h"
#include "state/tests.h"
#include "util/scratch.h"

/* Past the likeliest, a suspect's stack is cut short, or one record could take megabytes. */
enum { LISTED_MAX = 256, LISTED_IN_FULL = 16, SHORT_STACK = 3 };

static struct stack user_stack(struct site site, const char *kernel, bool in_full) {
    struct stack stack = site_stack(site, kernel);
    if (!in_full) stack.count = min_u64(stack.count, SHORT_STACK);
    return stack;
}

static struct blamed_launch describe(const struct suspect *suspect, bool in_full) {
    const char *kernel = kernel_signature(suspect->work.kernel);
    struct blamed_launch launch = {
        .kernel = kernel,
        .shape = suspect->work.shape,
        .stream = (uintptr_t)suspect->stream->handle,
        .stack = user_stack(suspect->work.site, kernel, in_full),
        .graph_stack = user_stack(suspect->graph_site, NULL, in_full),
        .in_graph = suspect->in_graph,
        .times = suspect->launches,
    };
    if ((void *)launch.stream == STREAM_LEGACY) launch.stream = 0;
    if (suspect->arguments)
        launch.args = kernel_arguments_decode(suspect->work.kernel, suspect->arguments, &launch.arg_count);
    return launch;
}

static uint64_t launches_after(const struct suspect *suspect) {
    struct history *history = (struct history *)&suspect->stream->history;
    uint64_t count = 0;
    struct work work;
    for (uint64_t at = suspect->position + 1; history_get(history, at, &work); at++) count += work_is_launch(&work);
    return count;
}

static const char *earlier_test(const struct suspects *suspects) {
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
    if (!suspects->count || suspects->omitted || suspects->overflowed || suspects->has_copies) return NULL;
    for (size_t i = 0; i < suspects->count; i++) {
        first = min_u64(first, suspects->items[i].first_order);
        last = max_u64(last, suspects->items[i].work.order);
    }
    return tests_earlier(first, last);
}

void blame_suspects(struct finding *finding, const struct suspects *suspects) {
    size_t count = min_u64(suspects->count, LISTED_MAX);
    struct blamed_launch *launches = scratch_alloc(count * sizeof *launches);
    finding->history_overflowed = suspects->overflowed;
    finding->origin.earlier_test = earlier_test(suspects);
    finding->launches = launches;
    finding->launch_count = launches ? count : 0;
    for (size_t i = 0; i < finding->launch_count; i++) launches[i] = describe(&suspects->items[i], i < LISTED_IN_FULL);
    if (finding->certain) {
        if (suspects->items[0].launches == 1) finding->launches_later = launches_after(&suspects->items[0]);
        return;
    }
    finding->launches_omitted = suspects->omitted - finding->launch_count;
    for (size_t i = 0; i < suspects->count; i++) finding->launches_omitted += suspects->items[i].launches;
}
