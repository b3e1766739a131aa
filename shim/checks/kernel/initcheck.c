/* The check `initcheck`: the calls by which objects come to be unwritten, or are written without a kernel. */
#include "checks/check.h"

#include "checks/kernel/shadow_launches.h"
#include "checks/kernel/shadow_reads.h"
#include "process/coverage.h"
#include "stack/libraries.h"
#include "stack/unwind_cache.h"
#include "state/pieces.h"

static atomic_bool has_exported, has_exported_mappings, is_off;
static uintptr_t lowest = UINTPTR_MAX, highest; /* of all memory on GPUs, under the lock of the shadows */

static void drop_range(uintptr_t start, uintptr_t end) {
    if (!shadowed_exist()) return;
    shadowed_lock();
    shadowed_drop_range(start, end);
    shadowed_unlock();
}

static void switch_off(const char *reason) {
    if (!atomic_exchange(&is_off, true)) coverage_add_gap(reason, "reads of unwritten global memory");
    drop_range(0, UINTPTR_MAX);
}

static bool is_on(void) {
    if (!is_off && libraries_write_unseen()) switch_off("a library is loaded that can write to it without a CUDA call");
    return !is_off;
}

/* A pool's segment is not kept, since its pieces are. */
static bool can_be_kept(const struct allocation *object) {
    if (object->on_host || !object->size || !is_on()) return false;
    if (allocation_is_piece(object)) return object->owner || !has_exported_mappings;
    bool is_plain = object->kind == ALLOCATION_DEVICE || object->kind == ALLOCATION_PITCHED ||
                    object->kind == ALLOCATION_STREAM_ORDERED;
    return is_plain && !object->pooled &&
           !(libraries_of(object->allocated.native) & (LIBRARY_POOL | LIBRARY_VENDOR | LIBRARY_NVIDIA));
}

static void note_birth(const struct allocation *object, bool is_kept, const struct context *context) {
    if (!is_kept || !context || !shadow_kernels_are_loaded(context))
        return drop_range(object->start, allocation_end(object));
    shadowed_lock();
    shadowed_add(object->start, allocation_end(object), context);
    shadowed_unlock();
}

/* Loading our kernels waits for all work in the context, and now there is none. */
static int on_context(struct op *op) {
    int code = op_next(op);
    const struct context *context = code == CODE_SUCCESS ? contexts_owner(contexts_find(op->context.handle)) : NULL;
    if (!context || !context->gpu) return code;
    shadowed_lock();
    shadow_kernels_load(context);
    shadowed_unlock();
    return code;
}

static int on_allocate(struct op *op) {
    int code = op_next(op);
    const struct allocation *allocation = &op->allocation;
    if (code != CODE_SUCCESS || !allocation->start) return code;
    const struct context *context = allocation->owner ? allocation->owner : contexts_allocating();
    shadowed_lock();
    lowest = min_u64(lowest, allocation->start);
    highest = max_u64(highest, allocation_end(allocation));
    if (context && context->gpu) shadow_kernels_load(context); /* a reset starts a context again without a call */
    shadowed_unlock();
    if (allocation->kind == ALLOCATION_MANAGED)
        coverage_add_gap("the host can write it", "initcheck for managed memory");
    note_birth(allocation, can_be_kept(allocation), context);
    return code;
}

static void on_piece(const struct notice *notice) {
    const struct allocation *piece = &notice->piece->allocation;
    bool is_kept = !notice->piece->is_replayed && can_be_kept(piece);
    note_birth(piece, is_kept, piece->owner || !is_kept ? piece->owner : contexts_allocating());
}

static int on_free(struct op *op) {
    struct allocation freed;
    if (shadowed_exist() && allocations_find(op->free.address, &freed) && freed.start == op->free.address)
        drop_range(freed.start,
                   op->free.kind == FREE_MAPPING ? freed.start + call_word(op->call, 1) : allocation_end(&freed));
    return op_next(op);
}

/* The object that a copy goes to, if it can become unwritten by that. */
static bool find_target(const struct transfer *transfer, struct allocation *target) {
    struct piece piece;
    uintptr_t to = side_start(&transfer->dst);
    if (has_exported || !side_has_address(&transfer->dst) || !side_has_address(&transfer->src)) return false;
    bool is_piece = pieces_find(to, &piece) && piece_holds(&piece, to) && !piece.release.clock;
    if (is_piece) *target = piece.allocation;
    return (is_piece || allocations_find(to, target)) && can_be_kept(target);
}

