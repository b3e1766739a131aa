#include "checks/api/api_error.h"

#include "checks/api/notes.h"
#include "checks/api/retries.h"
#include "diagnose/explainers.h"
#include "diagnose/failure.h"
#include "process/lock.h"
#include "process/own_stack.h"
#include "report/findings.h"
#include "stack/symbolize.h"
#include "stack/trim.h"
#include "state/kernels.h"
#include "state/refusals.h"
#include "util/hash.h"
#include "util/scratch.h"

/* Each module on a stack has its symbols read, which is too dear for the deep stacks of a framework's notes. */
enum { NOTE_DEPTH = 6 };

struct api_error {
    struct failure failure;
    uint64_t site;
    const char *note;
    uintptr_t launched; /* what a launch through the runtime names as its kernel */
    void *refused;      /* the driver's handle for it */
    const char *kernel;
    const struct explanation *explanation; /* or null */
    struct attempt *attempt;               /* once it is added, if a retry can make it good */
};

static bool is_runtime_launch(const struct call *call) {
    return starts_with(call_name(call), "cudaLaunch") && strstr(call_name(call), "Kernel");
}

/* `<<<>>>` passes the driver's handle. A written-out launch passes a host function, which the driver must not see. */
static const char *kernel_from_driver(const struct api_error *error) {
    const struct call *call = error->failure.call;
    bool passes_handle = starts_with(api_symbol(call->hook->function), "__");
    void *handle = error->refused ? error->refused : passes_handle ? (void *)error->launched : NULL;
    return handle ? kernel_signature(kernels_get(handle)) : NULL;
}

static void add_finding(void *data) {
    struct api_error *error = data;
    struct finding finding = failure_finding(&error->failure, KIND_API_ERROR);
    struct stack stack = stack_symbolize(&error->failure.stack, error->note ? NOTE_DEPTH : RAW_STACK_DEPTH);

    finding.kernel = error->kernel;
    if (!finding.kernel && error->launched) finding.kernel = stack_function_at(error->launched);
    if (!finding.kernel) finding.kernel = stack_stub_kernel(stack);
    finding.stack = stack_with_python(stack_trim(stack, finding.kernel), error->failure.python);
    finding.message = scratch_printf("%s failed: %s", finding.call, failure_error_text(&finding));

    const char *note = error->note ? error->note : notes_for_function(finding.call, finding.error.code, stack);
    if (error->explanation && note == error->note) explanation_attach(error->explanation, &finding);
    if (note) {
        finding.severity = SEVERITY_NOTE;
        finding.hint = scratch_printf("not counted as an error: %s", note);
    }
    if (!note && retries_may_follow(error->failure.call, finding.error.code)) {
        error->attempt = attempts_add(&finding, error->site);
    } else {
        findings_add(&finding, error->site);
    }
}

static void explain_and_add(void *data) {
    struct api_error *error = data;
    struct explanation explanation = {0};
    explain_call(&error->failure, &explanation);
    error->explanation = &explanation;
    lock_run(add_finding, error);
    error->explanation = NULL;
}

void api_error_report(const struct call *call, int code) {
    struct api_error error = {.failure = {.call = call, .code = code}, .note = notes_for_call(call_name(call), code)};
    if (!error.note) error.note = notes_for_question(call, code);
    if (error.note && !findings_want_notes()) return;

    failure_capture(&error.failure);
    if (is_runtime_launch(call)) error.launched = args_named(call->hook->function, call->args, "func");
    if (call->refusal && call->refusal->what == REFUSED_LAUNCH && code != CODE_INVALID_HANDLE) {
        error.refused = call->refusal->kernel;
    }
    error.site = hash_number(hash_number(error.failure.stack.hash, (uintptr_t)call->hook), (uint64_t)code);
    error.site = hash_number(hash_number(error.site, error.launched), (uintptr_t)error.refused);
    error.site = hash_number(error.site, (uintptr_t)error.failure.python);
    if (retries_may_follow(call, code) && retries_repeat(call, error.site)) return;
    if (findings_repeat(error.site)) return;

    if (!error.note) error.note = notes_for_module(call_name(call), code, &error.failure.stack);
    if (error.note && !findings_want_notes()) return;
    error.kernel = kernel_from_driver(&error);
    failure_ask_cuda(&error.failure);
    bool is_worth_explaining = !error.note || code == CODE_GRAPH_UPDATE_REFUSED;
    if (!is_worth_explaining || !own_stack_run(explain_and_add, &error)) lock_run(add_finding, &error);
    if (error.attempt) retries_await(call, error.site, error.attempt);
}
