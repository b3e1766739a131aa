/* A thread that cannot use CUDA as it is, and a context's flags and limits. */
#include <inttypes.h>

#include "diagnose/explainers.h"
#include "process/counters.h"
#include "process/module.h"
#include "stack/capture.h"
#include "state/first_use.h"
#include "state/handles.h"

enum { STACK_BYTES_MAX = 512 << 10, L2_FETCH_MAX = 128, SCHEDULE_BITS = 7 };

bool explain_no_init(const struct failed_call *failed, struct explanation *explanation) {
    if (failed->is_runtime || first_use()->process || failed_is(failed, "cuInit")) return false;
    explain_as(explanation, CAUSE_NO_CONTEXT, "no call of cuInit has succeeded in this process");
    return explain_hint(explanation, "call cuInit(0) before any other function of the driver, and check its result");
}

bool explain_no_context(const struct failed_call *failed, struct explanation *explanation) {
    if (failed->is_runtime || contexts_current() || failed_pointer(failed, "@(ctx|hCtx|*Context)")) return false;
    explain_as(explanation, CAUSE_NO_CONTEXT, "this thread has no current context");
    return explain_hint(explanation,
                        "each thread needs its own call of cuCtxSetCurrent, with a context from "
                        "cuDevicePrimaryCtxRetain; or call cudaSetDevice");
}

bool explain_ended_context(UNUSED const struct failed_call *failed, struct explanation *explanation) {
    void *current = contexts_current();
    const struct context *context = contexts_find(current);
    struct handle_record record;
    if ((context && context->gpu) || !handles_find(HANDLE_CONTEXT, (uintptr_t)current, &record)) return false;
    explain_as(explanation, CAUSE_DESTROYED_HANDLE, "this thread's current context was destroyed %s",
               phrase_of_release(&record.destroyed).chars);
    explain_place(explanation, "destroyed", record.destroyed.site, "the context was destroyed", 0);
    return explain_hint(explanation, "destroy a context only once no thread uses it, or make another one current");
}

bool explain_primary_context(const struct failed_call *failed, struct explanation *explanation) {
    const struct context *context = contexts_find((void *)failed_word(failed, "ctx"));
    if (!context || context->kind != CONTEXT_PRIMARY) return false;
    explain_as(explanation, CAUSE_BAD_HANDLE, "ctx is the primary context of GPU %d, which is shared and not destroyed",
               context->gpu->index);
    return explain_hint(explanation, "call cuDevicePrimaryCtxRelease once for each cuDevicePrimaryCtxRetain");
}

/* The driver's own threads run host functions, so the first frames of their stacks are its own. */
bool explain_in_callback(const struct failed_call *failed, struct explanation *explanation) {
    struct module module;
    for (size_t i = 0; i < failed->stack->depth; i++) {
        if (!module_at(failed->stack->addresses[i], &module) || !module_is_driver(module.name)) continue;
        explain_as(explanation, CAUSE_WRONG_STATE,
                   "this call is made from a host function or a callback of CUDA's, which must not call CUDA");
        return explain_hint(explanation, "have the function signal another thread, and make the call there");
    }
    return false;
}

bool explain_schedule(const struct failed_call *failed, struct explanation *explanation) {
    uint64_t schedule = failed_word(failed, "flags") & SCHEDULE_BITS;
    if (!(schedule & (schedule - 1))) return false;
    explain_as(explanation, CAUSE_BAD_FLAGS, "flags has more than one way to wait for the GPU");
    return explain_hint(explanation, "pass only one of %s",
                        failed_spelling(failed, "cudaDeviceScheduleSpin, Yield and BlockingSync",
                                        "CU_CTX_SCHED_SPIN, YIELD and BLOCKING_SYNC"));
}

static bool explain_late_limit(uint64_t limit, struct explanation *explanation) {
    if (counter_total(COUNTER_LAUNCHES) == 0) return false;
    explanation->likelihood = "likely";
    explain_as(
        explanation, CAUSE_WRONG_STATE,
        "this limit is fixed once a kernel that calls %s has been launched, and this process has launched kernels",
        limit == LIMIT_HEAP ? "malloc or free" : "printf");
    return explain_hint(explanation, "set it before the first launch");
}

bool explain_limit(const struct failed_call *failed, struct explanation *explanation) {
    uint64_t limit = failed_word(failed, "limit");
    uint64_t value = failed_word(failed, "value");
    if (limit == LIMIT_SYNC_DEPTH && failed->code != CODE_INVALID_VALUE) {
        int major = contexts_gpu_attribute(failed->gpu, DEVICE_MAJOR);
        if (major < 9) return false;
        explain_as(explanation, CAUSE_BAD_VALUE,
                   "this limit exists only below compute capability 9, and this GPU has %d", major);
        return explain_hint(explanation, "leave it out; a kernel can no longer wait for the kernels that it launches");
    }
    if (failed->code != CODE_INVALID_VALUE) return false;
    if (limit == LIMIT_HEAP || limit == LIMIT_PRINTF) return explain_late_limit(limit, explanation);
    uint64_t most = limit == LIMIT_STACK        ? STACK_BYTES_MAX
                    : limit == LIMIT_L2_FETCH   ? L2_FETCH_MAX
                    : limit == LIMIT_PERSISTING ? (uint64_t)contexts_gpu_attribute(failed->gpu, DEVICE_PERSISTING_MAX)
                                                : 0;
    if (!most || value <= most) return false;
    explain_as(explanation, CAUSE_BAD_VALUE, "value is %s, but this limit cannot be above %" PRIu64,
               phrase_of_size(value).chars, most);
    return explain_hint(
        explanation, "ask for less%s",
        limit == LIMIT_STACK ? "; the size is for each thread, and the GPU keeps that much for all" : "");
}
