/* The `uninitialized` finding: a copy to the host of bytes that nothing wrote. memory_calls.c fills new memory,
 * unless initcheck keeps a shadow of it. */
#include <inttypes.h>
#include <stdlib.h>

#include "checks/memory/memory_calls.h"
#include "checks/memory/unwritten.h"
#include "checks/memory/zone_table.h"
#include "diagnose/failure.h"
#include "diagnose/memory_kinds.h"
#include "process/coverage.h"
#include "process/fork_guard.h"
#include "process/lock.h"
#include "process/mutex.h"
#include "process/readable.h"
#include "process/settings.h"
#include "report/findings.h"
#include "report/lifetime.h"
#include "stack/libraries.h"
#include "state/captures.h"
#include "state/streams.h"
#include "util/hash.h"
#include "util/scratch.h"

enum { QUEUED_MAX = 256 };

struct copy {
    struct transfer transfer;
    struct allocation from;
    struct site site;
    const char *name;
    const struct call *call; /* null once it has returned */
    struct point point;      /* after it, on its stream */
    uint64_t clock;
    struct unwritten unwritten;
};

/* Held while their host memory is read, so that it is not freed meanwhile. */
STATIC_MUTEX(mutex, RANK_CHECK_WORK);
static struct copy queued[QUEUED_MAX];
static _Atomic size_t queued_count;

/* Correct programs copy a whole buffer and read only the part that is filled. */
static enum severity severity_of(const struct copy *copy) {
    return copy->unwritten.bytes == transfer_bytes(&copy->transfer) ? SEVERITY_ERROR : SEVERITY_WARNING;
}

static uint64_t key_of(const struct copy *copy) {
    return site_hash(hash_number(hash_text(HASH_START, "uninitialized"), severity_of(copy)), copy->site);
}

static void add_finding(void *data) {
    const struct copy *copy = data;
    const struct transfer *transfer = &copy->transfer;
    struct finding finding = failure_finding(&(struct failure){.call = copy->call}, KIND_UNINITIALIZED);
    finding.severity = severity_of(copy);
    finding.call = copy->name;
    finding.stack = site_stack(copy->site, NULL);
    finding.message = scratch_printf("%s read device memory that nothing wrote", copy->name);
    finding.bytes = copy->unwritten.bytes;
    finding.gpu = copy->from.owner ? copy->from.owner->gpu : NULL;

    struct explanation explanation = {0};
    struct pointer first = {.address = copy->unwritten.first, .state = POINTER_LIVE, .allocation = copy->from};
    explain_as(&explanation, CAUSE_NONE,
               "%" PRIu64 " of the %s that it copies were never written; the first is %s%s %s", finding.bytes,
               phrase_of_size(transfer_bytes(transfer)).chars, first.address == copy->from.start ? "at " : "",
               pointer_offset(&first).chars, phrase_of_allocation(&copy->from).chars);
    explain_hint(&explanation, "%s",
                 memory_kind_is_frameworks(copy->from.kind)
                     ? "`empty` leaves the memory as it is: write all of it first, or make it with `zeros`"
                     : "see that a kernel, a copy or a memset covers all of it (cudaMemset counts bytes), or copy "
                       "only the part that is filled");
    explain_pointer(&explanation, "unwritten", &first);
    explanation_attach(&explanation, &finding);
    findings_add(&finding, key_of(copy));
}

/* Returns false if it must be asked again once the copy has finished. */
static bool check(struct copy *copy, const struct call *in_progress, bool has_finished) {
    uintptr_t start = side_start(&copy->transfer.src);
    struct shadow_answer answer = {.is_later = !has_finished};
    if (!settings_fill_unwritten())
        answer = diagnosers_read_shadow(&(struct shadow_question){
            start, start + transfer_span(&copy->transfer, &copy->transfer.src), copy->clock, has_finished});
    if (answer.is_later || !(answer.shadow || settings_fill_unwritten())) return !answer.is_later;
    copy->unwritten = unwritten_count(&copy->transfer, copy->from.kind == ALLOCATION_PITCHED, answer.shadow);
    free(answer.shadow);
    if (!copy->unwritten.bytes) return true;
    if (!findings_repeat(key_of(copy))) lock_run(add_finding, copy);
    if (in_progress && severity_of(copy) == SEVERITY_ERROR) in_progress->outermost->found_error = true;
    return true;
}

static uintptr_t host_start(const struct copy *copy) { return side_start(&copy->transfer.dst); }

static uintptr_t host_end(const struct copy *copy) {
    return host_start(copy) + transfer_span(&copy->transfer, &copy->transfer.dst);
}

/* A program can unmap memory that is still registered. */
static bool is_mapped(const struct copy *copy) {
    uintptr_t mask = ~(uintptr_t)(sizeof(uint64_t) - 1);
    return readable((const void *)(host_start(copy) & mask), sizeof(uint64_t)) &&
           readable((const void *)((host_end(copy) - 1) & mask), sizeof(uint64_t));
}

