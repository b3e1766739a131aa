#include "intercept/handlers.h"

#include "checks/fault/dump_calls.h"
#include "checks/fault/dump_takeover.h"
#include "checks/fault/final_sync.h"
#include "checks/memory/inspection.h"
#include "checks/memory/memory_calls.h"
#include "checks/memory/memory_copies.h"
#include "checks/memory/redzones.h"
#include "checks/memory/true_bounds.h"
#include "dispatch/context_ends.h"
#include "dispatch/launches.h"
#include "dispatch/start.h"
#include "intercept/proc_address.h"
#include "process/settings.h"
#include "state/allocation_calls.h"
#include "state/calibration.h"
#include "state/captures.h"
#include "state/contexts.h"
#include "state/events.h"
#include "state/graph_sites.h"
#include "state/graphs.h"
#include "state/peers.h"
#include "state/refusals.h"
#include "state/stream_ends.h"
#include "state/stream_work.h"

/* All are the driver's, where every path ends. A row is a glob for a call, in each of its versions, or for one
 * version's symbol. The first counts. */
static const struct row {
    char call[56];
    call_handler *handler;
    uint8_t variant;
} rows[] = {
    {"cuGetProcAddress", proc_address_on_get, 0},
    {"cuInit", start_on_init, 0},
    {"cu@(Library|Module)Unload", kernels_on_unload, 0},

    {"cuCtxCreate", dump_calls_on_create, CONTEXT_PLAIN},
    {"cuDevicePrimaryCtxRetain", final_sync_on_retain, CONTEXT_PRIMARY},
    {"cuGreenCtxCreate", calibration_on_context, CONTEXT_GREEN},
    {"cuCtxAttach", contexts_on_attach, 0},
    {"cuCtxDetach", context_ends_on_end, ENDS_BY_DETACH},
    {"cuCtxDestroy", context_ends_on_end, ENDS_BY_HANDLE},
    {"cuDevicePrimaryCtxRelease", context_ends_on_end, ENDS_BY_RELEASE},
    {"cuDevicePrimaryCtxReset", context_ends_on_end, ENDS_BY_RESET},
    {"cuGreenCtxDestroy", context_ends_on_end, ENDS_GREEN},

    {"cuCoredumpGetAttributeGlobal", dump_takeover_on_get, 0},
    {"cuCoredumpSetAttributeGlobal", dump_takeover_on_set, 0},
    {"cuCoredumpSetAttribute", dump_calls_on_attribute, 0},
    {"cu?(DevicePrimary)CtxSetFlags", dump_calls_on_flags, 0},

    {"cuMemAlloc_v2", allocation_calls_on_allocate, ALLOCATION_DEVICE},
    {"cuMemAllocPitch_v2", allocation_calls_on_allocate, ALLOCATION_PITCHED},
    {"cuMemAllocManaged", allocation_calls_on_allocate, ALLOCATION_MANAGED},
    {"cuMem@(AllocHost_v2|HostAlloc)", allocation_calls_on_allocate, ALLOCATION_PINNED},
    {"cuMemHostRegister", allocation_calls_on_allocate, ALLOCATION_REGISTERED},
    {"cuMemAlloc?(FromPool)Async", allocation_calls_on_allocate, ALLOCATION_STREAM_ORDERED},
    {"cuMemMap", allocation_calls_on_allocate, ALLOCATION_VIRTUAL},
    {"cuIpcOpenMemHandle", allocation_calls_on_allocate, ALLOCATION_IPC},
    {"cuMemFree@(_v2|Async|Host)", allocation_calls_on_free, 0},
    {"cu@(MemHostUnregister|IpcCloseMemHandle)", allocation_calls_on_free, 0},
    {"cuMemUnmap", allocation_calls_on_unmap, 0},
    {"cuCtxEnablePeerAccess", peers_on_change, PEER_ENABLED},
    {"cuCtxDisablePeerAccess", peers_on_change, PEER_DISABLED},
    {"cuMemPoolSetAccess", peers_on_change, PEER_POOL_SHARED},

    {"cuFuncSetAttribute", refusals_on_set_attribute, 0},
    {"cuKernelSetAttribute", refusals_on_set_attribute, 2},
    {"cuGraphLaunch", launches_on_launch, FORM_GRAPH},
    {"cuLaunch", launches_on_launch, FORM_BARE},
    {"cuLaunchCooperativeKernel", launches_on_launch, FORM_COOPERATIVE},
    {"cuLaunchCooperativeKernelMultiDevice", launches_on_list, FORM_LIST},
    {"cuLaunchGrid?(Async)", launches_on_launch, FORM_GRID},
    {"cuLaunchKernel", launches_on_launch, FORM_PLAIN},
    {"cuLaunchKernelEx", launches_on_launch, FORM_CONFIG},

    {"cuStreamBegin@(Capture|Recapture)*", captures_on_begin, 0},
    {"cuStreamEndCapture*", captures_on_end, 0},

    {"cuCtxSynchronize", stream_work_on_context_sync, 0},
    {"cuStream@(Query|Synchronize)", stream_work_on_stream_sync, 0},
    {"cuStreamDestroy", stream_ends_on_destroy, 0},

    {"cuMemcpyDtoH", stream_work_on_copy_to_host, 0},
    {"cuMemcpy@(HtoD|HtoDAsync|DtoHAsync)", stream_work_on_copy, COPY_WITH_HOST},
    {"cuMemcpy?(DtoD)?(Async)", stream_work_on_copy, COPY_LINEAR},
    {"cuMemsetD*", stream_work_on_copy, COPY_MEMSET},
    {"cuMem@(cpy|set)*", stream_work_on_copy, COPY_OTHER},
    {"cu@(MemBatchDecompress|FabricCpyBatch)Async", stream_work_on_copy, COPY_OTHER},
    {"cuStream@(BatchMemOp|W*Value*)", stream_work_on_copy, COPY_OTHER},
    {"cu@(LaunchHostFunc|StreamAddCallback)", stream_work_on_pause, 0},
    {"cuWaitExternalSemaphoresAsync", stream_work_on_pause, 0},

    {"cuEventCreate", events_on_create, 0},
    {"cuEventRecord*", events_on_record, 0},
    {"cu?(Green)CtxRecordEvent", events_on_record_elsewhere, 0},
    {"cuEvent@(Query|Synchronize)", events_on_sync, 0},
    {"cuEventElapsedTime", events_on_sync, 2},
    {"cuEventDestroy", events_on_destroy, 0},
    {"cuStreamWaitEvent", events_on_stream_wait, 0},

    {"cuGraphAdd?(Kernel)Node", graph_sites_on_add_node, 0},
    {"cuGraphAddChildGraphNode", graph_sites_on_add_child, 0},
    {"cuGraph?(Kernel)NodeSetParams", graph_sites_on_set_node, 0},
    {"cuGraphClone", graph_sites_on_clone, 0},
    {"cuGraphDestroy", graph_sites_on_destroy, 0},
    {"cuGraphInstantiate", graphs_on_instantiate, FLAGS_NONE},
    {"cuGraphInstantiateWithFlags", graphs_on_instantiate, FLAGS_BY_VALUE},
    {"cuGraphInstantiateWithParams", graphs_on_instantiate, FLAGS_IN_PARAMS},
    {"cuGraphExecUpdate", graphs_on_update, 0},
    {"cuGraphExecChildGraphNodeSetParams", graphs_on_set_node, SETS_CHILD},
    {"cuGraphExecKernelNodeSetParams", graphs_on_set_node, SETS_KERNEL},
    {"cuGraphExecNodeSetParams", graphs_on_set_node, SETS_ANY},
    {"cuGraphExecDestroy", graphs_on_destroy, 0},
};

