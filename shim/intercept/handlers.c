#include "intercept/handlers.h"

#include "checks/launches.h"
#include "core/settings.h"
#include "intercept/proc_address.h"
#include "track/captures.h"
#include "track/contexts.h"
#include "track/driver_log.h"
#include "track/graph_sites.h"
#include "track/graphs.h"
#include "track/stream_work.h"

enum when { ALWAYS, IF_STRICT };

/* All are the driver's, where every path ends. A row is a glob, and covers each version of a call. */
static const struct {
    char call[40];
    enum when when;
    call_handler *handler;
} handlers[] = {
    {"cuGetProcAddress", ALWAYS, proc_address_on_get},
    {"cuInit", ALWAYS, driver_log_on_init},

    {"cuCtxCreate", ALWAYS, contexts_on_create},
    {"cuDevicePrimaryCtxRetain", ALWAYS, contexts_on_create},
    {"cuGreenCtxCreate", ALWAYS, contexts_on_create},
    {"cuCtxDestroy", ALWAYS, launches_on_context_end},
    {"cuDevicePrimaryCtxRelease", ALWAYS, launches_on_context_end},
    {"cuDevicePrimaryCtxReset", ALWAYS, launches_on_context_end},

    {"cuGraphLaunch", ALWAYS, launches_on_launch},
    {"cuLaunch", ALWAYS, launches_on_launch},
    {"cuLaunchCooperativeKernel", ALWAYS, launches_on_launch},
    {"cuLaunchCooperativeKernelMultiDevice", ALWAYS, launches_on_launch},
    {"cuLaunchGrid", ALWAYS, launches_on_launch},
    {"cuLaunchGridAsync", ALWAYS, launches_on_launch},
    {"cuLaunchKernel", ALWAYS, launches_on_launch},
    {"cuLaunchKernelEx", ALWAYS, launches_on_launch},

    {"cuStreamBeginCapture", ALWAYS, captures_on_begin},
    {"cuStreamBeginCaptureToGraph", ALWAYS, captures_on_begin},
    {"cuStreamBeginRecaptureToGraph", ALWAYS, captures_on_begin},
    {"cuStreamEndCapture", ALWAYS, captures_on_end},

    {"cuCtxSynchronize", IF_STRICT, stream_work_on_context_wait},
    {"cuStreamDestroy", IF_STRICT, stream_work_on_stream_end},
    {"cuStreamQuery", IF_STRICT, stream_work_on_stream_wait},
    {"cuStreamSynchronize", IF_STRICT, stream_work_on_stream_wait},

    {"cuMemcpy*", IF_STRICT, stream_work_on_copy},
    {"cuMemset*", IF_STRICT, stream_work_on_copy},
    {"cuMemBatchDecompressAsync", IF_STRICT, stream_work_on_copy},
    {"cuStreamBatchMemOp", IF_STRICT, stream_work_on_copy},
    {"cuStreamW*Value*", IF_STRICT, stream_work_on_copy},

    {"cuGraphAddKernelNode", IF_STRICT, graph_sites_on_add_node},
    {"cuGraphAddNode", IF_STRICT, graph_sites_on_add_node},
    {"cuGraphDestroy", IF_STRICT, graph_sites_on_destroy},
    {"cuGraphInstantiate", IF_STRICT, graphs_on_instantiate},
    {"cuGraphInstantiateWithFlags", IF_STRICT, graphs_on_instantiate},
    {"cuGraphInstantiateWithParams", IF_STRICT, graphs_on_instantiate},
    {"cuGraphExecUpdate", IF_STRICT, graphs_on_update},
    {"cuGraphExecChildGraphNodeSetParams", IF_STRICT, graphs_on_set_node},
    {"cuGraphExecKernelNodeSetParams", IF_STRICT, graphs_on_set_node},
    {"cuGraphExecNodeSetParams", IF_STRICT, graphs_on_set_node},
    {"cuGraphExecDestroy", IF_STRICT, graphs_on_destroy},
};

call_handler *handlers_find(const struct api_function *function) {
    if (function->major != API_DRIVER) return NULL;
    for (size_t i = 0; i < COUNT_OF(handlers); i++) {
        if (!glob_matches(handlers[i].call, api_call(function))) continue;
        return handlers[i].when == ALWAYS || options_strict(settings()) ? handlers[i].handler : NULL;
    }
    return NULL;
}
