#include "checks/context_ends.h"

#include "checks/fault.h"
#include "checks/last_look.h"
#include "checks/leaks.h"
#include "checks/uninit.h"
#include "core/driver.h"
#include "memory/inspection.h"
#include "track/allocations.h"
#include "track/kernels.h"
#include "track/own_calls.h"
#include "track/streams.h"

static struct context *context_to_end(const struct call *call) {
    void *handle = call_pointer(call, 0);
    switch (call->hook->variant) {
    case ENDS_BY_HANDLE:
    case ENDS_BY_DETACH:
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

static void forget(const struct call *call, struct context *context) {
    leaks_end_with(call, context);
    inspection_end_with(context);
    allocations_end_with(call, context);
    streams_forget(context);
    contexts_forget(context);
}

int context_ends_on_end(struct call *call) {
    struct context *ending = context_to_end(call);
    bool is_counted = call->hook->variant == ENDS_BY_RELEASE || call->hook->variant == ENDS_BY_DETACH;
    if (!ending || (is_counted && --ending->retains > 0)) return call_real(call);
    if (ending->retains < 0) ending->retains = 0;

    double start = seconds_now();
    FOR_EACH_CONTEXT(context) {
        if (!ends_with(call, ending, context)) continue;
        last_look_before_end(call, context, start);
        uninit_forget(0, UINTPTR_MAX);
        set_ending(context, true);
    }
    int code = call_real(call);
    bool has_ended = (code == CODE_SUCCESS || api_code_is_sticky(code)) && !is_still_active(call);
    FOR_EACH_CONTEXT(context) {
        if (!ends_with(call, ending, context)) continue;
        if (has_ended) forget(call, context);
        set_ending(context, false);
    }
    if (has_ended) kernels_forget_handles();
    if (code == CODE_SUCCESS) fault_note_reset();
    return code;
}