#define COPY_CHECKS (CHECKS_ON_GPU | CHECK_ADVICE)

/* While one of its checks is on, such a row's handler takes the place of the one above. */
static const struct check_row {
    unsigned checks;
    struct row row;
} check_rows[] = {
    {CHECKS_ON_GPU, {"cu@(?(Green)CtxCreate|DevicePrimaryCtxRetain)", memory_calls_on_context, 0}},
    {CHECKS_ON_GPU | CHECK_LEAKS, {"cuMemAlloc@(_v2|Pitch_v2|Managed|Host_v2)", memory_calls_on_allocate, 0}},
    {CHECKS_ON_GPU | CHECK_LEAKS, {"cuMem@(Alloc?(FromPool)Async|HostAlloc|Map)", memory_calls_on_allocate, 0}},
    {CHECKS_WITH_ZONES, {"cuMemFree@(_v2|Async)", memory_calls_on_free, 0}},
    {CHECK_UNINIT, {"cuMem@(FreeHost|HostUnregister)", memory_calls_on_free_host, 0}},
    {CHECKS_WITH_ZONES, {"cu@(Mem|Array?(3D)|MipmappedArray)Create", memory_calls_on_demand, 0}},
    {CHECKS_WITH_ZONES, {"cu@(@(Module|Library)Load*|CtxSetLimit)", memory_calls_on_demand, 0}},
    {CHECKS_WITH_ZONES, {"cuMem@(GetInfo|PoolTrimTo|PoolDestroy)", memory_calls_on_accounting, 0}},
    {CHECKS_WITH_ZONES, {"cuMemPoolCreate", redzones_on_pool_create, 0}},
    {CHECK_GUARDS, {"cu@(Ctx@(En|Dis)ablePeer|MemPoolSet)Access", memory_calls_on_peer_change, 0}},

    {CHECKS_WITH_ZONES, {"cu@(GraphLaunch|Launch*Kernel*)", memory_calls_on_launch, 0}},
    {CHECKS_ON_GPU, {"cu@(Ctx|Stream|Event)Synchronize", memory_calls_on_sync, INSPECT_LAUNCHED}},
    {CHECKS_ON_GPU, {"cu@(Stream|Event)Query", memory_calls_on_sync, INSPECT_FINISHED}},

    {COPY_CHECKS, {"cuMemcpy?(DtoD|DtoH|HtoD)?(Async)", memory_copies_on_transfer, TRANSFER_COPY}},
    {COPY_CHECKS, {"cuMemcpy*", memory_copies_on_transfer, TRANSFER_OTHER}},
    {CHECKS_WITH_ZONES, {"cuMemsetD8?(Async)", memory_copies_on_transfer, TRANSFER_MEMSET_8}},
    {CHECKS_WITH_ZONES, {"cuMemsetD16?(Async)", memory_copies_on_transfer, TRANSFER_MEMSET_16}},
    {CHECKS_WITH_ZONES, {"cuMemsetD32?(Async)", memory_copies_on_transfer, TRANSFER_MEMSET_32}},
    {CHECKS_WITH_ZONES, {"cuMemset*", memory_copies_on_transfer, TRANSFER_OTHER}},
    {CHECKS_WITH_ZONES, {"cuStreamW*Value32", memory_copies_on_transfer, TRANSFER_WORD_32}},
    {CHECKS_WITH_ZONES, {"cuStreamW*Value64", memory_copies_on_transfer, TRANSFER_WORD_64}},
    {CHECKS_WITH_ZONES, {"cuStreamBatchMemOp", memory_copies_on_transfer, TRANSFER_WORDS}},
    {CHECKS_WITH_ZONES,
     {"cuGraph*Mem@(cpy|set)Node?(SetParams)", memory_copies_on_transfer, TRANSFER_OTHER | COPY_IS_NODE}},
    {CHECKS_WITH_ZONES,
     {"cuGraph@(AddNode|?(Exec)NodeSetParams)", memory_copies_on_transfer, TRANSFER_NODE | COPY_IS_NODE}},

    {CHECKS_WITH_ZONES, {"cuPointerGetAttribute", true_bounds_on_attribute, 0}},
    {CHECKS_WITH_ZONES, {"cuPointerGetAttributes", true_bounds_on_attributes, 0}},
    {CHECKS_WITH_ZONES, {"cuPointerSetAttribute", true_bounds_on_set_attribute, 0}},
    {CHECKS_WITH_ZONES, {"cuMemGetAddressRange_v2", true_bounds_on_range, 0}},
    {CHECKS_WITH_ZONES, {"cuMemPoolGetAttribute", true_bounds_on_pool_attribute, 0}},
    {CHECKS_WITH_ZONES, {"cuIpcGetMemHandle", true_bounds_on_export, 0}},
};

static bool is_for(const struct row *row, const struct api_function *function) {
    const char *call = api_call(function);
    const char *symbol = strcmp(api_symbol(function), call) == 0 ? NULL : api_symbol(function);
    return glob_matches(row->call, call) || glob_matches(row->call, symbol);
}

void handlers_attach(struct hook *hook) {
    const struct api_function *function = hook->function;
    if (function->major != API_DRIVER) return;
    for (const struct row *row = rows; !hook->handler && row < rows + COUNT_OF(rows); row++) {
        if (!is_for(row, function)) continue;
        hook->handler = row->handler;
        hook->variant = row->variant;
    }
    for (const struct check_row *check = check_rows; check < check_rows + COUNT_OF(check_rows); check++) {
        if (!settings_check(check->checks) || !is_for(&check->row, function)) continue;
        hook->tracker = hook->handler;
        hook->handler = check->row.handler;
        hook->check_variant = check->row.variant;
        break;
    }
    if (!hook->handler) return;
    int stream_index = args_index(function, "hStream");
    hook->per_thread = api_is_per_thread(function);
    hook->stream_index = (int8_t)(stream_index >= 0 ? stream_index : args_index(function, "stream"));
}
