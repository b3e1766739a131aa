#include "diagnose/explainers.h"

#include "diagnose/diagnosers.h"
#include "stack/cpython.h"

#define LAUNCHES "*@(Launch*Kernel*|Node|NodeSetParams)"
#define BAD_SHAPE CODE_INVALID_VALUE, CODE_INVALID_CONFIGURATION

/* Calls are for glob_matches. */
static const struct row {
    const char *calls;
    int codes[9];
    explainer *explain;
} rows[] = {
    {"*", {CODE_NOT_INITIALIZED}, explain_fork},
    {"*",
     {CODE_STUB_DRIVER, CODE_NO_DRIVER, CODE_CALL_TOO_NEW, CODE_PTX_TOO_NEW, CODE_DRIVER_MISMATCH,
      CODE_NO_FORWARD_COMPATIBILITY},
     explain_no_driver},
    {"*", {CODE_OUT_OF_MEMORY}, explain_out_of_memory},
    {"*", {CODE_NO_KERNEL_IMAGE}, explain_kernel_image},
    {"*BeginCapture*", {CODE_CAPTURE_UNSUPPORTED}, explain_capture_of_default},
    {"!(*Begin*)",
     {CODE_CAPTURE_UNSUPPORTED, CODE_CAPTURE_INVALIDATED, CODE_CAPTURE_MERGE, CODE_CAPTURE_UNMATCHED,
      CODE_CAPTURE_UNJOINED, CODE_CAPTURE_ISOLATION, CODE_LEGACY_STREAM_IN_CAPTURE, CODE_CAPTURED_EVENT,
      CODE_CAPTURE_WRONG_THREAD},
     explain_capture},
    {"@(cuda@(SetDevice|InitDevice|GetDeviceProperties)|cuDeviceGet)", {CODE_INVALID_DEVICE}, explain_device_number},
    {"*@(Launch*Kernel*|EventRecord*|EventElapsedTime)", {CODE_INVALID_HANDLE}, explain_wrong_device},

    {"@(cudaMalloc*|cudaHostAlloc|cuMemAlloc*|cuMemHostAlloc|cu?(da)@(Stream|Event|Graph)Create*|"
     "cudaGetDevice?(Count|Properties))",
     {CODE_INVALID_VALUE},
     explain_null_result},
    {"*Mem@(cpy|set)!(*GetParams)", {CODE_INVALID_VALUE, CODE_INVALID_PITCH, CODE_INVALID_DIRECTION}, explain_copy},
    {"cudaMemcpy*Symbol*", {CODE_INVALID_SYMBOL}, explain_bad_symbol},
    {"@(cu@(da|Mem)@(Free?(Async|Host)|HostUnregister)|*IpcCloseMemHandle|cuMemUnmap)",
     {CODE_INVALID_VALUE, CODE_NOT_REGISTERED, CODE_NOT_SUPPORTED},
     explain_free},

    {LAUNCHES, {BAD_SHAPE, CODE_COOPERATIVE_TOO_LARGE}, explain_shape},
    {"@(" LAUNCHES "|*@(Func|Kernel)SetAttribute*)", {BAD_SHAPE, CODE_OUT_OF_RESOURCES}, explain_shared_memory},
    {LAUNCHES, {BAD_SHAPE, CODE_OUT_OF_RESOURCES}, explain_threads},
};

static bool applies(const struct row *row, const struct failed_call *failed) {
    for (size_t i = 0; i < COUNT_OF(row->codes); i++) {
        if (row->codes[i] == failed->code) return glob_matches(row->calls, failed->name);
    }
    return false;
}

void explain_call(const struct call *call, int code, int runtime_version, struct explanation *explanation) {
    const struct api_function *function = call->hook->function;
    struct failed_call failed = {
        .call = call,
        .name = call_name(call),
        .code = code,
        .runtime_version = runtime_version,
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
