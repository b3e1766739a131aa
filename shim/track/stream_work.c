#include "track/stream_work.h"

#include <pthread.h>

#include "track/contexts.h"
#include "track/pending.h"

/* Held while another thread's stream handle is in use, so that it is not destroyed meanwhile. */
static pthread_mutex_t handles_in_use = PTHREAD_MUTEX_INITIALIZER;

static bool is_in_context(const struct pending *pending, const void *context) {
    return pending->stream.context == context;
}

static bool is_on_gpu(const struct pending *pending, const void *index) {
    const struct gpu *gpu = contexts_gpu(pending->stream.context);
    return gpu && gpu->index == *(const int *)index;
}

static bool has_handle(const struct pending *pending, const void *stream) { return pending->launch.stream == stream; }

int stream_work_wait(void *stream, struct stream_key key, double seconds) {
    uint64_t began = pending_now();
    int code = streams_wait(stream, seconds_now() + seconds);
    if (code == CODE_SUCCESS) pending_settle_stream(key, began);
    return code;
}

int stream_work_poll_others(struct stream_key own) {
    struct pending_stream streams[PENDING_MAX];
    int code = CODE_SUCCESS;
    pthread_mutex_lock(&handles_in_use);
    for (size_t i = pending_streams(streams); i-- > 0 && !api_code_is_sticky(code);) {
        struct stream_key here; /* a default stream's handle means another stream in another thread or context */
        if (streams_same(streams[i].key, own)) continue;
        code = streams_identify(streams[i].handle, &here);
        if (code == CODE_SUCCESS && streams_same(here, streams[i].key))
            code = stream_work_wait(streams[i].handle, here, 0);
    }
    pthread_mutex_unlock(&handles_in_use);
    return api_code_is_sticky(code) ? code : CODE_SUCCESS;
}

static void *stream_argument(const struct call *call) {
    uint64_t stream = args_named(call->hook->function, call->args, "hStream");
    return streams_resolve(call, (void *)(stream ? stream : args_named(call->hook->function, call->args, "stream")));
}

int stream_work_on_copy(struct call *call) {
    int code = call_real(call);
    if (code != CODE_SUCCESS) return code;
    struct launch copy = {.is_copy = true, .stream = stream_argument(call)};
    struct stream_key key;
    if (streams_identify(copy.stream, &key) != STREAM_CAPTURING &&
        stream_work_wait(copy.stream, key, 0) != CODE_SUCCESS) {
        pending_submit(pending_add(&copy, key, PENDING_UNWATCHED), PENDING_UNWATCHED);
    }
    return code;
}

int stream_work_on_stream_wait(struct call *call) {
    struct stream_key key;
    bool known = pending_any() && streams_identify(streams_resolve(call, call_pointer(call, 0)), &key) == CODE_SUCCESS;
    uint64_t began = pending_now();
    int code = call_real(call);
    if (code == CODE_SUCCESS && known) pending_settle_stream(key, began);
    return code;
}

int stream_work_on_context_wait(struct call *call) {
    uint64_t began = pending_now();
    int code = call_real(call);
    if (code != CODE_SUCCESS || !pending_any()) return code;
    void *context = (void *)args_named(call->hook->function, call->args, "ctx");
    pending_settle(is_in_context, context ? context : contexts_current(), began);
    return code;
}

/* Returns whether anything matched. */
static bool stop_polling(pending_test *test, const void *wanted) {
    pthread_mutex_lock(&handles_in_use);
    bool any = pending_drop_handles(test, wanted);
    pthread_mutex_unlock(&handles_in_use);
    return any;
}

int stream_work_on_stream_end(struct call *call) {
    void *stream = call_pointer(call, 0);
    struct stream_key key;
    if (stop_polling(has_handle, stream) && streams_identify(stream, &key) == CODE_SUCCESS)
        stream_work_wait(stream, key, 0);
    return call_real(call);
}

int stream_work_on_context_end(struct call *call) {
    const int device = (int)call_word(call, 0);
    bool by_handle = strcmp(call_name(call), "cuCtxDestroy") == 0;
    pending_test *test = by_handle ? is_in_context : is_on_gpu;
    const void *wanted = by_handle ? call_pointer(call, 0) : &device;
    stop_polling(test, wanted);
    int code = call_real(call);
    bool surely_ended = code == CODE_SUCCESS && strcmp(call_name(call), "cuDevicePrimaryCtxRelease") != 0;
    if (surely_ended) pending_settle(test, wanted, pending_now());
    return code;
}

static void renew(void) { handles_in_use = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER; }

ON_LOAD static void renew_at_fork(void) { pthread_atfork(NULL, NULL, renew); }
