/* The path of every call. */
#include "intercept/gate.h"

#include "api/cuda_abi.h"
#include "checks/result.h"
#include "core/counters.h"
#include "core/settings.h"
#include "core/spare_stack.h"
#include "intercept/exports.h"
#include "intercept/hooks.h"
#include "report/lifetime.h"
#include "report/trace.h"
#include "track/driver_log.h"

static THREAD_LOCAL struct position {
    struct call *call;
    const struct api_args *args;
} innermost;

/* A longjmp or an exception can leave a call without coming back here. One that still runs is higher on the stack,
 * or has moved to the spare one. */
IN_LINE static bool is_nested(const struct api_args *args) {
    if (!innermost.args) return false;
    bool is_inside = spare_stack_holds(args) || (innermost.args > args && !spare_stack_holds(innermost.args));
    return is_inside && innermost.call->args == innermost.args;
}

/* Another interposer between us and the driver brings one call here twice. */
IN_LINE static int dispatch(struct call *call, const struct call *enclosing) {
    const struct hook *hook = call->hook;
    if (!hook->handler || (enclosing && enclosing->hook->handler == hook->handler)) {
        return hook_forward(hook, call->args, hook->stack_words);
    }
    call->saved_errno = errno;
    int code = hook->handler(call);
    errno = call->saved_errno;
    return code;
}

static inline uint64_t jump_to(void *real) { return (uintptr_t)real | UINT64_C(1) << GATE_JUMP_BIT; }

OUT_OF_LINE static uint64_t run_nested(const struct hook *hook, const struct api_args *args) {
    size_t log_length = driver_log_length();
    struct call *enclosing = innermost.call;
    struct call call = {.hook = hook, .args = args, .outermost = enclosing->outermost};
    innermost = (struct position){&call, args};
    int code = dispatch(&call, enclosing);
    innermost = (struct position){enclosing, enclosing->args};
    if (code != CODE_SUCCESS) result_check_nested(hook, call.outermost, code, log_length);
    return (uint32_t)code;
}

OUT_OF_LINE static uint64_t run_nested_plain(const struct hook *hook, const struct api_args *args) {
    size_t log_length = driver_log_length();
    int code = hook_forward(hook, args, 0);
    if (code != CODE_SUCCESS) result_check_nested(hook, innermost.call->outermost, code, log_length);
    return (uint32_t)code;
}

RARE static void look_closer(struct call *call, int code) {
    int saved_errno = errno;
    if (settings()->trace) trace_call(call, code);
    bool is_error = result_check(call, code) || call->found_error;
    innermost = (struct position){0};
    if (is_error && lifetime_should_halt()) lifetime_halt();
    errno = saved_errno;
}

IN_LINE static uint64_t run_as_outermost(const struct hook *hook, const struct api_args *args, bool plain) {
    struct call call = {.hook = hook, .args = args, .outermost = &call};
    innermost = (struct position){&call, args};
    lifetime_begin();
    counter_add(COUNTER_CALLS);
    driver_log_rewind(0);

    int code = plain ? hook_forward(hook, args, 0) : dispatch(&call, NULL);
    if (code != CODE_SUCCESS || call.fault || call.found_error || retries_are_awaited ||
        (!plain && settings()->trace)) {
        look_closer(&call, code);
    }
    innermost.args = NULL;
    return (uint32_t)code;
}

OUT_OF_LINE static uint64_t run_outermost(const struct hook *hook, const struct api_args *args) {
    return run_as_outermost(hook, args, false);
}

OUT_OF_LINE static uint64_t run_outermost_plain(const struct hook *hook, const struct api_args *args) {
    return run_as_outermost(hook, args, true);
}

/* Each way is a function of its own, reached by a jump, so that the plain ones save next to no registers. */
IN_LINE static uint64_t run(const struct hook *hook, const struct api_args *args) {
    if (hook->is_plain) return is_nested(args) ? run_nested_plain(hook, args) : run_outermost_plain(hook, args);
    if (hook->transparent) return jump_to(hook->real);
    return is_nested(args) ? run_nested(hook, args) : run_outermost(hook, args);
}

OUT_OF_LINE static uint64_t bind_and_run(uint32_t thunk, const struct api_args *args) {
    void *real = NULL;
    const struct hook *hook = exports_bind(thunk, args->caller, &real);
    return hook ? run(hook, args) : real ? jump_to(real) : CODE_SYMBOL_MISSING;
}

IN_LINE static uint64_t find_and_run(uintptr_t thunk, const struct api_args *args) {
    const struct hook *hook = thunk >= API_COUNT + GATE_POOL_SIZE ? (const struct hook *)thunk
                              : thunk >= API_COUNT                ? hooks_at(thunk - API_COUNT)
                                                                  : exports_bound(thunk);
    return hook ? run(hook, args) : bind_and_run(thunk, args);
}

struct moved_call {
    uintptr_t thunk;
    const struct api_args *args;
    uint64_t result;
};

static void run_moved(void *data) {
    struct moved_call *moved = data;
    moved->result = find_and_run(moved->thunk, moved->args);
}

/* A call underneath another stays where that one is. */
RARE static uint64_t run_with_room(uintptr_t thunk, const struct api_args *args) {
    struct moved_call moved = {thunk, args, 0};
    void *stack = is_nested(args) ? NULL : spare_stack_for(args);
    if (stack) {
        call_on_stack(run_moved, &moved, stack);
    } else {
        run_moved(&moved);
    }
    return moved.result;
}

uint64_t gate_on_call(uintptr_t thunk, const struct api_args *args) {
    return spare_stack_may_be_needed(args) ? run_with_room(thunk, args) : find_and_run(thunk, args);
}
