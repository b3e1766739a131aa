#include "checks/last_look.h"

#include <stdlib.h>

#include "checks/fault.h"
#include "core/coverage.h"
#include "core/driver.h"
#include "core/settings.h"
#include "report/lifetime.h"
#include "track/looks.h"
#include "track/own_calls.h"

static atomic_bool armed;
static _Atomic uint64_t waited_up_to; /* by history_clock: the exit does not wait twice for the same work */

static double time_limit(void) {
    return settings()->sync_limit > 0 ? settings()->sync_limit : option_defaults.sync_limit;
}

/* A stream that got work since the wait began is some other thread's business. */
static bool is_awaited(struct stream *stream, uint64_t began) {
    struct history *history = &stream->history;
    history_read_mark(history);
    return !history_is_idle(history) && history->last_order <= began && history->last_order > waited_up_to;
}

/* A query of the legacy stream covers the blocking ones. */
static bool can_see_end(const struct stream *stream) {
    return streams_can_name(stream) || stream->kind == STREAM_IS_BLOCKING ||
           stream->history.marked_at == history_end(&stream->history);
}

/* Returns a sticky code, CODE_NOT_READY if there is more to wait for, or else success. */
static int look_once(struct context *context, uint64_t began) {
    int verdict = CODE_SUCCESS;
    FOR_EACH_STREAM(stream) {
        if (stream->context != context || !is_awaited(stream, began)) continue;
        int code = streams_can_name(stream) ? looks_at(stream) : looks_at_context(context);
        if (api_code_is_sticky(code)) return code;
        if (code != CODE_NOT_READY && code != CODE_SUCCESS) continue;
        if (!can_see_end(stream)) {
            coverage_add_gap("its end cannot be seen", "the last work of a stream that was destroyed");
        } else if (!history_is_idle(&stream->history)) {
            verdict = CODE_NOT_READY;
        }
    }
    return verdict;
}

/* Returns whether it reported a fault. */
static bool wait_for(struct context *context, double start, const struct call *call, const char *occasion) {
    uint64_t began = history_clock();
    int code = CODE_SUCCESS;
    while (!fault_is_standing() && (code = look_once(context, began)) == CODE_NOT_READY) {
        if (seconds_now() - start >= time_limit()) {
            coverage_add_gap("it had not ended after SYNC_LIMIT", "work that the program never waited for");
            break;
        }
        looks_pause(start, seconds_now());
    }
    return api_code_is_sticky(code) && fault_report(call, occasion, code);
}

/* A signal handler may have interrupted CUDA, or us. */
static bool look_at_exit(void) {
    if (!atomic_exchange(&armed, false) || !lifetime_is_running() || stack_is_in_signal_handler()) return false;
    int saved_errno = errno;
    bool found = false;
    double start = seconds_now();
    uint64_t began = history_clock();
    FOR_EACH_CONTEXT(context) found |= wait_for(context, start, NULL, "at exit: the program never waited for it");
    waited_up_to = began;
    errno = saved_errno;
    return found && settings()->halt != HALT_NEVER;
}

static void at_exit(void) {
    if (look_at_exit()) lifetime_halt();
}

void last_look_before_quick_exit(void) {
    if (lifetime_is_running() && look_at_exit()) lifetime_halt_at_once();
}

/* By the first launch the runtime has registered its own handler, so ours runs before that. */
void last_look_arm(void) {
    if (!armed && !atomic_exchange(&armed, true)) atexit(at_exit);
}

static struct context *context_to_end(const struct call *call) {
    void *handle = call_pointer(call, 0);
    switch (call->hook->variant) {
    case ENDS_BY_HANDLE:
        return contexts_find(handle);
    case ENDS_GREEN:
        return handle && DRIVER(cuCtxFromGreenCtx, &handle, handle) == CODE_SUCCESS ? contexts_find(handle) : NULL;
    default:
        return contexts_primary((int)call_word(call, 0));
    }
}

static bool ends_with(const struct call *call, const struct context *ending, const struct context *context) {
    return context == ending ||
           (call->hook->variant == ENDS_BY_RESET && context->kind == CONTEXT_GREEN && context->gpu == ending->gpu);
}

static bool is_still_active(const struct call *call) {
    unsigned flags;
    int active = 0;
    if (call->hook->variant == ENDS_BY_RELEASE)
        DRIVER(cuDevicePrimaryCtxGetState, (int)call_word(call, 0), &flags, &active);
    return active;
}

static void set_ending(struct context *context, bool is_ending) {
    own_calls_hold_off();
    context->is_ending = is_ending;
    own_calls_allow();
}

int last_look_on_context_end(struct call *call) {
    struct context *ending = context_to_end(call);
    if (!ending || (call->hook->variant == ENDS_BY_RELEASE && --ending->retains > 0)) return call_real(call);
    if (ending->retains < 0) ending->retains = 0;

    double start = seconds_now();
    FOR_EACH_CONTEXT(context) {
        if (!ends_with(call, ending, context)) continue;
        if (lifetime_is_running()) call->outermost->found_error |= wait_for(context, start, call->outermost, NULL);
        set_ending(context, true);
    }
    int code = call_real(call);
    bool has_ended = (code == CODE_SUCCESS || api_code_is_sticky(code)) && !is_still_active(call);
    FOR_EACH_CONTEXT(context) {
        if (!ends_with(call, ending, context)) continue;
        if (has_ended) streams_forget(context);
        if (has_ended) contexts_forget(context);
        set_ending(context, false);
    }
    if (has_ended) kernels_forget_handles();
    if (code == CODE_SUCCESS) fault_note_reset();
    return code;
}
