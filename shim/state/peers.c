#include "state/peers.h"

#include "api/cuda_abi.h"

/* A count, since several contexts can be on one GPU. */
static _Atomic int8_t ways[GPUS_MAX][GPUS_MAX];
static atomic_bool any_pool_is_shared;

int peers_on_change(struct call *call) {
    int code = call_real(call);
    if (code != CODE_SUCCESS) return code;
    if (call->hook->variant == PEER_POOL_SHARED) {
        any_pool_is_shared = true;
        return code;
    }
    const struct gpu *from = contexts_gpu(contexts_current());
    const struct gpu *to = contexts_gpu(call_pointer(call, 0));
    if (from && to) ways[from->index][to->index] += call->hook->variant == PEER_ENABLED ? 1 : -1;
    return code;
}

bool peers_shut_out(const struct gpu *gpu, const struct allocation *allocation) {
    if (!gpu || allocation->gpu < 0 || allocation->gpu >= GPUS_MAX || allocation->gpu == gpu->index) return false;
    if (allocation->kind == ALLOCATION_STREAM_ORDERED) return !any_pool_is_shared;
    return (allocation->kind == ALLOCATION_DEVICE || allocation->kind == ALLOCATION_PITCHED) &&
           ways[gpu->index][allocation->gpu] == 0;
}

bool peers_can_reach(const struct gpu *from, const struct context *to) {
    struct allocation plain = {.kind = ALLOCATION_DEVICE, .gpu = (int16_t)to->gpu->index};
    struct allocation pooled = {.kind = ALLOCATION_STREAM_ORDERED, .gpu = plain.gpu};
    return !peers_shut_out(from, &plain) || !peers_shut_out(from, &pooled);
}
