/* The path of every call. */
#include "arch/gate.h"

#include "api/cuda_abi.h"
#include "dispatch/result.h"
#include "intercept/exports.h"
#include "intercept/hooks.h"
#include "process/counters.h"
#include "process/settings.h"
#include "process/spare_stack.h"
#include "report/lifetime.h"
#include "report/trace.h"
#include "state/driver_log.h"

/* A longjmp or an exception can leave a call without coming back here. One that still runs is higher on the stack,
 * or has moved to the spare one. */
ALWAYS_INLINE static bool is_nested(const struct api_args *args) {
    const struct position *last = &this_thread.innermost;
    if (!last->args) return false;
    bool is_inside = last->args > args;
    if (UNLIKELY(this_thread.spare_stack))
        is_inside = spare_stack_holds(args) || (is_inside && !spare_stack_holds(last->args));
    return LIKELY(is_inside && last->call->args == last->args);
}

static bool has_same_route(const struct hook *a, const struct hook *b) {
    return a->handler == b->handler && a->tracker == b->tracker && (a->tracker || a->chain == b->chain);
}

/* Another interposer between us and the driver brings one call here twice. */
ALWAYS_INLINE static int dispatch(struct call *call, const struct call *enclosing) {
    const struct hook *hook = call->hook;
    if (!hook->handler || (enclosing && has_same_route(enclosing->hook, hook))) {
        return hook_forward(hook, call->args, hook->stack_words);
    }
    call->saved_errno = errno;
    int code = hook->handler(call);
    errno = call->saved_errno;
    return code;
}

static inline uint64_t jump_to(void *real) { return (uintptr_t)real | UINT64_C(1) << GATE_JUMP_BIT; }

HOT NOINLINE static uint64_t run_nested(const struct hook *hook, const struct api_args *args) {
    size_t log_length = driver_log_length();
    struct call *enclosing = this_thread.innermost.call;
    struct call call = {.hook = hook, .args = args, .outermost = enclosing->outermost};
    this_thread.innermost = (struct position){&call, args};
    int code = dispatch(&call, enclosing);
    this_thread.innermost = (struct position){enclosing, enclosing->args};
    if (code != CODE_SUCCESS) result_check_nested(hook, call.outermost, code, log_length);
    return (uint32_t)code;
}

ALWAYS_INLINE static uint64_t run_nested_plain(const struct hook *hook, const struct api_args *args) {
    size_t log_length = driver_log_length();
    int code = hook_forward(hook, args, 0);
    if (code != CODE_SUCCESS) result_check_nested(hook, this_thread.innermost.call->outermost, code, log_length);
    return (uint32_t)code;
}

COLD static void check_result(struct call *call, int code) {
    int saved_errno = errno;
    if (settings()->trace) trace_call(call, code);
    bool is_error = result_check(call, code) || call->found_error;
    this_thread.innermost = (struct position){0};
    if (is_error && lifetime_should_halt()) lifetime_halt();
    errno = saved_errno;
}

/* A thread has no counts of its own at its first call, nor at the first after a fork. */
ALWAYS_INLINE static void count_call(void) {
    if (!this_thread.counts) lifetime_begin();
    counter_add(COUNTER_CALLS);
}

ALWAYS_INLINE static uint64_t run_as_outermost(const struct hook *hook, const struct api_args *args, bool plain) {
    struct call call = {.hook = hook, .args = args, .outermost = &call};
    this_thread.innermost = (struct position){&call, args};
    count_call();
    driver_log_rewind(0);

    int code = plain ? hook_forward(hook, args, 0) : dispatch(&call, NULL);
    if (code != CODE_SUCCESS || call.fault || call.found_error || this_thread.followers ||
        (!plain && settings()->trace)) {
        check_result(&call, code);
    }
    this_thread.innermost.args = NULL;
    return (uint32_t)code;
}

HOT NOINLINE static uint64_t run_outermost(const struct hook *hook, const struct api_args *args) {
    return run_as_outermost(hook, args, false);
}

/* Most calls are plain, and run straight through: each jump that the CPU has forgotten stalls it. */
ALWAYS_INLINE static uint64_t run(const struct hook *hook, const struct api_args *args) {
    if (LIKELY(hook->is_plain))
        return is_nested(args) ? run_nested_plain(hook, args) : run_as_outermost(hook, args, true);
    if (hook->transparent) return jump_to(hook->real);
    return is_nested(args) ? run_nested(hook, args) : run_outermost(hook, args);
}

NOINLINE static uint64_t bind_and_run(uint32_t thunk, const struct api_args *args) {
    void *real = NULL;
    const struct hook *hook = exports_bind(thunk, args->caller, &real);
    return hook ? run(hook, args) : real ? jump_to(real) : CODE_SYMBOL_MISSING;
}

ALWAYS_INLINE static uint64_t find_and_run(uintptr_t thunk, const struct api_args *args) {
    const struct hook *hook = LIKELY(thunk - API_COUNT < GATE_POOL_SIZE) ? hooks_at(thunk - API_COUNT)
                              : thunk < API_COUNT                        ? exports_bound(thunk)
                                                                         : (const struct hook *)thunk;
    return LIKELY(hook) ? run(hook, args) : bind_and_run(thunk, args);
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
COLD static uint64_t run_with_room(uintptr_t thunk, const struct api_args *args) {
    struct moved_call moved = {thunk, args, 0};
    void *stack = is_nested(args) ? NULL : spare_stack_for(args);
    if (stack) {
        call_on_stack(run_moved, &moved, stack);
    } else {
        run_moved(&moved);
    }
    return moved.result;
}

HOT uint64_t gate_on_call(uintptr_t thunk, const struct api_args *args) {
    return spare_stack_may_be_needed(args) ? run_with_room(thunk, args) : find_and_run(thunk, args);
}
