/* The checks `redzones` and `guards`, which differ only in how they allocate: when the zones are inspected, and the
 * calls from which they are hidden. */
#include "checks/check.h"

#include "checks/memory/explanations.h"
#include "checks/memory/freeing.h"
#include "checks/memory/guards.h"
#include "checks/memory/memory_calls.h"
#include "checks/memory/overruns.h"
#include "checks/memory/redzones.h"
#include "checks/memory/true_bounds.h"
#include "checks/memory/upkeep.h"
#include "process/coverage.h"
#include "process/settings.h"
#include "report/lifetime.h"
#include "state/allocation_calls.h"
#include "state/captures.h"
#include "state/sticky.h"

/* Launches stay in their history until they are checked, so this must be well below HISTORY_MAX. */
enum { LAUNCHES_PER_CHECK = 1024 };

static bool start(void) {
    zone_table_start();
    inspection_start();
    return needs.finished_launches = true;
}

static int on_free(struct op *op) {
    struct padded_view view;
    if (op->free.kind != FREE_DEVICE || !padded_find(op->free.address, &view)) return op_next(op);
    int code = allocation_calls_free_by(op->call, freeing_free);
    if (code != CODE_SUCCESS) return code;
    struct inspection inspection = {.depth = INSPECT_FINISHED};
    if (!op->is_async) inspection.depth = view.is_exported ? INSPECT_ALL : INSPECT_LAUNCHED;
    if (!op->is_async) inspection.may_wait_for = view.allocation.owner;
    overruns_inspect(op->call, inspection);
    return code;
}

HOT static int on_launch(struct op *op) {
    static atomic_uint launches;
    int code = memory_calls_on_demand(op);
    if (code != CODE_SUCCESS || ++launches % LAUNCHES_PER_CHECK) return code;
    if (op->launches.items->stream) upkeep_before(op->launches.items->stream_handle, USE_ORDER);
    overruns_check(op->call, INSPECT_FINISHED);
    return code;
}

static int on_synchronize(struct op *op) {
    int code = op_next(op);
    if (code == CODE_SUCCESS) overruns_check(op->call, op->sync.is_query ? INSPECT_FINISHED : INSPECT_LAUNCHED);
    return code;
}

static int within_bounds(struct op *op, enum transfer_form form) {
    struct transfer transfer;
    for (size_t i = 0; transfer_of_call(op->call, form, i, &transfer); i++) {
        int code = true_bounds_check(op->call, &transfer);
        if (code != CODE_SUCCESS) return code;
    }
    return op_next(op);
}

static int on_transfer(struct op *op) { return within_bounds(op, op->call->hook->form); }
static int on_word_32(struct op *op) { return within_bounds(op, TRANSFER_WORD_32); }
static int on_word_64(struct op *op) { return within_bounds(op, TRANSFER_WORD_64); }
static int on_words(struct op *op) { return within_bounds(op, TRANSFER_WORDS); }
static int on_transfer_node(struct op *op) { return within_bounds(op, TRANSFER_OTHER); }
static int on_any_node(struct op *op) { return within_bounds(op, TRANSFER_NODE); }

/* A synchronous copy to the host is a synchronization too. */
static int on_copy(struct op *op) {
    int code = on_transfer(op);
    struct transfer transfer;
    bool may_have_waited = code == CODE_SUCCESS && !op->is_async && !captures_include(op->stream);
    if (may_have_waited && op_transfer(op, 0, &transfer) && transfer_to_host(&transfer, &(struct allocation){0}, NULL))
        overruns_check(op->call, INSPECT_LAUNCHED);
    return code;
}

static int on_peer_change(struct op *op) {
    int code = op_next(op);
    if (code == CODE_SUCCESS && settings_check(CHECK_GUARDS)) guards_follow_peers();
    return code;
}

static void on_synchronized(const struct notice *notice) { overruns_check(notice->call, INSPECT_FINISHED); }

/* Both can be null. The context's quarantine is emptied, since a pool's allocations would outlive it. */
static void inspect_last(const struct call *call, const struct context *ending) {
    if (!sticky_is_standing()) upkeep_finish();
    struct inspection inspection = {.depth = INSPECT_ALL, .may_wait_for = ending, .empties = true};
    if (overruns_inspect(call, inspection).is_complete || sticky_is_standing()) return;
    FOR_EACH_STREAM(stream) {
        if (history_is_checked(&stream->history)) continue;
        coverage_add_gap("the GPU could not run the last check", "overruns by the last launches");
    }
}

static void on_final_sync(UNUSED const struct notice *notice) { inspect_last(NULL, NULL); }

/* The memory that a green context's launches wrote outlives them, so it is checked while they are still known. */
static void on_context_ending(const struct notice *notice) {
    if (!lifetime_is_running()) return;
    if (zone_table_of(notice->context)) inspect_last(notice->call, notice->context);
    if (notice->context->kind == CONTEXT_GREEN) overruns_check(notice->call, INSPECT_LAUNCHED);
}

static const struct call_row calls[] = {
    {CALLS_THAT_CREATE, memory_calls_on_demand},
    {CALLS_THAT_SET_UP, memory_calls_on_demand},
    {"cuMem@(GetInfo|PoolTrimTo|PoolDestroy)", memory_calls_on_accounting},
    {"cuMemPoolCreate", redzones_on_pool_create},
    {"cu@(Ctx@(En|Dis)ablePeer|MemPoolSet)Access", on_peer_change},
    {"cuStreamW*Value32", on_word_32},
    {"cuStreamW*Value64", on_word_64},
    {"cuStreamBatchMemOp", on_words},
    {"cuGraph*Mem@(cpy|set)Node?(SetParams)", on_transfer_node},
    {"cuGraph@(AddNode|?(Exec)NodeSetParams)", on_any_node},
    {"cuPointerGetAttribute", true_bounds_on_attribute},
    {"cuPointerGetAttributes", true_bounds_on_attributes},
    {"cuPointerSetAttribute", true_bounds_on_set_attribute},
    {"cuMemGetAddressRange_v2", true_bounds_on_range},
    {"cuMemPoolGetAttribute", true_bounds_on_pool_attribute},
    {"cuIpcGetMemHandle", true_bounds_on_export},
    {"", NULL},
};

const struct check redzones_check = {
    .start = start,
    .on[OP_CREATE_CONTEXT] = memory_calls_on_context,
    .on[OP_LOAD_MODULE] = memory_calls_on_demand,
    .on[OP_ALLOCATE] = memory_calls_on_allocate,
    .on[OP_INSTANTIATE] = memory_calls_on_demand,
    .on[OP_FREE] = on_free,
    .on[OP_COPY] = on_copy,
    .on[OP_MEMSET] = on_transfer,
    .on[OP_LAUNCH] = on_launch,
    .on[OP_SYNCHRONIZE] = on_synchronize,
    .calls = calls,
    .notify[NOTICE_SYNCHRONIZED] = on_synchronized,
    .notify[NOTICE_FINAL_SYNC] = on_final_sync,
    .notify[NOTICE_CONTEXT_ENDING] = on_context_ending,
    .notify[NOTICE_CONTEXT_ENDED] = memory_calls_on_context_ended,
    .diagnoser = &memory_diagnoser,
};

extern const struct check guards_check __attribute__((alias("redzones_check")));
