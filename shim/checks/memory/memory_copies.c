#include "checks/memory/memory_copies.h"

#include "checks/advice/advice.h"
#include "checks/memory/overruns.h"
#include "checks/memory/true_bounds.h"
#include "checks/memory/uninit.h"
#include "process/settings.h"
#include "state/captures.h"
#include "state/streams.h"

static bool read_transfer(const struct call *call, size_t index, struct transfer *transfer) {
    return transfer_of_call(call, call->hook->check_variant & COPY_FORM_MASK, index, transfer);
}

/* An array is on the device, and an address that the driver does not know is in pageable memory. */
static enum copy_end end_of(const struct side *side, struct allocation *allocation) {
    if (!side_has_address(side)) return END_DEVICE;
    struct pointer pointer = pointer_look_up(side_start(side));
    *allocation = pointer.allocation;
    if (pointer.state != POINTER_LIVE) return END_PAGEABLE;
    return allocation->kind == ALLOCATION_PINNED || allocation->kind == ALLOCATION_REGISTERED ? END_PINNED
           : allocation->on_host                                                              ? END_OTHER
                                                                                              : END_DEVICE;
}

/* Returns whether the program's call waited for it. */
static bool check_copy(const struct call *call, const struct transfer *transfer) {
    if (transfer->src.kind == SIDE_ABSENT || !transfer_span(transfer, &transfer->src)) return false;
    struct allocation to = {0};
    struct allocation from = {0};
    enum copy_end dst = end_of(&transfer->dst, &to);
    enum copy_end src = end_of(&transfer->src, &from);
    bool is_async = call->hook->stream_index >= 0;
    if (is_async && settings_check(CHECK_ADVICE)) advice_check_copy(call, transfer, dst, src);
    if (src != END_DEVICE || (dst != END_PAGEABLE && dst != END_PINNED)) return false;
    if (settings_check(CHECK_UNINIT) && from.size)
        uninit_note_copy(call, transfer, &from, is_async && dst == END_PINNED);
    return !is_async;
}

int memory_copies_on_transfer(struct call *call) {
    struct transfer transfer;
    for (size_t i = 0; settings_check(CHECKS_WITH_ZONES) && read_transfer(call, i, &transfer); i++) {
        int code = true_bounds_check(call, &transfer);
        if (code != CODE_SUCCESS) return code;
    }
    int code = call_tracked(call);
    if (code != CODE_SUCCESS || call->hook->check_variant & COPY_IS_NODE || captures_include(streams_argument(call)))
        return code;
    bool has_waited = false;
    bool cares = call->hook->stream_index < 0 || settings_check(CHECK_UNINIT | CHECK_ADVICE);
    for (size_t i = 0; cares && read_transfer(call, i, &transfer); i++) has_waited |= check_copy(call, &transfer);
    if (has_waited) overruns_check(call, INSPECT_LAUNCHED);
    if (has_waited) uninit_check_finished(call);
    return code;
}
