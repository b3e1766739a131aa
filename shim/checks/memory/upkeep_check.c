/* The calls before which the fills and scans that were put off must be queued. */
#include "checks/check.h"

#include "checks/memory/crossings.h"
#include "checks/memory/fills.h"
#include "checks/memory/freed_pieces.h"
#include "checks/memory/piece_copies.h"
#include "checks/memory/piece_zones.h"
#include "checks/memory/upkeep.h"
#include "process/settings.h"
#include "stack/libraries.h"

static bool start(void) { return settings_check(CHECK_REDZONES | CHECK_GUARDS | CHECK_UNINIT); }

static bool has_zones(void) { return settings_check(CHECK_REDZONES | CHECK_GUARDS); }

/* Null if all pieces are of this very stream and nothing has crossed it, as in most programs. */
static struct stream *crossing_stream(void *handle, struct lane **own) {
    bool has_other = lanes.are_unordered;
    FOR_EACH_LANE(lane) has_other |= lane->has_had_pieces && lane->handle && (lane->handle != handle || lane->thread);
    struct stream *stream = has_other && !captures_include(handle) ? streams_find(handle) : NULL;
    const struct context *context = stream ? stream->context : NULL;
    if (!context || !context->gpu) return NULL;
    lanes_lock();
    *own = lanes_get(handle, context->gpu->index);
    lanes_unlock();
    return stream;
}

static void note_arguments(const struct launch *launch) {
    struct lane *own;
    const struct kernel *kernel = launch->work.kind == WORK_KERNEL ? launch->work.kernel : NULL;
    struct stream *stream = kernel && launch->details.arguments ? crossing_stream(launch->stream_handle, &own) : NULL;
    for (size_t i = 0; stream && i < kernel->parameter_count; i++) {
        const char *argument = launch->details.arguments[i];
        for (uintptr_t word, at = 0; argument && at + sizeof word <= kernel->parameters[i].size; at += sizeof word) {
            memcpy(&word, argument + at, sizeof word);
            crossings_note_use(stream, own, word);
        }
    }
}

HOT static int on_launch(struct op *op) {
    fills_flush();
    for (size_t i = 0; lanes.first && i < op->launches.count; i++) {
        upkeep_before(op->launches.items[i].stream_handle, USE_LAUNCH);
        note_arguments(&op->launches.items[i]);
    }
    return has_zones() ? freed_pieces_on_launch(op) : op_next(op);
}

static int on_access(struct op *op) {
    fills_flush();
    upkeep_before(op->stream, USE_ACCESS);
    return op_next(op);
}

static int on_transfer(struct op *op) {
    struct lane *own;
    struct transfer transfer;
    if (has_zones()) piece_copies_check(op);
    fills_flush();
    upkeep_before(op->stream, USE_ACCESS);
    struct stream *stream = crossing_stream(op->stream, &own);
    for (size_t i = 0; stream && op_transfer(op, i, &transfer); i++) {
        if (side_has_address(&transfer.dst)) crossings_note_use(stream, own, side_start(&transfer.dst));
    }
    return op_next(op);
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
    if (!waits) upkeep_settle(op->is_async ? streams_find(op->stream) : NULL);
    return op_next(op);
}

/* With these a library begins to give memory to another device. Triton asks about each argument, too. */
static int on_export(struct op *op) {
    fills_flush();
    if (lanes.first && libraries_of(unwind_cache_stack(op->call->outermost->args, NULL)) & LIBRARY_ASKS_FIRST)
        crossings_expect_unseen_work();
    return op_next(op);
}

/* The other process can write to any piece of the segment, from now on. */
static int on_ipc(struct op *op) {
    fills_flush();
    crossings_expect_unseen_work();
    return op_next(op);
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
    {"cu@(IpcGetMemHandle|MemExportToShareableHandle)", on_ipc},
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
