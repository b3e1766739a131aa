/* A stream or an event of another GPU. */
#include "diagnose/explainers.h"
#include "state/events.h"
#include "state/refusals.h"
#include "state/streams.h"

/* It goes by our records: the driver would follow a handle that is no stream. */
static const struct gpu *gpu_of_stream(const struct failed_call *failed, void *handle) {
    if (handle <= STREAM_PER_THREAD) return failed->gpu;
    const struct stream *stream = streams_find(handle);
    const struct context *context = stream ? stream->context : NULL;
    return context ? context->gpu : NULL;
}

static const struct gpu *gpu_of_event(const struct failed_call *failed, const char *names) {
    return events_gpu((void *)value_or(failed_pointer(failed, names), 0));
}

static bool differ(const struct gpu *a, const struct gpu *b) { return a && b && a->index != b->index; }

static bool explain_launch(const struct failed_call *failed, struct explanation *explanation) {
    const struct gpu *own = gpu_of_stream(failed, failed->call->refusal->stream);
    if (!differ(own, failed->gpu)) return false;
    explain_as(explanation, CAUSE_WRONG_DEVICE, "the stream belongs to GPU %d, but the current device is GPU %d",
               own->index, failed->gpu->index);
    return explain_hint(explanation,
                        "call cudaSetDevice(%d) before the launch, or use a stream that was created on GPU %d",
                        own->index, failed->gpu->index);
}

static bool explain_record(const struct failed_call *failed, struct explanation *explanation) {
    const struct gpu *event = gpu_of_event(failed, "?(h)[Ee]vent");
    const struct gpu *stream = gpu_of_stream(failed, failed_stream(failed));
    if (!differ(event, stream)) return false;
    explain_as(explanation, CAUSE_WRONG_DEVICE, "the event belongs to GPU %d, but the stream to GPU %d", event->index,
               stream->index);
    return explain_hint(explanation, "create the event after cudaSetDevice(%d): each GPU needs events of its own",
                        stream->index);
}

static bool explain_timing(const struct failed_call *failed, struct explanation *explanation) {
    const struct gpu *start = gpu_of_event(failed, "@(start|hStart)");
    const struct gpu *end = gpu_of_event(failed, "@(end|hEnd)");
    if (!differ(start, end)) return false;
    explain_as(explanation, CAUSE_WRONG_DEVICE, "the first event belongs to GPU %d, but the second to GPU %d",
               start->index, end->index);
    return explain_hint(explanation, "time each GPU with a pair of its own events, or use a clock on the host");
}

bool explain_wrong_device(const struct failed_call *failed, struct explanation *explanation) {
    if (failed->call->refusal) return explain_launch(failed, explanation);
    return explain_record(failed, explanation) || explain_timing(failed, explanation);
}
