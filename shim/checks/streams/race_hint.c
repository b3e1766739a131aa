#include "checks/streams/race.h"

#include "process/module.h"
#include "stack/known_libraries.h"
#include "state/pieces.h"
#include "util/scratch.h"

enum dialect { DIALECT_RUNTIME, DIALECT_DRIVER, DIALECT_PYTORCH, DIALECT_CUPY, DIALECTS };

/* `other` is the stream of the earlier operation, and `stream` that of the later. */
static const struct {
    const char *stream_wait, *host_wait, *edge;
} calls[DIALECTS] = {
    [DIALECT_RUNTIME] = {"cudaEventRecord(event, other) and cudaStreamWaitEvent(stream, event)",
                         "cudaStreamSynchronize(other)", "cudaGraphAddDependencies"},
    [DIALECT_DRIVER] = {"cuEventRecord(event, other) and cuStreamWaitEvent(stream, event, 0)",
                        "cuStreamSynchronize(other)", "cuGraphAddDependencies"},
    [DIALECT_PYTORCH] = {"stream.wait_stream(other)", "other.synchronize() or torch.cuda.synchronize()", NULL},
    [DIALECT_CUPY] = {"stream.wait_event(other.record())", "other.synchronize()", NULL},
};

static bool is_pytorch(const char *module) { return library_is(LIBRARY_ID_PYTORCH, module); }

static enum dialect dialect_of(const struct race *race, const struct allocation *allocation) {
    const struct act *earlier = &race->parties[0].step->act;
    bool is_python =
        python_has_frames(earlier->deed.site.python) || python_has_frames(race->parties[1].step->act.deed.site.python);
    if (is_python && allocation->kind == ALLOCATION_ARRAY) return DIALECT_CUPY;
    if (is_python && module_named(is_pytorch, 0, &(struct module){0})) return DIALECT_PYTORCH;
    if (is_python && pieces_are_accounted_for(LIBRARY_ID_CUPY)) return DIALECT_CUPY;
    const char *call = race->parties[1].step->act.stream ? race->parties[1].step->act.deed.call : earlier->deed.call;
    return strstr(call, "cuda") ? DIALECT_RUNTIME : DIALECT_DRIVER;
}

static const char *surprise(const struct act *earlier, const struct act *later, enum dialect api) {
    if (earlier->seems_synchronous) return scratch_printf("; %s can return before it has finished", earlier->deed.call);
    bool has_default = earlier->stream == STREAM_LEGACY || later->stream == STREAM_LEGACY;
    if (has_default && api < DIALECT_PYTORCH && (earlier->is_non_blocking || later->is_non_blocking))
        return "; the default stream and a non-blocking one do not wait for each other";
    bool is_torch_copy = api == DIALECT_PYTORCH && earlier->kind == STEP_COPY && !later->stream;
    return is_torch_copy ? "; a copy with non_blocking=True is only queued when its line returns" : "";
}

const char *race_hint(const struct race *race, const struct allocation *allocation) {
    const struct step *earlier = race->parties[0].step;
    const struct step *later = race->parties[1].step;
    enum dialect api = dialect_of(race, allocation);
    const char *other = scratch_printf("where other is %s", race_stream(earlier));
    if (later->overlapped == earlier->number)
        return "call cudaGridDependencySynchronize() in this kernel before it touches what the one before it writes";
    if (later->act.graph_launch && later->act.graph_launch == earlier->act.graph_launch) {
        return scratch_printf("the graph has no path between the two nodes; in a capture, call %s between them%s",
                              calls[api].stream_wait,
                              calls[api].edge ? scratch_printf(", or else add an edge with %s", calls[api].edge) : "");
    }
    if (race->is_reused && api == DIALECT_PYTORCH)
        return scratch_printf("call tensor.record_stream(other) before the first tensor is freed, %s", other);
    return scratch_printf("call %s before this line, %s%s",
                          later->act.stream ? calls[api].stream_wait : calls[api].host_wait, other,
                          surprise(&earlier->act, &later->act, api));
}