static void find_escapes(const struct transfer *transfer) {
    struct allocation from = {0};
    uintptr_t start = side_start(&transfer->src);
    if (!side_has_address(&transfer->src) || transfer->src.kind == SIDE_DEVICE ||
        transfer_bytes(transfer) < sizeof start || (allocations_find(start, &from) && !from.on_host))
        return;
    shadowed_lock();
    shadow_transfers_find_escapes(start, transfer_span(transfer, &transfer->src), lowest, highest);
    shadowed_unlock();
}

/* Our work goes before the program's, so that what waits for that waits for ours too. */
static int follow_transfers(struct op *op, enum transfer_form form) {
    if (!shadowed_exist() || !is_on() || captures_include(op->stream)) return op_next(op);
    struct shadow_queue queue = {streams_get(op->stream), op->stream};
    struct transfer transfer;
    for (size_t i = 0; transfer_of_call(op->call, form, i, &transfer); i++) {
        struct allocation target;
        bool has_target = find_target(&transfer, &target);
        find_escapes(&transfer);
        device_begin_work();
        shadowed_lock();
        shadow_transfers_apply(&transfer, has_target ? &target : NULL, queue);
        shadowed_unlock();
        device_end_work();
    }
    return op_next(op);
}

static int on_transfer(struct op *op) { return follow_transfers(op, op->call->hook->form); }
static int on_word_32(struct op *op) { return follow_transfers(op, TRANSFER_WORD_32); }
static int on_word_64(struct op *op) { return follow_transfers(op, TRANSFER_WORD_64); }
static int on_words(struct op *op) { return follow_transfers(op, TRANSFER_WORDS); }

static int on_launch(struct op *op) {
    is_on();
    return op_next(op);
}

static int on_unknown_write(struct op *op) {
    drop_range(0, UINTPTR_MAX);
    return op_next(op);
}

/* Another process can write to it, and to each later piece if it is a segment. */
static int on_export(struct op *op) {
    struct allocation exported;
    has_exported = true;
    if (!allocations_find(call_word(op->call, 1), &exported)) return op_next(op);
    if (exported.pooled) switch_off("another process can write to the memory of a pool");
    drop_range(exported.start, allocation_end(&exported));
    return op_next(op);
}

static int on_mapping_export(struct op *op) {
    has_exported_mappings = true;
    return on_unknown_write(op);
}

static int on_tensor_map(struct op *op) {
    uintptr_t address = call_word(op->call, args_index(op->call->hook->function, "globalAddress"));
    if (!shadowed_exist()) return op_next(op);
    shadowed_lock();
    struct shadowed *object = shadowed_find(address, address + 1);
    if (object) shadowed_note_escape(object);
    shadowed_unlock();
    return op_next(op);
}

static int on_question(struct op *op) {
    if (!is_off && libraries_of(unwind_cache_stack(op->call->outermost->args, NULL)) & LIBRARY_ASKS_FIRST)
        switch_off("a library is in use that can write to it without a CUDA call");
    return op_next(op);
}

static void on_context_ended(const struct notice *notice) {
    shadowed_lock();
    shadow_kernels_forget(notice->context);
    FOR_EACH_SHADOWED(each) {
        if (each->context == notice->context) shadowed_drop(each);
    }
    shadowed_unlock();
}

static bool start(void) {
    shadow_launches_start();
    return true;
}

static const struct call_row calls[] = {
    {"cuStreamWriteValue32", on_word_32},
    {"cuStreamWriteValue64", on_word_64},
    {"cuStreamBatchMemOp", on_words},
    {"cu@(MemBatchDecompress|FabricCpyBatch)Async", on_unknown_write},
    {"cu@(IpcGetMemHandle|MemPoolExportPointer)", on_export},
    {"cuMemGetHandleForAddressRange", on_export},
    {"cuMemExportToShareableHandle", on_mapping_export},
    {"cuTensorMap@(Encode*|ReplaceAddress)", on_tensor_map},
    {"cu@(Pointer?etAttribute*|MemGetAddressRange)", on_question},
    {"", NULL},
};

const struct check initcheck_check = {
    .start = start,
    .on[OP_CREATE_CONTEXT] = on_context,
    .on[OP_ALLOCATE] = on_allocate,
    .on[OP_FREE] = on_free,
    .on[OP_COPY] = on_transfer,
    .on[OP_MEMSET] = on_transfer,
    .on[OP_LAUNCH] = on_launch,
    .calls = calls,
    .notify[NOTICE_PIECE_BORN] = on_piece,
    .notify[NOTICE_CONTEXT_ENDED] = on_context_ended,
    .diagnoser = &shadow_reads_diagnoser,
};
