#include "checks/api/stale_error.h"

#include "checks/api/notes.h"
#include "diagnose/explanation.h"
#include "diagnose/failure.h"
#include "process/counters.h"
#include "process/lock.h"
#include "process/module.h"
#include "process/thread_memory.h"
#include "report/findings.h"
#include "stack/tail_calls.h"
#include "util/hash.h"
#include "util/scratch.h"

static THREAD_LOCAL struct last_error {
    const struct api_function *function; /* null if there is none to tell of */
    const void *runtime;                 /* tells its copies apart */
    int code;
    uintptr_t caller;
    uint64_t generation;
    struct site site;
    uint64_t grace_ends; /* until this thread has made more calls than this, reading it is no more than clearing it */
} last;

static THREAD_LOCAL void *own; /* the stack of `last`: kept for good, failures would crowd out the launches' stacks */

struct stale {
    struct failure failure;
    struct module setter, reader;
    uint64_t site;
};

/* Where CUDA cannot start, the last error cannot be cleared, and every module would get it by itself. */
static bool is_lasting(int code) {
    return code == CODE_NOT_INITIALIZED || code == CODE_SHUTTING_DOWN || code == CODE_STUB_DRIVER ||
           code == CODE_NO_DRIVER || code == CODE_DEVICE_UNAVAILABLE || code == CODE_NO_DEVICE ||
           code == CODE_DRIVER_MISMATCH || code == CODE_NO_FORWARD_COMPATIBILITY;
}

static void forget_last(void *unused) {
    (void)unused;
    last.function = NULL;
}

void stale_error_note(const struct call *call, int code, bool is_error) {
    last.function = NULL;
    if (is_lasting(code)) return;
    struct raw_stack *stack = thread_memory(&own, sizeof *stack, forget_last);
    if (!stack) return;
    stack_capture(stack);
    last = (struct last_error){.function = call->hook->function,
                               .runtime = call->hook->runtime.error_text,
                               .code = code,
                               .caller = call->args->caller,
                               .generation = module_generation(),
                               .site = {stack, python_capture()}};
    if (!is_error) last.grace_ends = counter_of_thread(COUNTER_CALLS) + 1;
}

static void add_finding(void *data) {
    const struct stale *stale = data;
    const char *reader = module_title(&stale->reader);
    const char *call = api_call(last.function);
    struct finding finding = failure_finding(&stale->failure, KIND_STALE_ERROR);
    finding.severity = SEVERITY_WARNING;
    finding.stack = site_stack((struct site){&stale->failure.stack, stale->failure.python}, NULL);
    finding.message = scratch_printf("%s gave %s an old error of %s: %s", finding.call, reader,
                                     module_title(&stale->setter), failure_error_text(&finding));
    struct explanation explanation = {0};
    explain_as(&explanation, CAUSE_NONE,
               "the error is from %s at %s, and nothing cleared it, so %s may take it for its own", call,
               phrase_of_site(last.site, NULL).chars, reader);
    explain_hint(&explanation,
                 "fix that call; if it may fail, call cudaGetLastError() right after it to clear the error");
    explain_place(&explanation, "error-set", last.site, phrase("set by %s", call).chars, 0);
    explanation_attach(&explanation, &finding);
    findings_add(&finding, stale->site);
}

/* Each copy of the runtime has a last error of its own. */
static bool was_set_by_last(const struct call *call, int code) {
    return last.function && last.code == code && last.runtime == call->hook->runtime.error_text &&
           last.generation == module_generation();
}

void stale_error_check(const struct call *call, int code) {
    struct stale stale = {.failure = {.call = call, .code = code}};
    if (last.grace_ends && counter_of_thread(COUNTER_CALLS) <= last.grace_ends) return;
    if (!was_set_by_last(call, code) || !tail_calls_module(last.caller, &stale.setter) ||
        !tail_calls_module(call->args->caller, &stale.reader) || stale.setter.start == stale.reader.start ||
        notes_clears_for(stale.reader.name, stale.setter.name)) {
        return;
    }
    failure_capture(&stale.failure);
    stale.site = hash_number(hash_number(stale.failure.stack.hash, (uintptr_t)stale.failure.python), (uint64_t)code);
    stale.site = hash_text(stale.site, "stale-error");
    if (findings_repeat(stale.site)) return;
    failure_ask_cuda(&stale.failure);
    lock_run(add_finding, &stale);
}