/* `call` is the one in progress, or null. */
static void check_finished(const struct call *call) {
    if (!queued_count) return;
    mutex_lock(&mutex);
    size_t kept = 0;
    for (struct copy *copy = queued; copy < queued + queued_count; copy++) {
        history_read_progress(copy->point.history);
        if (!point_has_finished(copy->point)) {
            queued[kept++] = *copy;
        } else if (is_mapped(copy)) {
            check(copy, call, true);
        }
    }
    queued_count = kept;
    mutex_unlock(&mutex);
}

/* Call it before the host memory in this range goes away. */
static void forget_range(uintptr_t start, uintptr_t end) {
    if (!queued_count) return;
    mutex_lock(&mutex);
    size_t kept = 0;
    for (const struct copy *copy = queued; copy < queued + queued_count; copy++) {
        if (host_start(copy) >= end || host_end(copy) <= start) queued[kept++] = *copy;
    }
    queued_count = kept;
    mutex_unlock(&mutex);
}

/* An earlier copy to the same buffer is dropped, or it would take the blame for this one. */
static void check_later(struct copy *copy, const struct call *call) {
    struct stream *stream = streams_find(streams_argument(call));
    forget_range(host_start(copy), host_end(copy));
    if (queued_count == QUEUED_MAX) check_finished(call);
    mutex_lock(&mutex);
    bool has_room = stream && queued_count < QUEUED_MAX;
    if (has_room) {
        copy->call = NULL;
        copy->point = history_point(&stream->history);
        queued[queued_count++] = *copy;
    }
    mutex_unlock(&mutex);
    if (!has_room) coverage_add_loss(1, "too many were queued at once", "uninit for some asynchronous copies");
}

static void note_copy(const struct call *call, const struct transfer *transfer, const struct allocation *from,
                      bool is_queued) {
    struct pointer source = {side_start(&transfer->src), POINTER_LIVE, .allocation = *from};
    pointer_narrow(&source, history_clock() + 1);
    enum allocation_kind kind = source.allocation.kind;
    if (kind != ALLOCATION_DEVICE && kind != ALLOCATION_PITCHED && kind != ALLOCATION_STREAM_ORDERED &&
        (!allocation_is_piece(&source.allocation) || source.allocation.on_host)) {
        return;
    }
    struct copy copy = {*transfer,
                        source.allocation,
                        site_of(call, NULL),
                        call_name(call->outermost),
                        .call = call->outermost,
                        .clock = history_clock()};
    if (libraries_of(copy.site.native) & LIBRARY_VENDOR) return;
    if (is_queued) {
        if (!check(&copy, call, false)) check_later(&copy, call);
    } else if (call->hook->stream_index < 0 || is_mapped(&copy)) {
        check(&copy, call, true);
    }
}

static int on_copy(struct op *op) {
    int code = op_next(op);
    if (code != CODE_SUCCESS || captures_include(op->stream)) return code;
    struct transfer transfer;
    bool has_waited = false;
    for (size_t i = 0; op_transfer(op, i, &transfer); i++) {
        struct allocation from = {0};
        bool is_pinned;
        if (!transfer_to_host(&transfer, &from, &is_pinned)) continue;
        if (from.size) note_copy(op->call, &transfer, &from, op->is_async && is_pinned);
        has_waited = !op->is_async;
    }
    if (has_waited) check_finished(op->call);
    return code;
}

static int on_free(struct op *op) {
    struct allocation allocation;
    if (op->free.kind != FREE_HOST) return op_next(op);
    check_finished(op->call);
    if (allocations_find(op->free.address, &allocation)) forget_range(allocation.start, allocation_end(&allocation));
    return op_next(op);
}

static int on_synchronize(struct op *op) {
    int code = op_next(op);
    if (code == CODE_SUCCESS) check_finished(op->call);
    return code;
}

static void on_final_sync(UNUSED const struct notice *notice) { check_finished(NULL); }

/* Pinned memory outlives only a green context. */
static void on_context_ending(const struct notice *notice) {
    if (lifetime_is_running()) check_finished(notice->call);
    if (!lifetime_is_running() || notice->context->kind != CONTEXT_GREEN) forget_range(0, UINTPTR_MAX);
}

static bool start(void) {
    zone_table_start();
    return true;
}

const struct check uninit_check = {
    .start = start,
    .on[OP_CREATE_CONTEXT] = memory_calls_on_context,
    .on[OP_ALLOCATE] = memory_calls_on_allocate,
    .on[OP_FREE] = on_free,
    .on[OP_COPY] = on_copy,
    .on[OP_SYNCHRONIZE] = on_synchronize,
    .notify[NOTICE_FINAL_SYNC] = on_final_sync,
    .notify[NOTICE_CONTEXT_ENDING] = on_context_ending,
    .notify[NOTICE_CONTEXT_ENDED] = memory_calls_on_context_ended,
};

static void forget(void) { queued_count = 0; }

IN_FORKED_CHILD(forget)
