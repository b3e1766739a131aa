#include "checks/streams/transfer_calls.h"

#include "checks/streams/host_memory.h"
#include "checks/streams/model.h"
#include "checks/streams/stream_order.h"
#include "checks/streams/uses.h"
#include "checks/streams/wait_calls.h"
#include "process/watchpoints.h"
#include "stack/libraries.h"
#include "state/captures.h"
#include "state/graph_sites.h"

static atomic_bool has_synchronous_memory;

/* What lies at each end of a transfer. */
struct ends {
    enum copy_end dst, src;
    struct claim claims[2];
    size_t count;
};

static enum copy_end add_end(struct ends *ends, const struct transfer *transfer, const struct side *side,
                             enum touch touch) {
    enum copy_end end = side_end(side, &(struct allocation){0});
    if (end == END_PAGEABLE || !side_has_address(side)) return end;
    ends->claims[ends->count++] = (struct claim){
        region_of(side_start(side), transfer->width, side->pitch, transfer->height, side->slice, transfer->depth),
        .touch = touch};
    return end;
}

static struct ends ends_of(const struct transfer *transfer) {
    struct ends ends = {0};
    ends.dst = add_end(&ends, transfer, &transfer->dst, TOUCH_WRITE);
    ends.src = add_end(&ends, transfer, &transfer->src, TOUCH_READ);
    return ends;
}

size_t transfer_calls_claims(const struct transfer *transfer, struct claim claims[2]) {
    struct ends ends = ends_of(transfer);
    memcpy(claims, ends.claims, sizeof ends.claims);
    return ends.count;
}

enum waiting { WAITS_FOR_NOTHING, WAITS_FOR_EARLIER_WORK, WAITS_FOR_ITSELF };

/* NVIDIA's rules for "API synchronization behavior". Where they leave it open, this has what the driver does. */
static enum waiting waiting_of(const struct ends *ends, bool is_async) {
    bool is_within_host = ends->dst == END_PINNED && (ends->src == END_PINNED || ends->src == END_PAGEABLE);
    if (is_async) return ends->dst == END_PAGEABLE || is_within_host ? WAITS_FOR_ITSELF : WAITS_FOR_NOTHING;
    if (ends->dst != END_DEVICE || has_synchronous_memory) return WAITS_FOR_ITSELF;
    return ends->src == END_DEVICE     ? WAITS_FOR_NOTHING
           : ends->src == END_PAGEABLE ? WAITS_FOR_EARLIER_WORK
                                       : WAITS_FOR_ITSELF;
}

/* The driver makes some small copies itself. */
static int run_transfer(struct op *op) {
    struct transfer transfer;
    if (!watchpoints_exist() || !op_transfer(op, 0, &transfer)) return op_next(op);
    int openings[2];
    const struct side *sides[] = {&transfer.dst, &transfer.src};
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        openings[i] = watchpoints_open(side_start(sides[i]), side_start(sides[i]) + transfer_span(&transfer, sides[i]));
    int code = op_next(op);
    for (size_t i = 0; i < COUNT_OF(openings); i++) watchpoints_close(openings[i]);
    return code;
}

static void add_transfer(struct op *op, struct stream *stream, struct act *act, const struct ends *ends) {
    bool is_librarys = !op->is_async && libraries_of(act->deed.site.native) & LIBRARY_VENDOR; /* cuFFT counts on that */
    enum waiting waiting = is_librarys ? WAITS_FOR_ITSELF : waiting_of(ends, op->is_async);
    act->seems_synchronous = !op->is_async && waiting != WAITS_FOR_ITSELF;
    if (!model_enter()) return;
    struct timeline *timeline = stream_order_next(stream);
    struct mark mark = timeline && waiting == WAITS_FOR_EARLIER_WORK ? timelines_mark(timeline) : (struct mark){0};
    act->is_over = waiting == WAITS_FOR_ITSELF;
    if (act->is_over) act->end = (struct point){0};
    model_add(timeline, act, &(struct effects){ends->claims, .claim_count = ends->count});
    if (timeline && act->is_over) mark = timelines_mark(timeline);
    if (waiting) model_waited(&mark, &(struct link){.wait = act->deed});
    model_leave(op->call);
}

static bool is_between_gpus(const struct op *op) {
    struct transfer transfer;
    struct allocation to;
    struct allocation from;
    if (op->call->hook->op != OP_COPY || !op_transfer(op, 0, &transfer)) return false;
    return allocations_find(side_start(&transfer.dst), &to) && allocations_find(side_start(&transfer.src), &from) &&
           to.gpu >= 0 && from.gpu >= 0 && to.gpu != from.gpu;
}

/* A synchronous copy between GPUs is ordered with all work of both. */
int transfer_calls_on_transfer(struct op *op) {
    bool is_barrier = !op->is_async && (strstr(call_name(op->call), "Peer") || is_between_gpus(op));
    int code = is_barrier ? wait_calls_on_drain(op) : run_transfer(op);
    if (code != CODE_SUCCESS || is_barrier) return code;
    struct act act = {op->call->hook->op == OP_COPY ? STEP_COPY : STEP_MEMSET, .deed = deed_of(op->call)};
    if (captures_include(op->stream)) {
        graph_sites_add_captured(op->stream, act.deed.site);
        return code;
    }
    struct stream *stream = streams_get(op->stream);
    struct transfer transfer;
    for (size_t i = 0; stream && op_transfer(op, i, &transfer); i++) {
        struct ends ends = ends_of(&transfer);
        stream_order_describe(stream, &act);
        if (transfer_bytes(&transfer)) add_transfer(op, stream, &act, &ends);
    }
    return code;
}

