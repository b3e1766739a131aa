#include "state/stream_work.h"

#include "process/driver.h"
#include "state/legacy.h"
#include "state/notices.h"
#include "state/submit.h"

static int submit_copy(struct call *call, enum copy_form form, unsigned traits) {
    struct work work = {.kind = WORK_COPY, .may_launch = (traits & CALL_MAY_LAUNCH) != 0};
    if (form != COPY_OTHER) work.ends[0] = call_word(call, 0);
    if (form != COPY_OTHER) work.ends[1] = call_word(call, form != COPY_MEMSET);
    int code = submit_call(call, &work, traits);
    if (code == CODE_SUCCESS) notices_announce_copy();
    return code;
}

/* The driver runs some memsets, and some copies within the device, as kernels. */
int stream_work_on_copy(struct call *call) {
    return submit_copy(call, call->hook->variant, call->hook->variant == COPY_WITH_HOST ? 0 : CALL_MAY_LAUNCH);
}

static bool is_host_memory(const void *pointer) {
    unsigned type = MEMORY_UNKNOWN;
    int code = DRIVER(cuPointerGetAttributes, 1, &(int){POINTER_MEMORY_TYPE}, &(void *){&type}, pointer);
    return code == CODE_SUCCESS && (type == MEMORY_UNKNOWN || type == MEMORY_HOST);
}

/* The one synchronous copy that has ended when it returns: but not if it is of no bytes, or is given device memory. */
int stream_work_on_copy_to_host(struct call *call) {
    bool waits = (uint32_t)call_word(call, 2) > 0 && is_host_memory(call_pointer(call, 0));
    return submit_copy(call, COPY_WITH_HOST, waits ? CALL_WAITS : CALL_MAY_LAUNCH);
}

int stream_work_on_pause(struct call *call) { return submit_call(call, &(struct work){.kind = WORK_PAUSE}, 0); }

int stream_work_on_stream_sync(struct call *call) {
    void *handle = streams_argument(call);
    struct stream *stream = handle == STREAM_LEGACY ? streams_get(handle) : streams_find(handle);
    if (!stream) return call_real(call);
    if (stream->kind == STREAM_IS_LEGACY && mutex_try_lock(&stream->submitting)) {
        legacy_join(stream);
        submit_unlock(stream);
    }
    struct point point = history_point(&stream->history);
    int code = call_real(call);
    if (code == CODE_SUCCESS) history_finish(point);
    return code;
}

const struct context *stream_work_synchronized_context(const struct call *call) {
    void *handle = args_params(call->hook->function)[0] ? call_pointer(call, 0) : NULL;
    return contexts_find(handle ? handle : contexts_current());
}

int stream_work_on_context_sync(struct call *call) {
    const struct context *context = stream_work_synchronized_context(call);
    if (!context) return call_real(call);
    uint64_t began = history_clock();
    int code = call_real(call);
    if (code != CODE_SUCCESS) return code;
    FOR_EACH_STREAM(stream) {
        struct history *history = &stream->history;
        if (history->confirmed < history_end(history) && contexts_is_part_of(stream->context, context))
            history_finish_before(history, began);
    }
    FOR_EACH_CONTEXT(part) {
        uint64_t lost = part->lost_work_order;
        if (lost && lost <= began + 1 && contexts_is_part_of(part, context))
            atomic_compare_exchange_strong(&part->lost_work_order, &lost, 0);
    }
    return code;
}
