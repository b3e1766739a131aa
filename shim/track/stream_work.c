#include "track/stream_work.h"

#include "core/driver.h"
#include "track/legacy.h"
#include "track/submit.h"
#include "track/tails.h"

int stream_work_on_copy(struct call *call) { return submit_call(call, &(struct work){.kind = WORK_COPY}, false); }

static bool is_host_memory(const void *pointer) {
    unsigned type = MEMORY_UNKNOWN;
    int code = DRIVER(cuPointerGetAttributes, 1, &(int){POINTER_MEMORY_TYPE}, &(void *){&type}, pointer);
    return code == CODE_SUCCESS && (type == MEMORY_UNKNOWN || type == MEMORY_HOST);
}

/* The one synchronous copy that has ended when it returns: but not if it is of no bytes, or is given device memory. */
int stream_work_on_copy_to_host(struct call *call) {
    bool waits = (uint32_t)call_word(call, 2) > 0 && is_host_memory(call_pointer(call, 0));
    return submit_call(call, &(struct work){.kind = WORK_COPY}, waits);
}

int stream_work_on_pause(struct call *call) { return submit_call(call, &(struct work){.kind = WORK_PAUSE}, false); }

int stream_work_on_stream_wait(struct call *call) {
    void *handle = streams_argument(call);
    struct stream *stream = handle == STREAM_LEGACY ? streams_get(handle) : streams_find(handle);
    if (!stream) return call_real(call);
    if (stream->kind == STREAM_IS_LEGACY && pthread_mutex_trylock(&stream->submitting) == 0) {
        legacy_join(stream);
        submit_unlock(stream);
    }
    struct point point = history_point(&stream->history);
    int code = call_real(call);
    if (code == CODE_SUCCESS) history_finish(point);
    return code;
}

int stream_work_on_context_wait(struct call *call) {
    void *handle = api_params(call->hook->function)[0] ? call_pointer(call, 0) : NULL;
    struct context *context = contexts_find(handle ? handle : contexts_current());
    if (!context) return call_real(call);
    tails_before_wait(context);
    uint64_t began = history_clock();
    int code = call_real(call);
    if (code != CODE_SUCCESS) return code;
    FOR_EACH_STREAM(stream) {
        if (stream->context == context && !history_is_idle(&stream->history)) {
            history_finish_before(&stream->history, began);
        }
    }
    uint64_t lost = context->lost_work_order;
    if (lost <= began + 1) atomic_compare_exchange_strong(&context->lost_work_order, &lost, 0);
    return code;
}
