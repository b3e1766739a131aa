#include "state/context_ends.h"

#include "process/driver.h"
#include "state/allocation_calls.h"
#include "state/handles.h"
#include "state/kernels.h"
#include "state/modules.h"
#include "state/notices.h"
#include "state/own_calls.h"
#include "state/sticky.h"
#include "state/streams.h"

/* What a call can end. A context takes the green ones that it owns with it. */
struct ending {
    struct context *green; /* the one that the call destroys, or null */
    struct context *owner; /* or null if it has other references */
    bool is_counted;       /* only the driver knows for sure whether that reference was the last */
};

static struct context *named_by(const struct call *call) {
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

/* A release that the driver refuses can still count, so ours errs on the low side. */
static struct ending drop_reference(const struct call *call, struct context *named) {
    struct ending ending = {.green = named->kind == CONTEXT_GREEN ? named : NULL, .owner = contexts_owner(named)};
    ending.is_counted = ending.green || call->hook->variant == ENDS_BY_RELEASE || call->hook->variant == ENDS_BY_DETACH;
    if (ending.owner && ending.is_counted && --ending.owner->retains > 0) ending.owner = NULL;
    if (ending.owner && ending.owner->retains < 0) ending.owner->retains = 0;
    return ending;
}

static bool is_green_part(const struct ending *ending, struct context *context) {
    return context == ending->green ||
           (context->kind == CONTEXT_GREEN && ending->owner && contexts_owner(context) == ending->owner);
}

static bool is_still_active(const struct ending *ending) {
    unsigned flags;
    int active = 0;
    if (ending->is_counted && ending->owner && ending->owner->kind == CONTEXT_PRIMARY)
        DRIVER(cuDevicePrimaryCtxGetState, ending->owner->gpu->index, &flags, &active);
    return active;
}

static void set_ending(struct context *context, bool is_ending) {
    own_calls_hold_off();
    context->is_ending = is_ending;
    own_calls_allow();
}

static void prepare(const struct call *call, struct context *context, double start) {
    notices_send(NOTICE_CONTEXT_ENDING, &(struct notice){.call = call, .context = context, .start = start});
    set_ending(context, true);
}

static void conclude(const struct call *call, struct context *context, bool has_ended) {
    if (has_ended) {
        notices_send(NOTICE_CONTEXT_ENDED, &(struct notice){.call = call, .context = context});
        allocation_calls_end_with(call, context);
        modules_end_with(call, context);
        handles_end_with(context, allocation_calls_release(call));
        streams_forget(context);
        contexts_forget(context);
    }
    set_ending(context, false);
}

static int end(struct call *call, const struct ending *ending) {
    double start = seconds_now();
    FOR_EACH_CONTEXT(context) {
        if (is_green_part(ending, context)) prepare(call, context, start);
    }
    if (ending->owner) prepare(call, ending->owner, start);
    int code = call_real(call);
    bool has_released = code == CODE_SUCCESS || api_code_is_sticky(code);
    bool owner_has_ended = has_released && ending->owner && !is_still_active(ending);
    FOR_EACH_CONTEXT(context) {
        if (is_green_part(ending, context))
            conclude(call, context, context == ending->green ? has_released : owner_has_ended);
    }
    if (ending->owner) conclude(call, ending->owner, owner_has_ended);
    if (owner_has_ended || (has_released && ending->green)) kernels_forget_handles();
    if (code == CODE_SUCCESS && ending->owner) sticky_note_reset();
    return code;
}

int context_ends_on_end(struct call *call) {
    struct context *named = named_by(call);
    if (!named) return call_real(call);
    struct ending ending = drop_reference(call, named);
    return ending.green || ending.owner ? end(call, &ending) : call_real(call);
}
