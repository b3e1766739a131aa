/* The calls before which the fills and scans that were put off must be queued. */
#include "checks/check.h"

#include "checks/memory/fills.h"
#include "checks/memory/freed_pieces.h"
#include "checks/memory/piece_copies.h"
#include "checks/memory/piece_zones.h"
#include "checks/memory/upkeep.h"
#include "process/settings.h"
#include "stack/libraries.h"

static bool start(void) { return settings_check(CHECK_REDZONES | CHECK_GUARDS | CHECK_UNINIT); }

static bool has_zones(void) { return settings_check(CHECK_REDZONES | CHECK_GUARDS); }

static int on_launch(struct op *op) {
    fills_flush();
    for (size_t i = 0; i < op->launches.count; i++) upkeep_before(op->launches.items[i].stream_handle, USE_LAUNCH);
    return has_zones() ? freed_pieces_on_launch(op) : op_next(op);
}

static int on_access(struct op *op) {
    fills_flush();
    upkeep_before(op->stream, USE_ACCESS);
    return op_next(op);
}

static int on_transfer(struct op *op) {
    if (has_zones()) piece_copies_check(op);
    return on_access(op);
}

static int on_order(struct op *op) {
    upkeep_before(op->stream, USE_ORDER);
    return op_next(op);
}

/* A synchronization of a stream that is being captured fails, and breaks the capture. */
static int on_synchronize(struct op *op) {
    if (!lanes.first || op->sync.scope == SYNC_EVENT || captures_are_open()) return op_next(op);
    if (op->sync.is_query) {
        upkeep_before_query(op->stream);
    } else if (op->sync.scope == SYNC_STREAM) {
        upkeep_before(op->stream, USE_ORDER);
    } else {
        upkeep_before(STREAM_LEGACY, USE_ORDER);
        upkeep_flush_all();
    }
    return op_next(op);
}

/* cuMemFree waits for our kernels too. The others count on the program to know what uses the memory. */
static int on_free(struct op *op) {
    struct allocation segment;
    if (op->is_async) fills_flush();
    if (!lanes.first || !allocations_find(op->free.address, &segment)) return op_next(op);
    bool is_mapping = op->free.kind == FREE_MAPPING;
    if (!is_mapping && !(segment.pooled & POOLED_HAS_PIECES)) return op_next(op);
    bool waits = !is_mapping && !op->is_async && segment.owner;
    if (op->is_async) upkeep_before(op->stream, USE_ORDER);
    if (waits) upkeep_flush_all();
    struct span span = {segment.start,
                        is_mapping ? op->free.address + call_word(op->call, 1) : allocation_end(&segment)};
    if (segment.start == op->free.address) pieces_forget(span.start, span.end);
    upkeep_drop_scans(span);
    if (!waits) upkeep_wait(op->is_async ? streams_find(op->stream) : NULL);
    return op_next(op);
}

/* With these a library begins to give memory to another process or device. Triton asks about each argument, too. */
static int on_export(struct op *op) {
    fills_flush();
    if (!lanes.first || !settings_check(CHECK_UNINIT)) return op_next(op);
    if (libraries_of(unwind_cache_stack(op->call->outermost->args, NULL)) & LIBRARY_VENDOR) upkeep_disturb();
    return op_next(op);
}

static int on_ipc(struct op *op) {
    upkeep_disturb();
    return on_export(op);
}

static int on_capture_end(struct op *op) {
    upkeep_before_capture_ends(op->stream);
    return op_next(op);
}

static const struct call_row calls[] = {
    {"cuStream@(BatchMemOp|W*Value*)", on_access},
    {"cu@(MemBatchDecompress|FabricCpyBatch)Async", on_access},
    {"cuStream@(BeginCapture*|Destroy)", on_order},
    {"cuStreamEndCapture", on_capture_end},
    {"cuPointer?etAttribute*", on_export},
    {"cuMemGet@(AddressRange|HandleForAddressRange)", on_export},
    {"cuIpcGetMemHandle", on_ipc},
    {"", NULL},
};

const struct check upkeep_check = {
    .start = start,
    .on[OP_FREE] = on_free,
    .on[OP_COPY] = on_transfer,
    .on[OP_MEMSET] = on_transfer,
    .on[OP_LAUNCH] = on_launch,
    .on[OP_RECORD] = on_order,
    .on[OP_SYNCHRONIZE] = on_synchronize,
    .calls = calls,
    .notify[NOTICE_PIECE_BORN] = piece_zones_on_born,
    .notify[NOTICE_PIECE_ENDED] = piece_zones_on_ended,
    .notify[NOTICE_CONTEXT_ENDED] = piece_zones_on_context_ended,
};
