/* Sync mode: a launch waits for its kernel, so that a fault has one suspect. */
#include <pthread.h>

#include "checks/check.h"
#include "checks/sync/launch_lock.h"
#include "checks/sync/plan.h"
#include "checks/sync/sync_timeout.h"
#include "process/coverage.h"
#include "process/driver.h"
#include "process/settings.h"
#include "state/captures.h"
#include "state/legacy.h"
#include "state/own_calls.h"
#include "state/poll.h"

static const char BEHIND[] = "their stream was held by work that is not waited for";

/* The position after a stream's last work that must not be waited for. */
static struct extension held_until = {.of = RECORD_STREAM, .size = sizeof(uint64_t)};

struct sync_call {
    const struct call *call;
    int fault; /* the sticky code that a wait ran into */
    bool has_launch_lock;
};

static _Atomic uint64_t *hold_of(const struct stream *stream) { return extension_of(stream, &held_until); }

/* The driver prints a failed assert's text, and what the kernel printed, when the program waits. */
static void note_fault(struct sync_call *sync, const struct launch *launch, int code) {
    if (!api_code_is_sticky(code)) return;
    sync->fault = code;
    struct own_calls calls;
    own_calls_enter(&calls, NULL);
    if (api_code_is_sticky(captures_check(launch->stream_handle))) DRIVER(cuStreamSynchronize, launch->stream_handle);
    own_calls_leave(&calls);
}

static void announce(const struct sync_call *sync) {
    if (!sync->fault) notices_send(NOTICE_SYNCHRONIZED, &(struct notice){.call = sync->call});
}

/* Waits for all that is on the launch's stream. Where that fails, the launch is no longer waited for. */
static int drain(const struct launch *launch, enum wait_kind kind, enum launch_plan *plan) {
    struct stream *stream = launch->stream;
    double limit = *hold_of(stream) > stream->history.finished ? 0 : sync_timeout_limit(launch, kind);
    int code = (kind == WAIT_FOR_KERNEL ? poll_until_launch_ends : poll_until_idle)(stream, limit);
    if (code == CODE_NOT_READY) {
        *plan = PLAN_KEEP_CLEAR;
        if (limit == 0) coverage_add_gap(BEHIND, "sync mode for some launches");
        if (limit > 0) sync_timeout_give_up(launch, kind);
    } else if (code != CODE_SUCCESS) {
        *plan = PLAN_LET_RUN;
    }
    return code;
}

static enum launch_plan prepare(struct sync_call *sync, const struct launch *launch) {
    struct stream *stream = launch->stream;
    enum launch_plan plan = plan_for(launch);
    if (plan != PLAN_WAIT) return plan;
    if (!sync->has_launch_lock) sync->has_launch_lock = launch_lock_acquire();
    bool is_clear = history_is_idle(&stream->history) && !legacy_would_join(stream);
    int code = is_clear ? CODE_SUCCESS : drain(launch, WAIT_FOR_STREAM, &plan);
    note_fault(sync, launch, code == CODE_SUCCESS ? poll_other_streams(stream) : code);
    announce(sync);
    return plan;
}

static void finish(struct sync_call *sync, const struct launch *launch, enum launch_plan plan) {
    if (plan == PLAN_WAIT) note_fault(sync, launch, drain(launch, WAIT_FOR_KERNEL, &plan));
    if (plan == PLAN_KEEP_CLEAR) *hold_of(launch->stream) = launch->stream->history.submitted;
}

static int on_launch(struct op *op) {
    struct sync_call sync = {.call = op->call};
    enum launch_plan plans[LAUNCHES_PER_CALL_MAX];
    size_t count = op->launches.count;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    for (size_t i = 0; i < count; i++) plans[i] = prepare(&sync, &op->launches.items[i]);
    int code = op_next(op);
    for (size_t i = 0; code == CODE_SUCCESS && i < count; i++) finish(&sync, &op->launches.items[i], plans[i]);
    announce(&sync);
    if (sync.has_launch_lock) launch_lock_release();
    pthread_setcancelstate(cancel_state, NULL);
    return code == CODE_SUCCESS ? sync.fault : code;
}

static int on_instantiate(struct op *op) {
    int code = op_next(op);
    if (code == CODE_SUCCESS) plan_note_graph(op->executable);
    return code;
}

static bool start(void) {
    if (!options_sync_mode(settings())) return false;
    extension_reserve(&held_until);
    plan_start();
    return needs.graph_marks = true;
}

const struct check sync_check = {.start = start, .on = {[OP_LAUNCH] = on_launch, [OP_INSTANTIATE] = on_instantiate}};
