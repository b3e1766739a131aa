#include "checks/strict.h"

#include <pthread.h>

#include "checks/patience.h"
#include "core/coverage.h"
#include "core/lock.h"
#include "core/settings.h"
#include "track/graph_sites.h"
#include "track/graphs.h"
#include "track/pending.h"
#include "track/stream_work.h"
#include "track/turn.h"

static const char COMMUNICATES[] = "such a kernel waits for its peers or for the host";
static const char BEHIND[] = "their stream was held by work that is not waited for";

struct watch {
    struct launch launch;
    struct stream_key stream;
    enum pending_state state;
    uint64_t ticket; /* 0 if the launch is not tracked */
    bool captured;
};

static enum pending_state plan_for_kernel(const struct kernel *kernel) {
    if (kernel && kernel->communicates) coverage_add_gap(COMMUNICATES, "strict mode for communication kernels");
    if (kernel && (kernel->communicates || kernel->gave_up)) return PENDING_BLOCKING;
    return (kernel ? kernel->selected : !settings()->kernels) ? PENDING_WATCHED : PENDING_UNWATCHED;
}

static enum pending_state plan_for_graph(void *handle) {
    enum pending_state plan = plan_for_kernel(NULL);
    lock_acquire();
    const struct graph *graph = graphs_get(handle);
    if (graph && graph->gave_up) plan = PENDING_BLOCKING;
    for (size_t i = 0; graph && i < graph->count && plan != PENDING_BLOCKING; i++) {
        enum pending_state own = plan_for_kernel(graph->kernels[i].kernel);
        if (own != PENDING_UNWATCHED) plan = own;
    }
    lock_release();
    return plan;
}

/* Waits for all that is on the launch's stream. Where that fails, the launch is no longer watched. */
static int drain(struct watch *watch, enum wait_kind kind) {
    double limit = pending_blocks(watch->stream) ? 0 : patience_limit(&watch->launch, kind);
    int code = stream_work_wait(watch->launch.stream, watch->stream, limit);
    if (code == CODE_NOT_READY) {
        watch->state = PENDING_BLOCKING;
        if (limit == 0) coverage_add_gap(BEHIND, "strict mode for some launches");
        if (limit > 0) patience_give_up(&watch->launch, kind);
    } else if (code != CODE_SUCCESS && !api_code_is_sticky(code)) {
        watch->state = PENDING_UNWATCHED;
    }
    return code;
}

/* Returns the sticky code of a fault that came before this launch, or success. */
static int prepare(struct watch *watch, bool *has_turn) {
    struct launch *launch = &watch->launch;
    int code = streams_identify(launch->stream, &watch->stream);
    watch->captured = code == STREAM_CAPTURING;
    if (code != CODE_SUCCESS) return api_code_is_sticky(code) ? code : CODE_SUCCESS;

    launch->kernel = launch->is_graph ? NULL : kernels_get(launch->handle);
    launch->site = stack_capture_lasting();
    watch->state = launch->is_graph ? plan_for_graph(launch->handle) : plan_for_kernel(launch->kernel);
    if (watch->state == PENDING_WATCHED) {
        if (!*has_turn) *has_turn = turn_take();
        code = drain(watch, WAIT_FOR_STREAM);
        if (code == CODE_SUCCESS) code = stream_work_poll_others(watch->stream);
        if (api_code_is_sticky(code)) return code;
    }
    watch->ticket = pending_add(launch, watch->stream, watch->state);
    return CODE_SUCCESS;
}

/* Returns the sticky code that the wait ran into, or success. */
static int follow(struct watch *watch, int launch_code) {
    if (watch->captured && launch_code == CODE_SUCCESS) graph_sites_add_captured(watch->launch.stream);
    if (!watch->ticket) return CODE_SUCCESS;
    /* Under CUDA_LAUNCH_BLOCKING the driver's launch returns its own kernel's fault. */
    bool may_have_run = watch->state == PENDING_WATCHED && api_code_is_sticky(launch_code);
    if (launch_code != CODE_SUCCESS && !may_have_run) {
        pending_remove(watch->ticket);
        return CODE_SUCCESS;
    }
    pending_submit(watch->ticket, watch->state);
    if (watch->state != PENDING_WATCHED || launch_code != CODE_SUCCESS) return CODE_SUCCESS;

    int code = drain(watch, WAIT_FOR_KERNEL);
    if (watch->state != PENDING_WATCHED) pending_submit(watch->ticket, watch->state);
    return api_code_is_sticky(code) ? code : CODE_SUCCESS;
}

int strict_launch(struct call *call, int *fault) {
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    struct watch watches[LAUNCHES_PER_CALL_MAX];
    size_t count = 0;
    bool has_turn = false;
    for (struct launch launch; count < LAUNCHES_PER_CALL_MAX && launch_read(call, count, &launch); count++) {
        watches[count] = (struct watch){.launch = launch};
        int code = prepare(&watches[count], &has_turn);
        if (code != CODE_SUCCESS) *fault = code;
    }

    int launch_code = call_real(call);
    for (size_t i = 0; i < count; i++) {
        int code = follow(&watches[i], launch_code);
        if (code != CODE_SUCCESS) *fault = code;
    }
    if (has_turn) turn_give_back();
    pthread_setcancelstate(cancel_state, NULL);
    return launch_code;
}
