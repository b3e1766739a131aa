/* An argument that is wrong by itself: unknown flags, a value outside its range, a null pointer. */
#include <inttypes.h>

#include "api/memory_abi.h"
#include "diagnose/explainers.h"

#define FLAGS "[Ff]lags"
#define SIZE "@(size|bytesize)"
#define INSTANTIATE_FLAGS                                                                                \
    "cudaGraphInstantiateFlagAutoFreeOnLaunch, DeviceLaunch or UseNodePriority; FlagUpload is only for " \
    "cudaGraphInstantiateWithParams"

enum test { HAS_ONLY_BITS, IS_ONE_OF, IS_NOT_ZERO, IS_MULTIPLE, POINTS_SOMEWHERE };

#define ONE_OF(a, b, c) IS_ONE_OF, 1 << (a) | 1 << (b) | 1 << (c)

/* Calls and arguments are for glob_matches. The first rule that the call breaks counts. */
static const struct rule {
    const char *calls, *arg;
    enum test test;
    uint32_t operand;
    const char *fix, *driver_fix; /* what to pass; the second is null where it is the same */
} rules[] = {
    {"cu?(da)EventCreate?(WithFlags)", FLAGS, HAS_ONLY_BITS, 7,
     "0, or any of cudaEventBlockingSync, cudaEventDisableTiming and cudaEventInterprocess",
     "0, or any of CU_EVENT_BLOCKING_SYNC, CU_EVENT_DISABLE_TIMING and CU_EVENT_INTERPROCESS"},
    {"*EventRecordWithFlags", FLAGS, HAS_ONLY_BITS, 1, "0 or cudaEventRecordExternal", "0 or CU_EVENT_RECORD_EXTERNAL"},
    {"*StreamWaitEvent", FLAGS, HAS_ONLY_BITS, 1, "0 or cudaEventWaitExternal", "0 or CU_EVENT_WAIT_EXTERNAL"},
    {"*StreamCreateWithPriority", FLAGS, HAS_ONLY_BITS, 1, "0 or cudaStreamNonBlocking, and the priority after it",
     "0 or CU_STREAM_NON_BLOCKING, and the priority after it"},
    {"cu?(da)StreamCreate*", FLAGS, HAS_ONLY_BITS, 1, "0 or cudaStreamNonBlocking", "0 or CU_STREAM_NON_BLOCKING"},
    {"*HostRegister", FLAGS, HAS_ONLY_BITS, 15, "0, or any of cudaHostRegisterPortable, Mapped, IoMemory and ReadOnly",
     "0, or any of CU_MEMHOSTREGISTER_PORTABLE, DEVICEMAP, IOMEMORY and READ_ONLY"},
    {"*HostAlloc", FLAGS, HAS_ONLY_BITS, 7, "0, or any of cudaHostAllocPortable, Mapped and WriteCombined",
     "0, or any of CU_MEMHOSTALLOC_PORTABLE, DEVICEMAP and WRITECOMBINED"},
    {"*llocManaged", FLAGS, ONE_OF(ATTACH_GLOBAL, ATTACH_HOST, ATTACH_HOST), "cudaMemAttachGlobal or cudaMemAttachHost",
     "CU_MEM_ATTACH_GLOBAL or CU_MEM_ATTACH_HOST"},
    {"*StreamAttachMemAsync", FLAGS, ONE_OF(ATTACH_GLOBAL, ATTACH_HOST, ATTACH_SINGLE),
     "one of cudaMemAttachGlobal, Host and Single", "one of CU_MEM_ATTACH_GLOBAL, HOST and SINGLE"},
    {"*IpcOpenMemHandle", FLAGS, IS_ONE_OF, 1 << 1, "cudaIpcMemLazyEnablePeerAccess",
     "CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS"},
    {"*GraphInstantiate?(WithFlags)", FLAGS, HAS_ONLY_BITS, 13, "0, or any of " INSTANTIATE_FLAGS,
     "0, or any of CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH, DEVICE_LAUNCH and USE_NODE_PRIORITY; FLAG_UPLOAD "
     "is only for cuGraphInstantiateWithParams"},
    {"cudaMallocArray", FLAGS, HAS_ONLY_BITS, 0xca,
     "0, or any of cudaArraySurfaceLoadStore, TextureGather, Sparse and DeferredMapping; layers and cubemaps take "
     "cudaMalloc3DArray",
     NULL},
    {"cudaMalloc@(3D|Mipmapped)Array", FLAGS, HAS_ONLY_BITS, 0x1ff,
     "0, or any of cudaArrayLayered, SurfaceLoadStore, Cubemap, TextureGather, Sparse and DeferredMapping", NULL},
    {"@(cudaSetDeviceFlags|cuDevicePrimaryCtxSetFlags|cuCtx@(Create|SetFlags))", FLAGS, HAS_ONLY_BITS, 0xff,
     "one cudaDeviceSchedule flag, and any of cudaDeviceMapHost, LmemResizeToMax and SyncMemops",
     "one CU_CTX_SCHED flag, and any of the other CU_CTX flags"},
    {"@(cuInit|*@(StreamAddCallback|HostGetDevicePointer|MemPrefetchAsync|EnablePeerAccess|GraphCreate|ShareableHandle)"
     "|"
     "cuMem@(Create|Map|AddressReserve))",
     FLAGS, HAS_ONLY_BITS, 0, "0", NULL},

    {"@(*HostRegister|cuMem@(Alloc?(Managed)|Create|AddressReserve|Map|Unmap|SetAccess))", SIZE, IS_NOT_ZERO, 0,
     "the size in bytes, and skip the call when there are none", NULL},
    {"*Mem@(Advise|PrefetchAsync|RangeGetAttribute*)", "count", IS_NOT_ZERO, 0,
     "the size in bytes, and skip the call when there are none", NULL},
    {"cuMemSetAccess", "count", IS_NOT_ZERO, 0, "the number of descriptors", NULL},
    {"cuMemAllocPitch", "@(WidthInBytes|Height)", IS_NOT_ZERO, 0, "at least 1, and skip an empty allocation", NULL},
    {"cuMemAllocPitch", "ElementSizeBytes", ONE_OF(4, 8, 16), "4, 8 or 16; 4 also serves smaller elements", NULL},
    {"cu@(MemsetD?(2D)32*|Stream*Value32)", "@(dstDevice|addr)", IS_MULTIPLE, 4, "an address that is aligned so", NULL},
    {"cuMemsetD?(2D)16*", "dstDevice", IS_MULTIPLE, 2, "an address that is aligned so", NULL},
    {"cuStream*Value64", "addr", IS_MULTIPLE, 8, "an address that is aligned so", NULL},
    {"cuMemsetD2D32*", "dstPitch", IS_MULTIPLE, 4, "the pitch in bytes, as cuMemAllocPitch gave it", NULL},
    {"cuMemsetD2D16*", "dstPitch", IS_MULTIPLE, 2, "the pitch in bytes, as cuMemAllocPitch gave it", NULL},

    {"*@(LaunchHostFunc|StreamAddCallback)", "@(fn|callback)", POINTS_SOMEWHERE, 0, "the function to call", NULL},
    {"*StreamGet@(Priority|Flags|Id)", "@(priority|flags|streamId)", POINTS_SOMEWHERE, 0,
     "the address of a variable, with &", NULL},
    {"*@(Module|Library)Get*", "name", POINTS_SOMEWHERE, 0, "the symbol's name", NULL},
    {"*@(Module|Library)Load*", "@(image|code|fatCubin|fname|fileName)", POINTS_SOMEWHERE, 0,
     "the code, or the file's name; see that reading or compiling it succeeded", NULL},
    {"*@(MemCreate|MemPoolCreate|Array?(3D)Create|Malloc*Array|Memcpy[23]D*|Graph*Node*|Tex*Object*|Surf*Object*)",
     "@(prop|poolProps|desc|pAllocateArray|p|pCopy|*Params|pResDesc)", POINTS_SOMEWHERE, 0,
     "the address of a struct that is zeroed and then filled in", NULL},
    {"*@(CreateTextureObject|TexObjectCreate)", "pTexDesc", POINTS_SOMEWHERE, 0,
     "the address of a struct; a zeroed one gives the defaults", NULL},
};

