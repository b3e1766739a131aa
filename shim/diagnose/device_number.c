#include "diagnose/device_number.h"

#include <stdlib.h>

#include "diagnose/explainers.h"
#include "process/driver.h"

static bool explain_number(int asked, struct explanation *explanation) {
    int count = 0;
    if (DRIVER(cuDeviceGetCount, &count) != CODE_SUCCESS || count == 0 || (asked >= 0 && asked < count)) return false;
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    explain_as(explanation, CAUSE_NO_SUCH_GPU, "there is no GPU %d: this process sees %s", asked,
               count == 1 ? "only GPU 0" : phrase("GPUs 0 to %d", count - 1).chars);
    return explain_hint(
        explanation, "pass a number below what cudaGetDeviceCount gives%s",
        visible ? phrase("; CUDA_VISIBLE_DEVICES=%s is set, and its GPUs are numbered from 0", visible).chars : "");
}

bool explain_device_number(const struct failed_call *failed, struct explanation *explanation) {
    bool takes_host = failed_is(failed, "*Mem@(Advise|Prefetch*)"); /* as -1, or ignores the number */
    for (const struct arg *arg = failed->args; arg < failed->args + failed->arg_count; arg++) {
        bool is_gpu = arg->type == ARG_SIGNED && glob_matches("@(dev?(ice)|ordinal|*Dev?(ice))", arg->name);
        if (takes_host && ((int)arg->number == -1 || failed->code != CODE_INVALID_DEVICE)) continue;
        if (is_gpu && explain_number((int)arg->number, explanation)) return true;
    }
    return false;
}

bool explain_location(const struct failed_call *failed, const char *name, struct memory_location location,
                      struct explanation *explanation) {
    if (location.type == LOCATION_DEVICE) return explain_number(location.id, explanation);
    if (location.type != LOCATION_NONE && api_constant("cudaMemLocationType", location.type)) return false;
    explain_as(explanation, CAUSE_BAD_VALUE, "%s.type is %d, which names no location", name, location.type);
    return explain_hint(explanation, "for a GPU, set it to %s, and %s.id to the GPU's number",
                        failed_spelling(failed, "cudaMemLocationTypeDevice", "CU_MEM_LOCATION_TYPE_DEVICE"), name);
}

bool explain_peer(const struct failed_call *failed, struct explanation *explanation) {
    void *context = (void *)failed_word(failed, "peerContext");
    const struct gpu *gpu = contexts_gpu(context);
    if (!failed->gpu || (!failed->is_runtime && !gpu)) return false;
    int peer = gpu ? gpu->index : (int)failed_word(failed, "peerDevice");
    if (peer == failed->gpu->index) {
        explain_as(explanation, CAUSE_NO_PEER_ACCESS, "the peer is GPU %d, which is the current device itself", peer);
        return explain_hint(explanation,
                            "skip the pair in which both are the same; a GPU always reaches its own memory");
    }
    if (failed->code != CODE_NO_PEER_ACCESS) return false;
    explain_as(explanation, CAUSE_NO_PEER_ACCESS, "GPU %d has no direct way to the memory of GPU %d",
               failed->gpu->index, peer);
    return explain_hint(explanation,
                        "ask cudaDeviceCanAccessPeer first, and else copy with cudaMemcpyPeer, which works without; "
                        "nvidia-smi topo -p2p r shows the pairs");
}
