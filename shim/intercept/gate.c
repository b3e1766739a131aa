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
static int dispatch(struct call *call, const struct call *enclosing) {
    call_handler *handler = call->hook->handler;
    return handler && !(enclosing && enclosing->hook->handler == handler) ? handler(call) : call_real(call);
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

static int run_outermost(struct call *call, const struct options *options) {
    call->outermost = call;
    innermost = (struct position){call, call->args};
    lifetime_begin();
    counter_add(COUNTER_CALLS);
    driver_log_rewind(0);

    int code = dispatch(call, NULL);
    if (options->trace) trace_call(call, code);
    bool is_error = (code != CODE_SUCCESS || call->fault) && result_check(call, code);
    innermost = (struct position){0};
    if (is_error && options->halt != HALT_NEVER) lifetime_halt();
    return code;
}

struct gate_verdict gate_on_call(uint32_t thunk, const struct api_args *args) {
    struct call call = {.args = args, .saved_errno = errno};
    void *real = NULL;
    call.hook = thunk < API_COUNT ? exports_bind(thunk, args->caller, &real) : hooks_at(thunk - API_COUNT);

    struct gate_verdict verdict = {CODE_SYMBOL_MISSING, real};
    if (call.hook && call.hook->transparent) {
        verdict.jump = call.hook->real;
    } else if (call.hook) {
        struct call *enclosing = enclosing_call(args);
        int code = enclosing ? run_nested(&call, enclosing) : run_outermost(&call, settings());
        verdict = (struct gate_verdict){(uint32_t)code, NULL};
    }
    errno = call.saved_errno;
    return verdict;
}
