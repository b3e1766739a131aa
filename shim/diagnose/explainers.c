#include "diagnose/explainers.h"

#include "diagnose/diagnosers.h"
#include "stack/cpython.h"

#define LAUNCHES "*@(Launch*Kernel*|Node|NodeSetParams)"
#define BAD_SHAPE CODE_INVALID_VALUE, CODE_INVALID_CONFIGURATION
#define BAD_ARGUMENT CODE_INVALID_VALUE, CODE_INVALID_HANDLE
#define REFUSED CODE_INVALID_VALUE, CODE_NOT_PERMITTED, CODE_NOT_SUPPORTED
#define BAD_CODE CODE_INVALID_IMAGE, CODE_INVALID_PTX, CODE_INVALID_SOURCE

/* Calls are for glob_matches. The first row whose explainer has something to say counts. */
static const struct row {
    const char *calls;
    int codes[9];
    explainer *explain;
} rows[] = {
    {"*", {CODE_NOT_INITIALIZED}, explain_fork},
    {"*", {CODE_NOT_INITIALIZED}, explain_no_init},
    {"*",
     {CODE_STUB_DRIVER, CODE_NO_DRIVER, CODE_CALL_TOO_NEW, CODE_PTX_TOO_NEW, CODE_DRIVER_MISMATCH,
      CODE_NO_FORWARD_COMPATIBILITY},
     explain_no_driver},
    {"*HostRegister",
     {REFUSED, CODE_ALREADY_REGISTERED, CODE_OUT_OF_MEMORY, CODE_OPERATING_SYSTEM},
     explain_registration},
    {"cuModuleLoad", {CODE_OUT_OF_MEMORY}, explain_load},
    {"*FromPoolAsync", {CODE_OUT_OF_MEMORY}, explain_full_pool},
    {"*", {CODE_OUT_OF_MEMORY}, explain_out_of_memory},
    {"*", {CODE_NO_KERNEL_IMAGE}, explain_kernel_image},
    {"*BeginCapture*", {CODE_CAPTURE_UNSUPPORTED}, explain_capture_of_default},
    {"!(*Begin*)",
     {CODE_CAPTURE_UNSUPPORTED, CODE_CAPTURE_INVALIDATED, CODE_CAPTURE_MERGE, CODE_CAPTURE_UNMATCHED,
      CODE_CAPTURE_UNJOINED, CODE_CAPTURE_ISOLATION, CODE_LEGACY_STREAM_IN_CAPTURE, CODE_CAPTURED_EVENT,
      CODE_CAPTURE_WRONG_THREAD},
     explain_capture},
    {"*@(Capture*|EventRecordWithFlags|StreamWaitEvent)", {CODE_ILLEGAL_STATE}, explain_capture_state},
    {"*", {CODE_NOT_PERMITTED}, explain_in_callback},
    {"cuCtxDestroy", {CODE_NO_CONTEXT}, explain_primary_context},
    {"*", {CODE_NO_CONTEXT}, explain_no_context},
    {"*", {CODE_CONTEXT_DESTROYED}, explain_ended_context},
    {"*", {CODE_INVALID_HANDLE, CODE_CONTEXT_DESTROYED, CODE_NO_CONTEXT}, explain_bad_handle},
    {"*", {CODE_INVALID_DEVICE, CODE_INVALID_VALUE}, explain_device_number},
    {"*@(Launch*Kernel*|EventRecord*|EventElapsedTime)", {CODE_INVALID_HANDLE}, explain_wrong_device},

    {"@(cudaMalloc*|cudaHostAlloc|cuMemAlloc*|cuMemHostAlloc|cu?(da)@(Stream|Event|Graph|MemPool)Create*|"
     "cudaGetDevice?(Count|Properties)|*@(ElapsedTime|GraphAdd*Node|GraphInstantiate*|GraphClone|Ipc@(Get|Open)*|"
     "HostGetDevicePointer|Create*Object|ObjectCreate|Array?(3D)Create|ModuleLoad*|LibraryLoad*|ModuleGetFunction|"
     "LibraryGetKernel)|cuMem@(Create|AddressReserve))",
     {BAD_ARGUMENT},
     explain_null_result},
    {"*Mem@(cpy|set)!(*GetParams)", {CODE_INVALID_DIRECTION}, explain_copy},
    {"*", {CODE_INVALID_VALUE, CODE_UNSUPPORTED_LIMIT}, explain_bad_value},
    {"*@(CreateTextureObject|TexObjectCreate)", {CODE_INVALID_HANDLE}, explain_bad_value},

    {"*EventElapsedTime", {CODE_INVALID_HANDLE, CODE_NOT_READY}, explain_elapsed_time},
    {"*EventCreate*", {CODE_INVALID_VALUE}, explain_event_flags},
    {"*IpcGetEventHandle", {BAD_ARGUMENT}, explain_event_export},
    {"*StreamDestroy", {BAD_ARGUMENT}, explain_default_stream},
    {"*@(Stream|KernelNode)SetAttribute", {CODE_INVALID_VALUE}, explain_access_window},
    {"@(*Set?(Device)Flags|cuCtxCreate)", {CODE_INVALID_VALUE}, explain_schedule},
    {"*SetLimit", {CODE_INVALID_VALUE, CODE_UNSUPPORTED_LIMIT}, explain_limit},
    {"*ablePeerAccess", {CODE_INVALID_VALUE, CODE_INVALID_DEVICE, CODE_NO_PEER_ACCESS}, explain_peer},

    {"*Graph!(*Add*)", {REFUSED}, explain_node},
    {"*Graph@(Add*Node*|*Dependencies)", {CODE_INVALID_VALUE}, explain_dependencies},
    {"*Graph*@(Kernel|Memset|Host)Node?(SetParams)", {BAD_ARGUMENT, CODE_INVALID_FUNCTION}, explain_node_parameters},
    {"*GraphInstantiate*", {CODE_INVALID_VALUE}, explain_cycle},
    {"*Graph@(Instantiate*|Clone|AddChildGraphNode|RemoveDependencies)", {REFUSED}, explain_graph_use},
    {"*GraphExecUpdate", {CODE_GRAPH_UPDATE_REFUSED}, explain_update},
    {"*GraphLaunch", {CODE_INVALID_VALUE}, explain_relaunch},

    {"*@(Mem@(Advise|PrefetchAsync|RangeGetAttribute*)|AttachMemAsync)",
     {CODE_INVALID_VALUE, CODE_INVALID_DEVICE, CODE_NOT_SUPPORTED},
     explain_managed},
    {"*Mem?(Pool)Create", {REFUSED, CODE_INVALID_DEVICE}, explain_properties},
    {"*Mem?(Pool)SetAccess", {REFUSED, CODE_INVALID_DEVICE}, explain_access_list},
    {"cuMem@(Create|Address*|Map|Unmap|SetAccess)", {REFUSED}, explain_virtual_range},
    {"*MemPool@(Destroy|ExportToShareableHandle)", {REFUSED}, explain_default_pool},
    {"*MemPoolSetAttribute", {CODE_INVALID_VALUE}, explain_pool_attribute},
    {"*ExportToShareableHandle", {REFUSED}, explain_export},
    {"*ImportFromShareableHandle", {REFUSED, CODE_INVALID_DEVICE, CODE_OPERATING_SYSTEM, CODE_UNKNOWN}, explain_import},
    {"*IpcOpen*", {BAD_ARGUMENT, CODE_NO_CONTEXT, CODE_MAP_FAILED}, explain_ipc_open},
    {"*", {REFUSED}, explain_memory_kind},
    {"*MemPoolExportPointer", {REFUSED}, explain_pointer_export},

    {"@(cudaMalloc*Array|cu*Array?(3D)Create)", {CODE_INVALID_VALUE, CODE_INVALID_CHANNELS}, explain_array},
    {"*Mipmapped*Level", {CODE_INVALID_VALUE}, explain_level},
    {"*@(Create*Object|@(Tex|Surf)ObjectCreate)",
     {BAD_ARGUMENT, CODE_INVALID_CHANNELS, CODE_INVALID_FILTER, CODE_INVALID_NORM},
     explain_texture},
    {"cuTensorMapEncodeTiled", {CODE_INVALID_VALUE}, explain_tensor_map},
    {"*Mem@(cpy|set)!(*GetParams)", {BAD_ARGUMENT, CODE_INVALID_PITCH}, explain_copy},
    {"cuda@(Memcpy*Symbol*|GetSymbol*)", {CODE_INVALID_SYMBOL}, explain_bad_symbol},
    {"@(cu@(da|Mem)@(Free?(Async|Host)|HostUnregister)|*IpcCloseMemHandle|cuMemUnmap)",
     {CODE_INVALID_VALUE, CODE_NOT_REGISTERED, CODE_NOT_SUPPORTED},
     explain_free},

    {"*@(ModuleLoad|LibraryLoad|LinkAdd)*", {BAD_CODE, CODE_FILE_NOT_FOUND, CODE_INVALID_VALUE}, explain_load},
    {"*Library*", {BAD_CODE}, explain_late_compile},
    {"*@(Module|Library)Get@(Function|Kernel|Global|Managed)", {CODE_NOT_FOUND}, explain_missing_name},
    {"*@(Module|Library)GetGlobal", {CODE_INVALID_VALUE}, explain_missing_name},
    {"cuda@(Launch*Kernel*|Func*|Occupancy*)", {CODE_INVALID_FUNCTION, CODE_INVALID_HANDLE}, explain_no_kernel},
    {LAUNCHES, {BAD_SHAPE, CODE_COOPERATIVE_TOO_LARGE}, explain_shape},
    {"@(" LAUNCHES "|*@(Func|Kernel)SetAttribute*)", {BAD_SHAPE, CODE_OUT_OF_RESOURCES}, explain_shared_memory},
    {LAUNCHES, {BAD_SHAPE, CODE_OUT_OF_RESOURCES}, explain_threads},
    {LAUNCHES, {CODE_INVALID_VALUE}, explain_kernel_arguments},
    {LAUNCHES, {BAD_SHAPE, CODE_INVALID_CLUSTER, CODE_NOT_SUPPORTED}, explain_cluster},
    {"cu?(da)@(Func|Kernel)SetAttribute*", {REFUSED}, explain_kernel_attribute},

    {"*", {CODE_INVALID_VALUE, CODE_INVALID_FUNCTION, CODE_NOT_FOUND}, explain_bad_handle},
};

static bool applies(const struct row *row, const struct failed_call *failed) {
    for (size_t i = 0; i < COUNT_OF(row->codes); i++) {
        if (row->codes[i] == failed->code) return glob_matches(row->calls, failed->name);
    }
    return false;
}

void explain_call(const struct failure *failure, struct explanation *explanation) {
    const struct call *call = failure->call;
    const struct api_function *function = call->hook->function;
    struct failed_call failed = {
        .call = call,
        .name = call_name(call),
        .code = failure->code,
        .stack = &failure->stack,
        .runtime_version = failure->runtime_version,
        .is_runtime = function->major != API_DRIVER,
        .in_python = cpython_is_present(),
        .gpu = contexts_gpu(contexts_current()),
    };
    failed.arg_count = args_decode(function, call->args, failed.args);
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (applies(row, &failed) && row->explain(&failed, explanation)) break;
    }
    diagnosers_explain_call(&failed, explanation);
    for (const struct arg *arg = failed.args; arg < failed.args + failed.arg_count; arg++) {
        if (arg->type == ARG_POINTER) explain_address(explanation, arg->name, arg->number, history_clock() + 1);
    }
}