/* `stream` is null for what the host does at once. */
static void add_claim(struct op *op, struct stream *stream, struct act act, struct claim claim) {
    if (stream) stream_order_describe(stream, &act);
    if (!model_enter()) return;
    if (stream) model_add(stream_order_next(stream), &act, &(struct effects){&claim, .claim_count = 1});
    if (!stream) model_add_hosts(&act, claim);
    model_leave(op->call);
}

static struct stream *running_stream(const struct op *op) {
    return captures_include(op->stream) ? NULL : streams_get(op->stream);
}

static void forget_uses(struct op *op, uintptr_t start) {
    if (!model_enter()) return;
    uses_forget(start);
    model_leave(op->call);
}

static void note_managed(const struct op *op, uintptr_t start) {
    if (!model_enter()) return;
    host_memory_note_managed(start);
    model_leave(op->call);
}

int transfer_calls_on_variable(struct op *op) {
    int code = op_next(op);
    const uintptr_t *start = call_pointer(op->call, 0);
    if (code == CODE_SUCCESS && start) note_managed(op, *start);
    return code;
}

int transfer_calls_on_allocate(struct op *op) {
    const struct allocation *allocation = &op->allocation;
    if (allocation->kind == ALLOCATION_REGISTERED && call_word(op->call, 2) & (REGISTER_IO | REGISTER_READ_ONLY))
        watchpoints_give_up();
    int code = op_next(op);
    if (code == CODE_SUCCESS && allocation->kind == ALLOCATION_MANAGED) note_managed(op, allocation->start);
    if (code != CODE_SUCCESS || !op->is_async) return code;
    struct stream *stream = running_stream(op);
    forget_uses(op, allocation->start);
    if (stream)
        add_claim(op, stream,
                  (struct act){STEP_ALLOCATE, .deed = {call_name(op->call->outermost), allocation->allocated}},
                  claim_of(allocation->start, allocation->size, TOUCH_WRITE));
    return code;
}

/* Any other free waits for all work. Its step comes before the call, after which the address can be another's. */
int transfer_calls_on_free(struct op *op) {
    struct allocation found;
    if (!allocations_find(op->free.address, &found) || found.start != op->free.address)
        return op->free.address && !op->is_async ? wait_calls_on_drain(op) : op_next(op);
    bool is_pooled = found.kind == ALLOCATION_STREAM_ORDERED || found.kind == ALLOCATION_GRAPH;
    if (!op->is_async && !is_pooled) {
        watchpoints_note_free(found.start, allocation_end(&found));
        return wait_calls_on_drain(op);
    }
    struct stream *stream = op->is_async ? running_stream(op) : NULL;
    if (op->free.kind != FREE_DEVICE || found.on_host || (op->is_async && !stream)) return op_next(op);
    add_claim(op, stream, (struct act){STEP_FREE, .deed = deed_of(op->call)},
              claim_of(found.start, found.size, TOUCH_WRITE));
    forget_uses(op, found.start);
    return op_next(op);
}

bool transfer_calls_word_claim(const struct memory_operation *operation, struct claim *claim) {
    int type = operation->type;
    bool waits = type == MEMORY_OPERATION_WAIT_32 || type == MEMORY_OPERATION_WAIT_64;
    *claim = claim_of(operation->address, type >= MEMORY_OPERATION_WAIT_64 ? sizeof(uint64_t) : sizeof(uint32_t),
                      waits ? TOUCH_POLL : TOUCH_SIGNAL);
    return waits || type == MEMORY_OPERATION_WRITE_32 || type == MEMORY_OPERATION_WRITE_64;
}

static int add_words(struct op *op, const struct memory_operation *operations, size_t count) {
    int code = op_next(op);
    struct stream *stream = code == CODE_SUCCESS ? running_stream(op) : NULL;
    struct claim claim;
    for (size_t i = 0; stream && i < count; i++) {
        if (transfer_calls_word_claim(&operations[i], &claim))
            add_claim(op, stream, (struct act){STEP_OTHER, .deed = deed_of(op->call)}, claim);
    }
    return code;
}

int transfer_calls_on_word(struct op *op) {
    const char *name = call_name(op->call);
    int type = strstr(name, "Wait") ? (strstr(name, "64") ? MEMORY_OPERATION_WAIT_64 : MEMORY_OPERATION_WAIT_32)
                                    : (strstr(name, "64") ? MEMORY_OPERATION_WRITE_64 : MEMORY_OPERATION_WRITE_32);
    return add_words(op, &(struct memory_operation){type, .address = call_word(op->call, 1)}, 1);
}

int transfer_calls_on_words(struct op *op) {
    return add_words(op, call_pointer(op->call, 2), (unsigned)call_word(op->call, 1));
}

int transfer_calls_on_pointer_attribute(struct op *op) {
    if ((int)call_word(op->call, 1) == POINTER_SYNC_MEMOPS) has_synchronous_memory = true;
    return op_next(op);
}

int transfer_calls_on_context_flags(struct op *op) {
    if (call_word(op->call, strstr(call_name(op->call), "Primary") != NULL) & CONTEXT_SYNC_MEMOPS)
        has_synchronous_memory = true;
    return op_next(op);
}