static bool breaks(const struct rule *rule, const struct arg *arg, struct explanation *explanation) {
    uint64_t value = arg->number;
    bool is_flags = glob_matches(FLAGS, arg->name);
    if (rule->test == HAS_ONLY_BITS && value & ~(uint64_t)rule->operand) {
        uint64_t unknown = value & ~(uint64_t)rule->operand;
        explain_as(explanation, CAUSE_BAD_FLAGS, "%s is 0x%" PRIx64 ", %s", arg->name, value,
                   !rule->operand     ? "but this call takes none"
                   : unknown == value ? "which is no flag of this call"
                                      : phrase("and 0x%" PRIx64 " is no flag of this call", unknown).chars);
    } else if (rule->test == IS_ONE_OF && (value > 31 || !(rule->operand >> value & 1))) {
        explain_as(explanation, is_flags ? CAUSE_BAD_FLAGS : CAUSE_BAD_VALUE,
                   "%s is %" PRIu64 ", which this call does not take", arg->name, value);
    } else if (rule->test == IS_NOT_ZERO && !value) {
        explain_as(explanation, CAUSE_BAD_VALUE, "%s is 0, which this call does not take", arg->name);
    } else if (rule->test == IS_MULTIPLE && value % rule->operand) {
        explain_as(explanation, CAUSE_MISALIGNED, "%s is %s, which is not a multiple of %u", arg->name,
                   args_format(arg).chars, rule->operand);
    } else if (rule->test == POINTS_SOMEWHERE && arg->type == ARG_POINTER && !value) {
        explain_as(explanation, CAUSE_NULL_POINTER, "%s is a null pointer", arg->name);
    } else {
        return false;
    }
    return true;
}

/* A value of an enum is decoded as a number only where it is none of the constants. */
static bool explain_no_constant(const struct failed_call *failed, const struct arg *arg,
                                struct explanation *explanation) {
    const char *params = args_params(failed->call->hook->function);
    const char *type = strstr(params, phrase("%s=", arg->name).chars) + strlen(arg->name) + 1;
    if (arg->type != ARG_SIGNED || !glob_matches("@(CU|cuda)*", type) || strstr(arg->name, "andleType")) return false;
    int length = (int)strcspn(type, "@");
    explain_as(explanation, CAUSE_BAD_VALUE, "%s is %d, which is no %.*s", arg->name, (int)arg->number, length, type);
    return explain_hint(explanation, "pass one of the constants of %.*s, and check the order of the arguments", length,
                        type);
}

bool explain_bad_value(const struct failed_call *failed, struct explanation *explanation) {
    const struct arg *end = failed->args + failed->arg_count;
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (!failed_is(failed, rule->calls)) continue;
        for (const struct arg *arg = failed->args; arg < end; arg++) {
            if (!glob_matches(rule->arg, arg->name) || !breaks(rule, arg, explanation)) continue;
            return explain_hint(explanation, "pass %s",
                                failed_spelling(failed, rule->fix, rule->driver_fix ? rule->driver_fix : rule->fix));
        }
    }
    for (const struct arg *arg = failed->args; arg < end; arg++) {
        if (explain_no_constant(failed, arg, explanation)) return true;
    }
    return false;
}
