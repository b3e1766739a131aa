/* A stream or an event of another GPU, or of another context. */
#include "diagnose/bad_handles.h"
#include "diagnose/explainers.h"
#include "state/refusals.h"

/* It goes by our records: the driver would follow a handle that is no stream. A default stream has no serial. */
static struct handle_record stream_record(void *handle) {
    struct handle_record record = {.owner = contexts_allocating()};
    if (handle > STREAM_PER_THREAD && !handles_find_live(HANDLE_STREAM, (uintptr_t)handle, &record))
        record.owner = NULL;
    return record;
}

static struct handle_record event_record(const struct failed_call *failed, const char *names) {
    struct handle_record record;
    return failed_handle(failed, names, HANDLE_EVENT, &record) ? record : (struct handle_record){0};
}

static int gpu_of(const struct handle_record *record) { return record->owner->gpu->index; }

/* Says so if the two are in different contexts. `but` leads up to the second's GPU. */
static bool explain_apart(const char *name, const struct handle_record *first, const char *but, const char *other_name,
                          const struct handle_record *second, struct explanation *explanation) {
    if (!first->owner || !second->owner || !first->owner->gpu || !second->owner->gpu || first->owner == second->owner)
        return false;
    if (first->serial) explain_handle(explanation, first);
    if (second->serial) explain_handle(explanation, second);
    if (gpu_of(first) != gpu_of(second)) {
        explain_as(explanation, CAUSE_WRONG_DEVICE, "%s belongs to GPU %d, but %s GPU %d", name, gpu_of(first), but,
                   gpu_of(second));
        return true;
    }
    explain_as(explanation, CAUSE_WRONG_CONTEXT, "%s belongs to another context of GPU %d than %s", name, gpu_of(first),
               other_name);
    return explain_hint(explanation,
                        "create and use both under one context; cuDevicePrimaryCtxRetain gives the runtime's, and "
                        "cuCtxCreate another");
}

static bool explain_launch(const struct failed_call *failed, struct explanation *explanation) {
    struct handle_record stream = stream_record(failed->call->refusal->stream);
    struct handle_record current = stream_record(STREAM_LEGACY);
    if (!explain_apart("the stream", &stream, "the current device is", "the current one", &current, explanation))
        return false;
    return explanation->hint[0] ||
           explain_hint(explanation,
                        "call cudaSetDevice(%d) before the launch, or use a stream that was created on GPU %d",
                        gpu_of(&stream), gpu_of(&current));
}

static bool explain_record(const struct failed_call *failed, struct explanation *explanation) {
    struct handle_record event = event_record(failed, "?(h)[Ee]vent");
    struct handle_record stream = stream_record(failed_stream(failed));
    if (!explain_apart("the event", &event, "the stream to", "the stream", &stream, explanation)) return false;
    return explanation->hint[0] ||
           explain_hint(explanation, "create the event after cudaSetDevice(%d): each GPU needs events of its own",
                        gpu_of(&stream));
}

static bool explain_timing(const struct failed_call *failed, struct explanation *explanation) {
    struct handle_record start = event_record(failed, "@(start|hStart)");
    struct handle_record end = event_record(failed, "@(end|hEnd)");
    if (!explain_apart("the first event", &start, "the second to", "the second", &end, explanation)) return false;
    return explanation->hint[0] ||
           explain_hint(explanation, "time each GPU with a pair of its own events, or use a clock on the host");
}

bool explain_wrong_device(const struct failed_call *failed, struct explanation *explanation) {
    if (failed->call->refusal) return explain_launch(failed, explanation);
    return explain_record(failed, explanation) || explain_timing(failed, explanation);
}
