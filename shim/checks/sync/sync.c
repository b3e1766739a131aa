#include "checks/sync/sync.h"

#include "checks/memory/overruns.h"
#include "checks/sync/launch_lock.h"
#include "checks/sync/sync_timeout.h"
#include "process/coverage.h"
#include "process/driver.h"
#include "process/lock.h"
#include "process/settings.h"
#include "state/graphs.h"
#include "state/legacy.h"
#include "state/own_calls.h"
#include "state/poll.h"

static const char COMMUNICATES[] = "such a kernel waits for its peers or for the host";
static const char BEHIND[] = "their stream was held by work that is not waited for";

static enum launch_plan plan_for_kernel(const struct kernel *kernel) {
    if (kernel && kernel->communicates) coverage_add_gap(COMMUNICATES, "sync mode for communication kernels");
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
static void note_fault(struct sync_call *sync, const struct launch *launch, int code) {
    if (!api_code_is_sticky(code)) return;
    sync->fault = code;
    struct own_calls calls;
    own_calls_enter(&calls, NULL);
    if (api_code_is_sticky(captures_check(launch->stream_handle))) DRIVER(cuStreamSynchronize, launch->stream_handle);
    own_calls_leave(&calls);
}

/* Waits for all that is on the launch's stream. Where that fails, the launch is no longer waited for. */
static int drain(struct launch *launch, enum wait_kind kind) {
    struct stream *stream = launch->stream;
    double limit = stream->held_until > stream->history.finished ? 0 : sync_timeout_limit(launch, kind);
    int code = (kind == WAIT_FOR_KERNEL ? poll_until_launch_ends : poll_until_idle)(stream, limit);
    if (code == CODE_NOT_READY) {
        launch->plan = PLAN_KEEP_CLEAR;
        if (limit == 0) coverage_add_gap(BEHIND, "sync mode for some launches");
        if (limit > 0) sync_timeout_give_up(launch, kind);
    } else if (code != CODE_SUCCESS) {
        launch->plan = PLAN_LET_RUN;
    }
    return code;
}

static void prepare(struct sync_call *sync, struct launch *launch) {
    struct stream *stream = launch->stream;
    launch->plan =
        launch->work.kind == WORK_GRAPH ? plan_for_graph(launch->handle) : plan_for_kernel(launch->work.kernel);
    if (launch->plan != PLAN_WAIT) return;
    if (!sync->has_launch_lock) sync->has_launch_lock = launch_lock_acquire();
    bool is_clear = history_is_idle(&stream->history) && !legacy_would_join(stream);
    int code = is_clear ? CODE_SUCCESS : drain(launch, WAIT_FOR_STREAM);
    note_fault(sync, launch, code == CODE_SUCCESS ? poll_other_streams(stream) : code);
    if (!sync->fault) overruns_check(sync->call, INSPECT_FINISHED);
}

NOINLINE struct sync_call sync_before(const struct call *call, struct launch *launches, size_t count) {
    struct sync_call sync = {.call = call, .launches = launches, .count = count};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &sync.cancel_state);
    for (size_t i = 0; i < count; i++) {
        if (launches[i].stream) prepare(&sync, &launches[i]);
    }
    return sync;
}

NOINLINE int sync_after(struct sync_call *sync, int code) {
    for (struct launch *launch = sync->launches; launch < sync->launches + sync->count; launch++) {
        if (code != CODE_SUCCESS || !launch->stream) continue;
        if (launch->plan == PLAN_WAIT) note_fault(sync, launch, drain(launch, WAIT_FOR_KERNEL));
        if (launch->plan == PLAN_KEEP_CLEAR) launch->stream->held_until = launch->stream->history.submitted;
    }
    if (!sync->fault) overruns_check(sync->call, INSPECT_FINISHED);
    if (sync->has_launch_lock) launch_lock_release();
    pthread_setcancelstate(sync->cancel_state, NULL);
    return code == CODE_SUCCESS ? sync->fault : code;
}
