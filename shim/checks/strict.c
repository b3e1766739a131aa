#include "checks/strict.h"

#include "checks/overruns.h"
#include "checks/patience.h"
#include "core/coverage.h"
#include "core/driver.h"
#include "core/lock.h"
#include "core/settings.h"
#include "track/graphs.h"
#include "track/legacy.h"
#include "track/looks.h"
#include "track/own_calls.h"
#include "track/turn.h"

static const char COMMUNICATES[] = "such a kernel waits for its peers or for the host";
static const char BEHIND[] = "their stream was held by work that is not waited for";

static enum launch_plan plan_for_kernel(const struct kernel *kernel) {
    if (kernel && kernel->communicates) coverage_add_gap(COMMUNICATES, "strict mode for communication kernels");
    if (kernel && (kernel->communicates || kernel->gave_up)) return PLAN_KEEP_CLEAR;
    return (kernel ? kernel->selected : !settings()->kernels) ? PLAN_WAIT : PLAN_LET_RUN;
}

static enum launch_plan plan_for_graph(void *handle) {
    enum launch_plan plan = plan_for_kernel(NULL);
    lock_acquire();
    const struct graph *graph = graphs_get(handle);
    if (graph && graph->gave_up) plan = PLAN_KEEP_CLEAR;
    for (size_t i = 0; graph && i < graph->count && plan != PLAN_KEEP_CLEAR; i++) {
        enum launch_plan own = plan_for_kernel(graph->items[i].work.kernel);
        if (own != PLAN_LET_RUN) plan = own;
    }
    lock_release();
    return plan;
}

/* The driver prints a failed assert's text, and what the kernel printed, when the program waits. */
static void note_fault(struct strict_call *strict, const struct launch *launch, int code) {
    if (!api_code_is_sticky(code)) return;
    strict->fault = code;
    struct own_calls calls;
    own_calls_enter(&calls, NULL);
    if (api_code_is_sticky(captures_check(launch->stream_handle))) DRIVER(cuStreamSynchronize, launch->stream_handle);
    own_calls_leave(&calls);
}

/* Waits for all that is on the launch's stream. Where that fails, the launch is no longer waited for. */
static int drain(struct launch *launch, enum wait_kind kind) {
    struct stream *stream = launch->stream;
    double limit = stream->held_until > stream->history.finished ? 0 : patience_limit(launch, kind);
    int code = (kind == WAIT_FOR_KERNEL ? looks_until_launch_ends : looks_until_idle)(stream, limit);
    if (code == CODE_NOT_READY) {
        launch->plan = PLAN_KEEP_CLEAR;
        if (limit == 0) coverage_add_gap(BEHIND, "strict mode for some launches");
        if (limit > 0) patience_give_up(launch, kind);
    } else if (code != CODE_SUCCESS) {
        launch->plan = PLAN_LET_RUN;
    }
    return code;
}

static void prepare(struct strict_call *strict, struct launch *launch) {
    struct stream *stream = launch->stream;
    launch->plan =
        launch->work.kind == WORK_GRAPH ? plan_for_graph(launch->handle) : plan_for_kernel(launch->work.kernel);
    if (launch->plan != PLAN_WAIT) return;
    if (!strict->has_turn) strict->has_turn = turn_take();
    bool is_clear = history_is_idle(&stream->history) && !legacy_would_join(stream);
    int code = is_clear ? CODE_SUCCESS : drain(launch, WAIT_FOR_STREAM);
    note_fault(strict, launch, code == CODE_SUCCESS ? looks_at_others(stream) : code);
    if (!strict->fault) overruns_check(strict->call, INSPECT_FINISHED);
}

OUT_OF_LINE struct strict_call strict_before(const struct call *call, struct launch *launches, size_t count) {
    struct strict_call strict = {.call = call, .launches = launches, .count = count};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &strict.cancel_state);
    for (size_t i = 0; i < count; i++) {
        if (launches[i].stream) prepare(&strict, &launches[i]);
    }
    return strict;
}

OUT_OF_LINE int strict_after(struct strict_call *strict, int code) {
    for (struct launch *launch = strict->launches; launch < strict->launches + strict->count; launch++) {
        if (code != CODE_SUCCESS || !launch->stream) continue;
        if (launch->plan == PLAN_WAIT) note_fault(strict, launch, drain(launch, WAIT_FOR_KERNEL));
        if (launch->plan == PLAN_KEEP_CLEAR) launch->stream->held_until = launch->stream->history.submitted;
    }
    if (!strict->fault) overruns_check(strict->call, INSPECT_FINISHED);
    if (strict->has_turn) turn_give_back();
    pthread_setcancelstate(strict->cancel_state, NULL);
    return code == CODE_SUCCESS ? strict->fault : code;
}
