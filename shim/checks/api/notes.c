#include "checks/api/notes.h"

#include "api/cuda_abi.h"
#include "stack/libraries.h"

enum caller { ANYONE, MODULE, FUNCTION };

enum { ANY_CODE = 0, FRAMES_SEARCHED = 12 };

#define KIND_OF_MEMORY "this is how to ask what kind of memory a pointer leads to"
#define NCCL_FUNCTIONS "nccl*"
#define HOUSEKEEPING "__cuda@(Register*|Unregister*|GetKernel|P*CallConfiguration|InitModule)"

/* Functions and calls are for glob_matches. A fault on the device never gets here. */
static const struct rule {
    enum caller by;
    int code;
    unsigned traits; /* a module has any of them */
    const char *function, *call;
    const char *reason;
} rules[] = {
    {ANYONE, CODE_SHUTTING_DOWN, 0, NULL, "*", "CUDA has already shut down, as it does at every exit"},
    {ANYONE, CODE_NOT_INITIALIZED, 0, NULL, "cu@(@(Library|Module)Unload|DevicePrimaryCtxRelease)",
     "a forked child runs its parent's clean-up"},
    {ANYONE, CODE_NO_CONTEXT, 0, NULL, "cuCtxGet@(Device|ApiVersion)",
     "this is how to ask whether the thread has a context"},
    {ANYONE, CODE_NO_KERNEL_IMAGE, 0, NULL, "cuLibraryGetKernel",
     "runtimes ask about kernels that may never be launched"},
    {ANYONE, CODE_NOT_FOUND, 0, NULL, "cuGetProcAddress", "this is how to ask whether the driver has a function"},
    {ANYONE, CODE_INVALID_VALUE, 0, NULL, "cuGetProcAddress",
     "bindings ask for versions that are newer than the driver"},
    {ANYONE, ANY_CODE, 0, NULL, "cudaGetExportTable", "NVIDIA's libraries probe for their private tables"},
    {ANYONE, CODE_PEER_ALREADY_ENABLED, 0, NULL, "*EnablePeerAccess", "peer access is on, as was asked"},
    {ANYONE, CODE_PEER_NOT_ENABLED, 0, NULL, "*DisablePeerAccess", "peer access is off, as was asked"},
    {ANYONE, CODE_GRAPH_UPDATE_REFUSED, 0, NULL, "*GraphExecUpdate",
     "the caller is meant to instantiate the graph anew"},

    {MODULE, CODE_OUT_OF_MEMORY, LIBRARY_POOL, NULL, "*@([Aa]lloc|MemCreate)*",
     "the pool frees its cache and retries, or raises"},
    {MODULE, CODE_NO_DRIVER, LIBRARY_FRAMEWORK, NULL, "*@(GetDeviceCount|cuInit)",
     "the framework asks whether there is a GPU"},
    {MODULE, CODE_STUB_DRIVER, LIBRARY_FRAMEWORK, NULL, "*@(GetDeviceCount|cuInit)",
     "the framework asks whether there is a GPU"},
    {MODULE, CODE_NO_DEVICE, LIBRARY_FRAMEWORK, NULL, "*@(GetDeviceCount|cuInit)",
     "the framework asks whether there is a GPU"},
    {MODULE, CODE_NOT_FOUND, LIBRARY_FRAMEWORK, NULL, "cu@(Module|Library)GetGlobal",
     "the framework looks for an optional symbol"},
    {MODULE, CODE_NOT_FOUND, LIBRARY_NVIDIA, NULL, "cu@(Module|Library)Get*",
     "the library looks for an optional symbol"},
    {MODULE, ANY_CODE, LIBRARY_FRAMEWORK | LIBRARY_VENDOR, NULL, "cuLibraryGetKernel",
     "the library asks which of its kernels can run"},
    {MODULE, CODE_INVALID_VALUE, LIBRARY_FRAMEWORK | LIBRARY_VENDOR, NULL, "*DeviceGetAttribute",
     "the library asks for an attribute that is newer than the driver"},
    {MODULE, CODE_NO_KERNEL_IMAGE, LIBRARY_TRANSPORT, NULL, "*@(Func|Kernel)Get*",
     "the library asks which of its kernels can run"},
    {MODULE, CODE_INVALID_VALUE, LIBRARY_TRANSPORT, NULL,
     "cu@(PointerGetAttribute*|MemRetainAllocationHandle|MemGetAddressRange)",
     "the library asks what kind of memory a buffer is"},
    {MODULE, CODE_NO_CONTEXT, LIBRARY_TRANSPORT, NULL, "cu@(CtxSetFlags|PointerGetAttribute*)",
     "the library probes for a context"},
    {MODULE, CODE_NOT_PERMITTED, LIBRARY_TRANSPORT, NULL, "cuMemCreate",
     "the library tries fabric memory and falls back"},
    {MODULE, CODE_NOT_SUPPORTED, LIBRARY_TRANSPORT, NULL, "cuMemCreate",
     "the library tries fabric memory and falls back"},
    {MODULE, CODE_NOT_PERMITTED, LIBRARY_POOL, NULL, "cuMemCreate", "the pool tries fabric memory and falls back"},
    {MODULE, CODE_NO_DEVICE, LIBRARY_TRANSPORT, NULL, "*@(GetDeviceCount|cuInit)",
     "the library asks whether there is a GPU"},

    {FUNCTION, CODE_OUT_OF_MEMORY, 0, "cub::*CachingDeviceAllocator::*", "*", "the pool frees its cache and retries"},
    {FUNCTION, CODE_NO_KERNEL_IMAGE, 0, NCCL_FUNCTIONS, "*@(Func|Kernel)Get*",
     "NCCL asks which of its kernels can run"},
    {FUNCTION, ANY_CODE, 0, HOUSEKEEPING, "cu[!d]*", "the runtime keeps this error for the call that it affects"},
};

