/* The path of every call. */
#include "intercept/gate.h"

#include "api/cuda_abi.h"
#include "checks/result.h"
#include "core/counters.h"
#include "core/settings.h"
#include "intercept/exports.h"
#include "intercept/hooks.h"
#include "report/lifetime.h"
#include "report/trace.h"
#include "track/driver_log.h"

static THREAD_LOCAL struct position {
    struct call *call;
    const struct api_args *args;
} innermost;

/* A longjmp or an exception can leave a call without coming back here. One that still runs is higher on the stack. */
static struct call *enclosing_call(const struct api_args *args) {
    return innermost.args > args && innermost.call->args == innermost.args ? innermost.call : NULL;
}

/* Another interposer between us and the driver brings one call here twice. */
static inline int dispatch(struct call *call, const struct call *enclosing) {
    const struct hook *hook = call->hook;
    if (!hook->handler || (enclosing && enclosing->hook->handler == hook->handler)) {
        return call_with_args(hook->real, call->args, hook->function->stack_words);
    }
    call->saved_errno = errno;
    int code = hook->handler(call);
    errno = call->saved_errno;
    return code;
}

static int run_nested(struct call *call, struct call *enclosing) {
    size_t log_length = driver_log_length();
    call->outermost = enclosing->outermost;
    innermost = (struct position){call, call->args};
    int code = dispatch(call, enclosing);
    innermost = (struct position){enclosing, enclosing->args};
    if (code != CODE_SUCCESS) result_check_nested(call, code, log_length);
    return code;
}

__attribute__((noinline)) static void look_closer(struct call *call, int code) {
    int saved_errno = errno;
    if (settings()->trace) trace_call(call, code);
    bool is_error = ((code != CODE_SUCCESS || call->fault) && result_check(call, code)) || call->found_error;
    innermost = (struct position){0};
    if (is_error && settings()->halt != HALT_NEVER) lifetime_halt();
    errno = saved_errno;
}

static int run_outermost(struct call *call) {
    call->outermost = call;
    innermost = (struct position){call, call->args};
    lifetime_begin();
    counter_add(COUNTER_CALLS);
    driver_log_rewind(0);

    int code = dispatch(call, NULL);
    if (code != CODE_SUCCESS || call->fault || call->found_error || settings()->trace) look_closer(call, code);
    innermost = (struct position){0};
    return code;
}

/* A successful call without a handler does not touch errno, so it need not save it. */
struct gate_verdict gate_on_call(uint32_t thunk, const struct api_args *args) {
    const struct hook *hook = thunk < API_COUNT ? exports_bound(thunk) : hooks_at(thunk - API_COUNT);
    if (!hook) {
        void *real = NULL;
        hook = exports_bind(thunk, args->caller, &real);
        if (!hook) return (struct gate_verdict){CODE_SYMBOL_MISSING, real};
    }
    if (hook->transparent) return (struct gate_verdict){.jump = hook->real};

    struct call call = {.hook = hook, .args = args};
    struct call *enclosing = enclosing_call(args);
    return (struct gate_verdict){(uint32_t)(enclosing ? run_nested(&call, enclosing) : run_outermost(&call)), NULL};
}
