#include "dispatch/routes.h"

#include "dispatch/chains.h"
#include "dispatch/operations.h"
#include "process/lock.h"
#include "state/allocation_calls.h"
#include "state/calibration.h"
#include "state/captures.h"
#include "state/context_ends.h"
#include "state/events.h"
#include "state/first_use.h"
#include "state/graph_sites.h"
#include "state/graphs.h"
#include "state/handle_calls.h"
#include "state/launch_calls.h"
#include "state/links.h"
#include "state/modules.h"
#include "state/peers.h"
#include "state/refusals.h"
#include "state/stream_work.h"

/* All are the driver's, where every path ends. The first row that matches counts. */
static const struct route {
    char call[56];
    call_handler *tracker; /* or null */
    uint8_t variant;
    uint8_t op, form;
} routes[] = {
    {"cuInit", first_use_on_init, 0, OP_INIT, 0},
    {"cuModuleLoad", handle_calls_on_load, LOADS_FILE, OP_LOAD_MODULE, MODULE_FROM_FILE},
    {"cuModuleLoad*", handle_calls_on_load, 0, OP_LOAD_MODULE, MODULE_FROM_MEMORY},
    {"cuLibraryLoadFromFile", handle_calls_on_load, LOADS_LIBRARY | LOADS_FILE, OP_LOAD_MODULE, MODULE_FROM_FILE},
    {"cuLibraryLoad*", handle_calls_on_load, LOADS_LIBRARY, OP_LOAD_MODULE, MODULE_FROM_MEMORY},
    {"cuModuleUnload", handle_calls_on_unload, 0, OP_OTHER, 0},
    {"cuLibraryUnload", handle_calls_on_unload, LOADS_LIBRARY, OP_OTHER, 0},
    {"cuLibraryGetModule", handle_calls_on_get_module, 0, OP_OTHER, 0},
    {"cuKernelGetFunction", handle_calls_on_get_function, 0, OP_OTHER, 0},
    {"cuLinkAddData", links_on_add, 0, OP_OTHER, 0},
    {"cuLinkAddFile", links_on_add, LOADS_FILE, OP_OTHER, 0},
    {"cuLinkComplete", links_on_complete, 0, OP_OTHER, 0},
    {"cuLinkDestroy", links_on_destroy, 0, OP_OTHER, 0},

    {"cuCtxCreate", calibration_on_context, CONTEXT_PLAIN, OP_CREATE_CONTEXT, 0},
    {"cuDevicePrimaryCtxRetain", calibration_on_context, CONTEXT_PRIMARY, OP_CREATE_CONTEXT, 0},
    {"cuGreenCtxCreate", calibration_on_context, CONTEXT_GREEN, OP_CREATE_CONTEXT, 0},
    {"cuCtxAttach", contexts_on_attach, 0, OP_OTHER, 0},
    {"cuCtxDetach", context_ends_on_end, ENDS_BY_DETACH, OP_OTHER, 0},
    {"cuCtxDestroy", context_ends_on_end, ENDS_BY_HANDLE, OP_OTHER, 0},
    {"cuDevicePrimaryCtxRelease", context_ends_on_end, ENDS_BY_RELEASE, OP_OTHER, 0},
    {"cuDevicePrimaryCtxReset", context_ends_on_end, ENDS_BY_RESET, OP_OTHER, 0},
    {"cuGreenCtxDestroy", context_ends_on_end, ENDS_GREEN, OP_OTHER, 0},

    {"cuMemAlloc_v2", allocation_calls_on_allocate, ALLOCATION_DEVICE, OP_ALLOCATE, 0},
    {"cuMemAllocPitch_v2", allocation_calls_on_allocate, ALLOCATION_PITCHED, OP_ALLOCATE, 0},
    {"cuMemAllocManaged", allocation_calls_on_allocate, ALLOCATION_MANAGED, OP_ALLOCATE, 0},
    {"cuMem@(AllocHost_v2|HostAlloc)", allocation_calls_on_allocate, ALLOCATION_PINNED, OP_ALLOCATE, 0},
    {"cuMemHostRegister", allocation_calls_on_allocate, ALLOCATION_REGISTERED, OP_ALLOCATE, 0},
    {"cuMemAlloc?(FromPool)Async", allocation_calls_on_allocate, ALLOCATION_STREAM_ORDERED, OP_ALLOCATE, 0},
    {"cuMemMap", allocation_calls_on_allocate, ALLOCATION_VIRTUAL, OP_ALLOCATE, 0},
    {"cuIpcOpenMemHandle", allocation_calls_on_allocate, ALLOCATION_IPC, OP_ALLOCATE, 0},
    {"cuMemFree@(_v2|Async)", allocation_calls_on_free, 0, OP_FREE, FREE_DEVICE},
    {"cuMem@(FreeHost|HostUnregister)", allocation_calls_on_free, 0, OP_FREE, FREE_HOST},
    {"cuIpcCloseMemHandle", allocation_calls_on_free, 0, OP_FREE, FREE_IPC},
    {"cuMemUnmap", allocation_calls_on_unmap, 0, OP_FREE, FREE_MAPPING},
    {"cuCtxEnablePeerAccess", peers_on_change, PEER_ENABLED, OP_OTHER, 0},
    {"cuCtxDisablePeerAccess", peers_on_change, PEER_DISABLED, OP_OTHER, 0},
    {"cuMemPoolSetAccess", peers_on_change, PEER_POOL_SHARED, OP_OTHER, 0},

    {"cuFuncSetAttribute", refusals_on_set_attribute, 0, OP_OTHER, 0},
    {"cuKernelSetAttribute", refusals_on_set_attribute, 2, OP_OTHER, 0},
    {"cuGraphLaunch", launch_calls_on_launch, FORM_GRAPH, OP_LAUNCH, 0},
    {"cuLaunch", launch_calls_on_launch, FORM_BARE, OP_LAUNCH, 0},
    {"cuLaunchCooperativeKernel", launch_calls_on_launch, FORM_COOPERATIVE, OP_LAUNCH, 0},
    {"cuLaunchCooperativeKernelMultiDevice", launch_calls_on_list, FORM_LIST, OP_LAUNCH, 0},
    {"cuLaunchGrid?(Async)", launch_calls_on_launch, FORM_GRID, OP_LAUNCH, 0},
    {"cuLaunchKernel", launch_calls_on_launch, FORM_PLAIN, OP_LAUNCH, 0},
    {"cuLaunchKernelEx", launch_calls_on_launch, FORM_CONFIG, OP_LAUNCH, 0},
    {"cuStreamBegin*ToGraph", handle_calls_on_capture_into, 0, OP_OTHER, 0},
    {"cuStreamBegin@(Capture|Recapture)*", captures_on_begin, 0, OP_OTHER, 0},
    {"cuStreamEndCapture", handle_calls_on_end_capture, 0, OP_OTHER, 0},
    {"cuStreamEndCapture*", captures_on_end, 0, OP_OTHER, 0},

    {"cuCtxSynchronize", stream_work_on_context_sync, 0, OP_SYNCHRONIZE, SYNC_CONTEXT},
    {"cuStreamSynchronize", stream_work_on_stream_sync, 0, OP_SYNCHRONIZE, SYNC_STREAM},
    {"cuStreamQuery", stream_work_on_stream_sync, 0, OP_SYNCHRONIZE, SYNC_STREAM | SYNC_IS_QUERY},
    {"cuStreamDestroy", handle_calls_on_destroy_stream, 0, OP_OTHER, 0},
    {"cuMemcpyDtoH", stream_work_on_copy_to_host, 0, OP_COPY, TRANSFER_COPY},
    {"cuMemcpy@(HtoD|HtoDAsync|DtoHAsync)", stream_work_on_copy, COPY_WITH_HOST, OP_COPY, TRANSFER_COPY},
    {"cuMemcpy?(DtoD)?(Async)", stream_work_on_copy, COPY_LINEAR, OP_COPY, TRANSFER_COPY},
    {"cuMemcpy*", stream_work_on_copy, COPY_OTHER, OP_COPY, TRANSFER_OTHER},
    {"cuMemsetD8?(Async)", stream_work_on_copy, COPY_MEMSET, OP_MEMSET, TRANSFER_MEMSET_8},
    {"cuMemsetD16?(Async)", stream_work_on_copy, COPY_MEMSET, OP_MEMSET, TRANSFER_MEMSET_16},
    {"cuMemsetD32?(Async)", stream_work_on_copy, COPY_MEMSET, OP_MEMSET, TRANSFER_MEMSET_32},
    {"cuMemsetD*", stream_work_on_copy, COPY_MEMSET, OP_MEMSET, TRANSFER_OTHER},
    {"cuMemset*", stream_work_on_copy, COPY_OTHER, OP_MEMSET, TRANSFER_OTHER},
    {"cu@(MemBatchDecompress|FabricCpyBatch)Async", stream_work_on_copy, COPY_OTHER, OP_OTHER, 0},
    {"cuStream@(BatchMemOp|W*Value*)", stream_work_on_copy, COPY_OTHER, OP_OTHER, 0},
    {"cu@(LaunchHostFunc|StreamAddCallback)", stream_work_on_pause, 0, OP_OTHER, 0},
    {"cuWaitExternalSemaphoresAsync", stream_work_on_pause, 0, OP_OTHER, 0},

    {"cuEventCreate", handle_calls_on_create, HANDLE_EVENT, OP_OTHER, 0},
    {"cuEventRecord*", events_on_record, 0, OP_RECORD, 0},
    {"cu?(Green)CtxRecordEvent", events_on_record_elsewhere, 0, OP_OTHER, 0},
    {"cuEventSynchronize", events_on_sync, 0, OP_SYNCHRONIZE, SYNC_EVENT},
    {"cuEventQuery", events_on_sync, 0, OP_SYNCHRONIZE, SYNC_EVENT | SYNC_IS_QUERY},
    {"cuEventElapsedTime", events_on_sync, 2, OP_OTHER, 0},
    {"cuEventDestroy", handle_calls_on_destroy_event, 0, OP_OTHER, 0},
    {"cuStreamWaitEvent", events_on_stream_wait, 0, OP_WAIT, 0},

    {"cuGraphAddNode", handle_calls_on_add_node, 0, OP_OTHER, 0},
    {"cuGraphAdd@(Kernel|Memcpy|Memset)Node", graph_sites_on_add_node, 0, OP_OTHER, 0},
    {"cuGraphAddChildGraphNode", graph_sites_on_add_child, 0, OP_OTHER, 0},
    {"cuGraph?(Kernel)NodeSetParams", graph_sites_on_set_node, 0, OP_OTHER, 0},
    {"cuGraphClone", handle_calls_on_clone, 0, OP_OTHER, 0},
    {"cuGraphDestroy", handle_calls_on_destroy_graph, 0, OP_OTHER, 0},
    {"cuGraphInstantiate", handle_calls_on_instantiate, FLAGS_NONE, OP_INSTANTIATE, 0},
    {"cuGraphInstantiateWithFlags", handle_calls_on_instantiate, FLAGS_BY_VALUE, OP_INSTANTIATE, 0},
    {"cuGraphInstantiateWithParams", handle_calls_on_instantiate, FLAGS_IN_PARAMS, OP_INSTANTIATE, 0},
    {"cuGraphExecUpdate", handle_calls_on_update, 0, OP_OTHER, 0},
    {"cuGraphExecChildGraphNodeSetParams", graphs_on_set_node, SETS_CHILD, OP_OTHER, 0},
    {"cuGraphExecKernelNodeSetParams", graphs_on_set_node, SETS_KERNEL, OP_OTHER, 0},
    {"cuGraphExecNodeSetParams", graphs_on_set_node, SETS_ANY, OP_OTHER, 0},
    {"cuGraphExecDestroy", handle_calls_on_destroy_executable, 0, OP_OTHER, 0},

    {"cuStreamCreate?(WithPriority)", handle_calls_on_create, HANDLE_STREAM, OP_OTHER, 0},
    {"cuArray?(3D)Create", handle_calls_on_create, HANDLE_ARRAY, OP_OTHER, 0},
    {"cuArrayDestroy", handle_calls_on_destroy, HANDLE_ARRAY, OP_OTHER, 0},
    {"cuMipmappedArrayCreate", handle_calls_on_create, HANDLE_MIPMAP, OP_OTHER, 0},
    {"cuMipmappedArrayDestroy", handle_calls_on_destroy, HANDLE_MIPMAP, OP_OTHER, 0},
    {"cuTexObjectCreate", handle_calls_on_create, HANDLE_TEXTURE, OP_OTHER, 0},
    {"cuTexObjectDestroy", handle_calls_on_destroy, HANDLE_TEXTURE, OP_OTHER, 0},
    {"cuSurfObjectCreate", handle_calls_on_create, HANDLE_SURFACE, OP_OTHER, 0},
    {"cuSurfObjectDestroy", handle_calls_on_destroy, HANDLE_SURFACE, OP_OTHER, 0},
    {"cu@(ModuleGetFunction|LibraryGetKernel)", handle_calls_on_create, HANDLE_KERNEL, OP_OTHER, 0},
    {"cuGraphCreate", handle_calls_on_create, HANDLE_GRAPH, OP_OTHER, 0},
    {"cu@(MemPoolCreate|DeviceGetDefaultMemPool)", handle_calls_on_create, HANDLE_POOL, OP_OTHER, 0},
    {"cuMemPoolDestroy", handle_calls_on_destroy, HANDLE_POOL, OP_OTHER, 0},
    {"cuMemCreate", handle_calls_on_create, HANDLE_PHYSICAL, OP_OTHER, 0},
    {"cuMemRelease", handle_calls_on_destroy, HANDLE_PHYSICAL, OP_OTHER, 0},
    {"cuMemAddressReserve", handle_calls_on_create, HANDLE_RESERVATION, OP_OTHER, 0},
    {"cuMemAddressFree", handle_calls_on_destroy, HANDLE_RESERVATION, OP_OTHER, 0},
    {"cuMem@(RetainAllocation|ImportFromShareable)Handle", handle_calls_on_borrow, HANDLE_PHYSICAL, OP_OTHER, 0},
    {"cuMulticastCreate", handle_calls_on_borrow, HANDLE_PHYSICAL, OP_OTHER, 0},
    {"cuMemPoolImportFromShareableHandle", handle_calls_on_borrow, HANDLE_POOL, OP_OTHER, 0},
    {"cu@(IpcOpenEventHandle|EventCreateFrom*)", handle_calls_on_borrow, HANDLE_EVENT, OP_OTHER, 0},
    {"cuFuncGetModule", handle_calls_on_borrow, HANDLE_MODULE, OP_OTHER, 0},
    {"cuGraphChildGraphNodeGetGraph", handle_calls_on_get_child, 0, OP_OTHER, 0},
    {"cuGreenCtxStreamCreate", handle_calls_on_borrow, HANDLE_STREAM, OP_OTHER, 0},
    {"cu*@(ArrayGetLevel|ArrayGetPlane|GetMapped*Array)", handle_calls_on_borrow, HANDLE_ARRAY, OP_OTHER, 0},

    {"*", NULL, 0, OP_OTHER, 0},
};

/* Where no check watches, the call goes straight to state/. */
static void attach(struct hook *hook) {
    const struct api_function *function = hook->function;
    const struct route *route = routes;
    while (!chains_glob_matches(route->call, function)) route++;
    hook->tracker = route->tracker;
    hook->variant = route->variant;
    hook->op = route->op;
    hook->form = route->form;
    hook->chain = chains_get(function, route->op, operations_track);
    hook->handler = hook->chain ? operations_handler(hook) : route->tracker;
    if (!hook->handler) return;

    int stream_index = args_index(function, "hStream");
    hook->per_thread = api_is_per_thread(function);
    hook->stream_index = (int8_t)(stream_index >= 0 ? stream_index : args_index(function, "stream"));
}

void routes_attach(struct hook *hook) {
    lock_acquire();
    chains_start_checks();
    if (hook->function->major == API_DRIVER) attach(hook);
    lock_release();
}
