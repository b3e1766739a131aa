#include "checks/memory/true_bounds.h"

#include "api/memory_abi.h"
#include "checks/memory/zone_table.h"
#include "process/driver.h"
#include "state/captures.h"
#include "state/notices.h"
#include "state/own_calls.h"
#include "state/streams.h"

static bool is_out_of_range(const struct transfer *transfer, const struct side *side) {
    struct padded_view view;
    if (!side_has_address(side) || !padded_find(side_start(side), &view)) return false;
    uint64_t span = transfer_span(transfer, side);
    return span > 0 && (view.is_hidden || span > allocation_end(&view.allocation) - side_start(side));
}

/* The driver does not check a memset that it captures. */
int true_bounds_check(const struct call *call, const struct transfer *transfer) {
    if (!is_out_of_range(transfer, &transfer->dst) && !is_out_of_range(transfer, &transfer->src)) return CODE_SUCCESS;
    int state = captures_check(streams_argument(call));
    if (state == STREAM_CAPTURING && strstr(call_name(call), "Memset")) return CODE_SUCCESS;
    return api_code_is_sticky(state) ? state : CODE_INVALID_VALUE;
}

/* Makes a call that asks about the address in this argument. `view` has a size of 0 unless that is in held memory. */
static int ask(struct op *op, int index, struct padded_view *view) {
    struct call *call = op->call;
    *view = (struct padded_view){0};
    padded_find(call_word(call, index), view);
    return view->is_hidden ? call_real_with(call, index, NOWHERE) : op_next(op);
}

static void correct(const struct padded_view *view, uintptr_t address, int attribute, uintptr_t *value) {
    const struct allocation *allocation = &view->allocation;
    if (!allocation->size || !value) return;
    if (view->is_hidden) {
        if (attribute == POINTER_ON_HOST && *value == NOWHERE) *value = address;
        return;
    }
    if (attribute == POINTER_RANGE_START) *value = allocation->start;
    if (attribute == POINTER_RANGE_SIZE) *value = allocation->size;
    if (attribute == POINTER_CONTEXT && view->is_guarded && allocation->owner)
        *value = (uintptr_t)allocation->owner->handle;
}

int true_bounds_on_attribute(struct op *op) {
    struct call *call = op->call;
    struct padded_view view;
    int code = ask(op, 2, &view);
    if (code == CODE_SUCCESS) correct(&view, call_word(call, 2), (int)call_word(call, 1), call_pointer(call, 0));
    return code;
}

int true_bounds_on_attributes(struct op *op) {
    struct call *call = op->call;
    struct padded_view view;
    int code = ask(op, 3, &view);
    const int *attributes = call_pointer(call, 1);
    uintptr_t *const *values = call_pointer(call, 2);
    for (unsigned i = 0; code == CODE_SUCCESS && i < (unsigned)call_word(call, 0); i++) {
        correct(&view, call_word(call, 3), attributes[i], values[i]);
    }
    return code;
}

/* RDMA begins with this attribute. Mapped memory, as a guarded allocation is, can get it only from its context's flags.
 */
int true_bounds_on_set_attribute(struct op *op) {
    struct call *call = op->call;
    struct padded_view view;
    int code = ask(op, 2, &view);
    bool is_refused = code == CODE_NOT_SUPPORTED && view.is_guarded && view.allocation.owner;
    if (!is_refused || (int)call_word(call, 1) != POINTER_SYNCS_COPIES) return code;
    if (!*(const uint8_t *)call_pointer(call, 0)) return CODE_SUCCESS;
    struct own_calls calls;
    unsigned flags;
    if (own_calls_enter(&calls, view.allocation.owner) && DRIVER(cuCtxGetFlags, &flags) == CODE_SUCCESS)
        code = DRIVER(cuCtxSetFlags, flags | CONTEXT_SYNCS_COPIES);
    own_calls_leave(&calls);
    return code;
}

int true_bounds_on_range(struct op *op) {
    struct call *call = op->call;
    struct padded_view view;
    int code = ask(op, 2, &view);
    if (code == CODE_SUCCESS) correct(&view, 0, POINTER_RANGE_START, call_pointer(call, 0));
    if (code == CODE_SUCCESS) correct(&view, 0, POINTER_RANGE_SIZE, call_pointer(call, 1));
    return code;
}

int true_bounds_on_pool_attribute(struct op *op) {
    struct call *call = op->call;
    int code = op_next(op);
    if (code != CODE_SUCCESS || (int)call_word(call, 1) != POOL_BYTES_IN_USE) return code;
    uint64_t *in_use = call_pointer(call, 2);
    zone_table_lock();
    FOR_EACH_CONTEXT(context) {
        if (zone_table_of(context))
            *in_use -= min_u64(*in_use, zone_table_excess_in(zone_table_of(context), call_pointer(call, 0)));
    }
    zone_table_unlock();
    return code;
}

/* The other process, checked or not, opens the handle at the offset that it holds. */
int true_bounds_on_export(struct op *op) {
    struct padded_view view;
    int code = ask(op, 1, &view);
    if (code != CODE_SUCCESS || !view.allocation.size) return code;
    struct ipc_memory *handle = call_pointer(op->call, 0);
    if (handle->size != view.held.end - view.held.start || handle->offset != view.held.start % GPU_PAGE) {
        return CODE_NOT_SUPPORTED;
    }
    handle->offset += (uint32_t)(view.allocation.start - view.held.start);
    handle->size = view.allocation.size;
    padded_note_export(view.allocation.start);
    notices_announce_work();
    return code;
}
