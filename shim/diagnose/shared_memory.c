/* More shared memory than the kernel has opted in to, or than the GPU has. */
#include <inttypes.h>

#include "diagnose/explainers.h"
#include "diagnose/integers.h"
#include "process/readable.h"
#include "state/kernels.h"
#include "state/refusals.h"

bool explain_shared_memory(const struct failed_call *failed, struct explanation *explanation) {
    const struct refusal *refusal = failed->call->refusal;
    if (!refusal) return false;
    uint32_t dynamic = refusal->shape.shared_bytes;
    int fixed = kernels_attribute(refusal->kernel, KERNEL_STATIC_SHARED);
    int allowed = kernels_attribute(refusal->kernel, KERNEL_DYNAMIC_SHARED_MAX);
    int most = contexts_gpu_attribute(failed->gpu, DEVICE_SHARED_MAX);
    if (fixed < 0 || allowed < 0 || most <= 0 || dynamic <= (uint32_t)allowed) return false;
    uint64_t total = (uint64_t)fixed + dynamic;
    bool could_fit = total <= (uint64_t)most;
    if (could_fit && refusal->what == REFUSED_LIMIT) return false;

    explain_as(explanation, CAUSE_SHARED_MEMORY,
               "each block needs %" PRIu64 " bytes of shared memory (%d static and %u dynamic), but %s %d", total,
               fixed, dynamic, could_fit ? "the kernel's limit is" : "this GPU has at most",
               could_fit ? fixed + allowed : most);
    uint64_t written = value_or(failed_number(failed, "sharedMem"), 0); /* the runtime drops its upper half */
    if (written > UINT32_MAX && readable((const void *)written, sizeof written)) {
        return explain_hint(explanation,
                            "the size looks like a pointer; a stream goes fourth: <<<blocks, threads, 0, stream>>>");
    }
    if ((int32_t)dynamic < 0) return explain_wrapped_int(explanation, dynamic);
    if (!could_fit) {
        bool needs_opt_in = allowed < most - fixed && refusal->what != REFUSED_LIMIT;
        return explain_hint(
            explanation, "ask for at most %d dynamic bytes; the size is for one block, not for the grid%s",
            most - fixed, needs_opt_in ? phrase("; more than %d also takes cudaFuncSetAttribute", allowed).chars : "");
    }
    return explain_hint(explanation,
                        "opt in before the launch: cudaFuncSetAttribute(kernel, "
                        "cudaFuncAttributeMaxDynamicSharedMemorySize, %u)%s; this GPU allows up to %d in all",
                        dynamic, failed->is_runtime ? "" : ", or cuFuncSetAttribute", most);
}
