#include "state/launch_calls.h"

#include "process/counters.h"
#include "state/captures.h"
#include "state/events.h"
#include "state/graph_sites.h"
#include "state/graphs.h"
#include "state/notices.h"
#include "state/refusals.h"

static void identify(struct launch *launch, const struct call *call) {
    launch->is_captured = captures_include(launch->stream_handle);
    launch->stream = launch->is_captured ? NULL : streams_get(launch->stream_handle);
    if (!launch->stream && !launch->is_captured) return;
    if (launch->work.kind == WORK_GRAPH) {
        graphs_identify(launch);
    } else {
        launch->work.kernel = kernels_get(launch->handle);
    }
    launch->work.site = site_of(call, launch->handle);
}

static void begin(struct launch *launch) {
    if (launch->records_event) events_forget_all();
    submit_begin(&launch->submission, launch->stream, &launch->work, &launch->details);
    if (launch->work.kind == WORK_GRAPH) graphs_before_launch(launch);
}

/* A launch that returns a fault never ran, unless it blocks: then that can be its own kernel's. */
static void end(struct launch *launch, int code) {
    struct acceptance accepted = {.arguments = launch->details.arguments, .extra = launch->details.extra};
    if (launch->work.kind == WORK_GRAPH) {
        accepted.token = graphs_after_launch(launch, code == CODE_SUCCESS);
    } else if (code == CODE_SUCCESS) {
        accepted.token = submit_kernel_token(&launch->submission);
        accepted.kernel = launch->work.kernel;
    }
    launch->has_token = accepted.token.slot;
    if (UNLIKELY(code != CODE_SUCCESS) && !(api_code_is_sticky(code) && launch_may_block())) {
        submit_refuse(&launch->submission);
    } else if (UNLIKELY(launch->is_captured)) {
        graph_sites_add_captured(launch->stream_handle, launch->work.site);
    } else {
        submit_accept(&launch->submission, &accepted);
    }
}

static void measure(const struct launch *launch) {
    struct kernel *kernel = launch->work.kind == WORK_KERNEL && launch->stream ? launch->work.kernel : NULL;
    if (LIKELY(!kernel || kernels_is_measured(launch->handle))) return;
    const struct context *context = launch->stream->context;
    if (context && context->handle == contexts_current()) kernels_measure(kernel, launch->handle);
}

FLATTEN int launch_calls_submit(struct call *call, struct launch *launches, size_t count) {
    for (size_t i = 0; i < count; i++) begin(&launches[i]);
    int code = UNLIKELY(count && launches->substitute.function) ? launch_substitute(call, launches) : call_real(call);
    for (size_t i = 0; i < count; i++) end(&launches[i], code);

    if (code == CODE_SUCCESS) {
        counter_add(COUNTER_LAUNCHES);
        if (count == 1) measure(launches);
        notices_announce_work();
    } else if (count > 0 && launches[0].work.kind == WORK_KERNEL) {
        refusals_note_launch(call, launches);
    }
    return code;
}

size_t launch_calls_read(const struct call *call, struct launch *launches, size_t room) {
    size_t count = 0;
    while (count < room && launch_read(call, count, &launches[count])) identify(&launches[count++], call);
    return count;
}

COLD int launch_calls_on_list(struct call *call) {
    struct launch launches[LAUNCHES_PER_CALL_MAX];
    return launch_calls_submit(call, launches, launch_calls_read(call, launches, COUNT_OF(launches)));
}

/* A warm launch that no check watches. The driver runs below this frame, on a stack that may have little to spare. */
HOT FLATTEN int launch_calls_on_launch(struct call *call) {
    struct launch launch;
    return launch_calls_read(call, &launch, 1) ? launch_calls_submit(call, &launch, 1) : call_real(call);
}
