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
    struct pointer pointer;
    uint64_t bytes;
    bool writes;
};

static uint64_t key_of(const struct excess *excess) {
    return site_hash(hash_number(hash_text(HASH_START, "piece copy"), excess->writes), excess->site);
}

static void add_finding(void *data) {
    const struct excess *excess = data;
    struct finding finding = failure_finding(&(struct failure){.call = excess->call}, KIND_OVERRUN);
    finding.stack = site_stack(excess->site, NULL);
    finding.message = scratch_printf("%s %s out of bounds", finding.call, excess->writes ? "wrote" : "read");
    finding.side = "after";
    finding.bytes = excess->bytes;
    struct explanation explanation = {0};
    explain_as(&explanation, CAUSE_OUT_OF_RANGE, "the %s reaches %s past the end of %s",
               excess->writes ? "write" : "read", phrase_of_size(excess->bytes).chars,
               phrase_of_allocation(&excess->pointer.allocation).chars);
    explain_hint(&explanation, "compare the count, which is in bytes, with that size");
    explain_pointer(&explanation, "block", &excess->pointer);
    explanation_attach(&explanation, &finding);
    findings_add(&finding, key_of(excess));
}

/* A pool's owner may save, restore or clear a whole segment. */
static bool covers_segment(struct span span) {
    struct allocation segment;
    return allocations_find(span.start, &segment) && segment.start == span.start &&
           allocation_end(&segment) <= span.end && segment.kind != ALLOCATION_VIRTUAL;
}

/* The zones that a write runs over would later put the blame on a kernel. */
static void check_side(const struct op *op, const struct transfer *transfer, const struct side *side) {
    struct piece piece;
    struct span span = {side_start(side), side_start(side) + transfer_span(transfer, side)};
    if (!side_has_address(side) || span.end <= span.start) return;
    bool is_in_piece = pieces_find(span.start, &piece) && !piece.release.clock && piece_holds(&piece, span.start);
    if (is_in_piece && span.end <= allocation_end(&piece.allocation)) return;
    struct allocation segment;
    if (!allocations_find(span.start, &segment) || !(segment.pooled & POOLED_HAS_PIECES)) return;
    if (segment.kind != ALLOCATION_VIRTUAL && span.end > allocation_end(&segment)) return; /* CUDA refuses it */
    bool writes = side == &transfer->dst;
    if (is_in_piece && !covers_segment(span)) {
        struct excess excess = {op->call->outermost,
                                site_of(op->call, NULL),
                                {span.start, POINTER_LIVE, .allocation = piece.allocation},
                                span.end - allocation_end(&piece.allocation),
                                writes};
        if (!findings_repeat(key_of(&excess))) lock_run(add_finding, &excess);
        op->call->outermost->found_error = true;
    }
    if (writes && (is_in_piece || !(segment.pooled & POOLED_IS_REPLAYED))) pieces_forget(span.start, span.end);
}

void piece_copies_check(const struct op *op) {
    struct transfer transfer;
    if (!pieces_exist() || captures_include(op->stream)) return;
    for (size_t i = 0; op_transfer(op, i, &transfer); i++) {
        check_side(op, &transfer, &transfer.src);
        check_side(op, &transfer, &transfer.dst);
    }
}
