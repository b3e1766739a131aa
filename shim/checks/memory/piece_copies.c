#include "checks/memory/piece_copies.h"

#include "checks/memory/kernel_abi.h"
#include "diagnose/explanation.h"
#include "diagnose/failure.h"
#include "process/lock.h"
#include "report/findings.h"
#include "state/pieces.h"
#include "util/scratch.h"

struct excess {
    const struct call *call;
    struct site site;
    struct piece piece;
    struct span span;
    bool writes;
};

static uint64_t key_of(const struct excess *excess) {
    return site_hash(hash_number(hash_text(HASH_START, "piece copy"), excess->writes), excess->site);
}

static void explain_overrun(const struct excess *excess, struct finding *finding, struct explanation *explanation) {
    const struct allocation *allocation = &excess->piece.allocation;
    bool is_before = excess->span.start < allocation->start;
    finding->message = scratch_printf("%s %s out of bounds", finding->call, excess->writes ? "wrote" : "read");
    finding->side = is_before ? "before" : "after";
    finding->bytes = is_before ? allocation->start - excess->span.start : excess->span.end - allocation_end(allocation);
    explain_as(explanation, CAUSE_OUT_OF_RANGE, "the %s reaches %s %s of %s", excess->writes ? "write" : "read",
               phrase_of_size(finding->bytes).chars, is_before ? "before the start" : "past the end",
               phrase_of_allocation(allocation).chars);
    explain_hint(explanation, "compare the offset and the count, which is in bytes, with that size");
    explain_pointer(explanation, "block",
                    &(struct pointer){allocation->start, POINTER_LIVE, .allocation = *allocation});
}

static void explain_after_free(const struct excess *excess, struct finding *finding, struct explanation *explanation) {
    const struct piece *piece = &excess->piece;
    struct pointer pointer =
        pointer_into_freed(excess->span.start, &(struct freed_allocation){piece->allocation, piece->release, 0});
    finding->message = scratch_printf("%s wrote to freed memory", finding->call);
    finding->bytes = excess->span.end - excess->span.start;
    explain_as(explanation, CAUSE_NONE, "the write goes to %s, which was freed %s",
               phrase_of_allocation(&piece->allocation).chars, phrase_of_release(&piece->release).chars);
    explain_hint(explanation, "keep a reference to it until this call; its address alone does not keep it alive");
    explain_pointer(explanation, "address", &pointer);
}

static void add_finding(void *data) {
    const struct excess *excess = data;
    bool is_freed = excess->piece.release.clock;
    struct finding finding =
        failure_finding(&(struct failure){.call = excess->call}, is_freed ? KIND_USE_AFTER_FREE : KIND_OVERRUN);
    struct explanation explanation = {0};
    finding.stack = site_stack(excess->site, NULL);
    (is_freed ? explain_after_free : explain_overrun)(excess, &finding, &explanation);
    explanation_attach(&explanation, &finding);
    findings_add(&finding, key_of(excess));
}

/* A pool's owner may save, restore or clear a whole segment. */
static bool covers_segment(struct span span) {
    struct allocation segment;
    return allocations_find(span.start, &segment) && segment.start == span.start &&
           allocation_end(&segment) <= span.end && segment.kind != ALLOCATION_VIRTUAL;
}

/* A program's own pool can use what it has taken back, and programs read a temporary just after its free. */
static bool is_wrong(const struct piece *piece, struct span span, bool writes) {
    if (!piece->release.clock) return true;
    return writes && piece->allocation.kind != ALLOCATION_PIECE && piece_holds(piece, span.start);
}

/* The zones that a write runs over would later put the blame on a kernel. */
static void check_side(const struct op *op, const struct transfer *transfer, const struct side *side) {
    struct piece piece;
    struct span span = {side_start(side), side_start(side) + transfer_span(transfer, side)};
    if (!side_has_address(side) || span.end <= span.start) return;
    bool is_near = pieces_find(span.start, &piece);
    if (is_near && !piece.release.clock && piece_holds(&piece, span.start) &&
        span.end <= allocation_end(&piece.allocation))
        return;
    struct allocation segment;
    if (!allocations_find(span.start, &segment) || !(segment.pooled & POOLED_HAS_PIECES)) return;
    if (segment.kind != ALLOCATION_VIRTUAL && span.end > allocation_end(&segment)) return; /* CUDA refuses it */
    bool writes = side == &transfer->dst;
    if (is_near && is_wrong(&piece, span, writes) && !covers_segment(span)) {
        struct excess excess = {op->call->outermost, site_of(op->call, NULL), piece, span, writes};
        if (!findings_repeat(key_of(&excess))) lock_run(add_finding, &excess);
        op->call->outermost->found_error = true;
    }
    if (writes && (is_near || !(segment.pooled & POOLED_IS_REPLAYED))) pieces_forget(span.start, span.end);
}

void piece_copies_check(const struct op *op) {
    struct transfer transfer;
    if (!pieces_exist() || captures_include(op->stream)) return;
    for (size_t i = 0; op_transfer(op, i, &transfer); i++) {
        check_side(op, &transfer, &transfer.src);
        check_side(op, &transfer, &transfer.dst);
    }
}