/* Only questions that have no other way to say no. A look-up by name or by index, such as cuModuleGetFunction, is not
 * among them: its caller goes on to use the result. */
static const struct question {
    int code;
    const char *call;
    const char *needs; /* the parameters that must not be null, or must be a constant that CUDA has */
    const char *reason;
} questions[] = {
    {CODE_INVALID_VALUE, "@(cuPointerGetAttribute|cudaPointerGetAttributes)", "@(data|attribute?(s))", KIND_OF_MEMORY},
    {CODE_NO_CONTEXT, "cuPointerGetAttribute?(s)", "@(data|attribute?(s))", KIND_OF_MEMORY},
    {CODE_INVALID_VALUE, "cu@(da|Mem)HostGetFlags", "pFlags", KIND_OF_MEMORY},
    {CODE_INVALID_VALUE, "cuMemRetainAllocationHandle", "handle", KIND_OF_MEMORY},
    {CODE_NOT_FOUND, "cuMemGetAddressRange", "dptr", KIND_OF_MEMORY},
    {CODE_INVALID_VALUE, "cu?(da)@(Func|Kernel)GetParamInfo", "@(func|kernel|paramOffset)",
     "this is how to count a kernel's parameters"},
    {CODE_INVALID_VALUE, "*ResourceViewDesc", "pResViewDesc", "this is how to ask whether a texture has a view"},
    {CODE_INVALID_VALUE, "cu@(Tex|Surf)RefGet@(Address|?(Mipmapped)Array)", "*",
     "this is how to ask what a reference is bound to"},
    {CODE_INVALID_VALUE, "cuGetError@(Name|String)", "pStr", "this is how to ask whether the driver knows a code"},
    {CODE_INVALID_VALUE, "cudaGetDriverEntryPointByVersion", "@(symbol|funcPtr)",
     "this is how to ask whether the driver is that new"},
    {CODE_UNSUPPORTED_LIMIT, "*GetLimit", "*", "this is how to ask whether the GPU has that limit"},
    {CODE_LEGACY_STREAM_IN_CAPTURE, "*Stream@(IsCapturing|GetCaptureInfo)", "",
     "this is how to ask whether a capture rules out the legacy stream"},
    {CODE_NO_DEVICE, "cudaGetDeviceCount", "count", "this is how to ask whether there is a GPU"},
};

NOINLINE static bool is_well_formed(const struct call *call, const char *needs) {
    struct arg args[ARGS_MAX];
    for (size_t i = 0, count = args_decode(call->hook->function, call->args, args); i < count; i++) {
        bool is_given = args[i].type == ARG_CONSTANT || (args[i].type == ARG_POINTER && args[i].number);
        if (!is_given && glob_matches(needs, args[i].name)) return false;
    }
    return true;
}

const char *notes_for_question(const struct call *call, int code) {
    if (code == API_CODE_TIMEOUT && api_waits_for_frame(call_name(call))) return "no frame came in time";
    for (const struct question *question = questions; question < questions + COUNT_OF(questions); question++) {
        if (question->code == code && glob_matches(question->call, call_name(call)))
            return is_well_formed(call, question->needs) ? question->reason : NULL;
    }
    return NULL;
}

static const char *reason_for(enum caller by, const char *caller, const char *call, int code) {
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (rule->by != by || (rule->code != ANY_CODE && rule->code != code)) continue;
        if (!glob_matches(rule->call, call)) continue;
        if (by == ANYONE ||
            (by == MODULE ? library_traits(caller) & rule->traits : glob_matches(rule->function, caller)))
            return rule->reason;
    }
    return NULL;
}

const char *notes_for_call(const char *call, int code) { return reason_for(ANYONE, NULL, call, code); }

const char *notes_for_module(const char *call, int code, const struct raw_stack *stack) {
    struct module module;
    if (!libraries_caller(stack, &module)) return NULL;
    if (libraries_in_housekeeping(stack, &module)) return reason_for(FUNCTION, "__cudaInitModule", call, code);
    return reason_for(MODULE, module.name, call, code);
}

const char *notes_for_function(const char *call, int code, struct stack stack) {
    const char *reason = NULL;
    for (size_t i = 0; !reason && i < stack.count && i < FRAMES_SEARCHED; i++) {
        reason = reason_for(FUNCTION, stack.frames[i].function, call, code);
    }
    return reason;
}

/* PyTorch's check of a call clears the error in its own library, whoever uses the macro. */
bool notes_clears_for(const char *reader, const char *setter) {
    return library_is(LIBRARY_ID_PYTORCH_MACROS, reader) ||
           library_traits(reader) & library_traits(setter) & LIBRARY_FRAMEWORK;
}
