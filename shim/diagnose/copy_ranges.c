#include "diagnose/copy_ranges.h"

#include <inttypes.h>

#include "api/copy_abi.h"
#include "diagnose/integers.h"
#include "process/lock.h"
#include "stack/module_file.h"
#include "stack/names.h"

enum { ALWAYS_NEAR = 4096, WRAPPERS_MAX = 1 << 24 };

bool explain_negative_size(const struct transfer *transfer, struct explanation *explanation) {
    const uint64_t sizes[] = {transfer->width, transfer->height, transfer->depth};
    const char *names[] = {transfer->width_name, "the height", "the depth"};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        if ((int64_t)sizes[i] < 0) return explain_negative(explanation, CAUSE_OUT_OF_RANGE, names[i], sizes[i]);
    }
    return false;
}

static struct phrase deed(const struct transfer *transfer, const struct side *side) {
    const char *verb = transfer->src.kind == SIDE_ABSENT ? "sets" : "copies";
    const char *way = transfer->src.kind == SIDE_ABSENT ? "at" : side == &transfer->dst ? "to" : "from";
    if (transfer->height == 1 && transfer->depth == 1) {
        return phrase("%s %" PRIu64 " bytes %s", verb, transfer->width, way);
    }
    struct phrase layers = transfer->depth > 1 ? phrase("%" PRIu64 " layers of ", transfer->depth) : phrase("%s", "");
    return phrase(
        "%s %s%" PRIu64 " rows of %" PRIu64 " bytes with a pitch of %" PRIu64 ", which span %" PRIu64 " bytes, %s",
        verb, layers.chars, transfer->height, transfer->width, side->pitch, transfer_span(transfer, side), way);
}

/* How many of the rows, or of the layers if there are several, fit into the room. */
static struct phrase rows_that_fit(const struct transfer *transfer, const struct side *side, uint64_t room) {
    struct transfer first = *transfer;
    bool has_layers = transfer->depth > 1;
    *(has_layers ? &first.depth : &first.height) = 1;
    uint64_t span = transfer_span(&first, side);
    uint64_t count = room < span ? 0 : (room - span) / max_u64(has_layers ? side->slice : side->pitch, 1) + 1;
    return phrase("that is %" PRIu64
                  " of these %s; widths and pitches are in bytes, and the pitch must be the allocation's own",
                  count, has_layers ? "layers" : "rows");
}

static bool advise_on_size(const struct transfer *transfer, const struct side *side, uint64_t offset, uint64_t size,
                           struct explanation *explanation) {
    uint64_t width = transfer->width;
    uint64_t room = size - min_u64(offset, size);
    if (width <= UINT32_MAX && width > UINT32_MAX - WRAPPERS_MAX)
        return explain_wrapped_int(explanation, (uint32_t)width);
    struct phrase advice =
        phrase("lower %s, or make the allocation %" PRIu64 " bytes", transfer->width_name, offset + width);
    if (transfer->height > 1 || transfer->depth > 1) {
        advice = rows_that_fit(transfer, side, room);
    } else if (side->kind == SIDE_SYMBOL && offset > 0 && offset <= COPY_DEFAULT) {
        advice = phrase("if the offset was meant as the kind, pass 0 before it");
    } else if (offset == 0 && (width == 2 * size || width == 4 * size || width == 8 * size)) {
        advice = phrase("the size is %" PRIu64
                        " times that, so see whether sizeof is missing from the allocation, or is counted twice here",
                        width / size);
    }
    return explain_hint(explanation, "only %" PRIu64 " bytes fit there; %s", room, advice.chars);
}

static bool explain_excess(const struct transfer *transfer, const struct side *side, uint64_t offset, uint64_t size,
                           const char *what, struct explanation *explanation) {
    uint64_t span = transfer_span(transfer, side);
    uint64_t needed = span > UINT64_MAX - offset ? UINT64_MAX : offset + span;
    const char *item = strchr(side->name, '[');
    explain_as(explanation, CAUSE_OUT_OF_RANGE, "%s %s %s %s: %" PRIu64 " byte%s too many",
               item ? phrase("item %.*s of the batch", (int)strcspn(item + 1, "]"), item + 1).chars : "it",
               deed(transfer, side).chars, offset ? phrase("offset %" PRIu64 " of", offset).chars : "the start of",
               what, needed - size, needed - size == 1 ? "" : "s");
    return advise_on_size(transfer, side, offset, size, explanation);
}

static bool fits(const struct transfer *transfer, const struct side *side, uint64_t offset, uint64_t size) {
    return offset <= size && transfer_span(transfer, side) <= size - offset;
}

/* A copy can run on into the next mapping, but not into any other neighbour. */
static uintptr_t end_of_run(const struct allocation *allocation) {
    uintptr_t end = allocation_end(allocation);
    struct allocation next;
    while (allocation->kind == ALLOCATION_VIRTUAL && allocations_find(end, &next) && next.kind == ALLOCATION_VIRTUAL)
        end = allocation_end(&next);
    return end;
}

bool explain_overrun(const struct transfer *transfer, const struct side *side, const struct pointer *pointer,
                     struct explanation *explanation) {
    const struct allocation *allocation = &pointer->allocation;
    uint64_t offset = pointer->address - allocation->start + side->skipped;
    uint64_t size = end_of_run(allocation) - allocation->start;
    if (fits(transfer, side, offset, size)) return false;
    struct phrase what = phrase_of_allocation(allocation);
    if (size > allocation->size) what = phrase("the %" PRIu64 " mapped bytes that begin with %s", size, what.chars);
    return explain_excess(transfer, side, offset, size, what.chars, explanation);
}

struct variable {
    uintptr_t address;
    size_t size; /* 0 if it is not known */
    struct phrase words;
};

/* nvcc gives a device variable's stand-in its name and its size. */
static void find_variable(void *data) {
    struct variable *variable = data;
    struct symbol symbol = module_file_symbol_at(variable->address);
    if (!symbol.name || symbol.start != variable->address) return;
    variable->size = symbol.size;
    variable->words = phrase("the %zu-byte variable %s", symbol.size, names_shortened(names_signature(symbol.name)));
}

bool explain_symbol_overrun(const struct transfer *transfer, const struct side *side, struct explanation *explanation) {
    struct variable variable = {.address = side->pointer};
    lock_run(find_variable, &variable);
    if (variable.size == 0 || fits(transfer, side, side->skipped, variable.size)) return false;
    return explain_excess(transfer, side, side->skipped, variable.size, variable.words.chars, explanation);
}

bool explain_near_miss(const struct transfer *transfer, const struct side *side, struct explanation *explanation) {
    uintptr_t address = side->pointer;
    struct allocation below;
    struct allocation above;
    uint64_t past = allocations_find_highest(0, address, &below) ? address - allocation_end(&below) : UINT64_MAX;
    uint64_t before = allocations_find_lowest(address, UINTPTR_MAX, &above) ? above.start - address : UINT64_MAX;
    if (past != UINT64_MAX && past > max_u64(ALWAYS_NEAR, below.size)) past = UINT64_MAX;
    if (before != UINT64_MAX && before > max_u64(ALWAYS_NEAR, transfer_span(transfer, side))) before = UINT64_MAX;
    if (past == UINT64_MAX && before == UINT64_MAX) return false;

    bool is_past = past <= before;
    const struct allocation *allocation = is_past ? &below : &above;
    struct phrase where = !is_past ? phrase("%s before the start", phrase_of_size(before).chars)
                          : past   ? phrase("%s past the end", phrase_of_size(past).chars)
                                   : phrase("at the very end");
    explain_as(explanation, CAUSE_OUT_OF_RANGE, "%s lies in no allocation: it is %s of the nearest, %s", side->name,
               where.chars, phrase_of_allocation(allocation).chars);
    if (!allocation_is_pools(allocation))
        explain_place(explanation, "allocated", allocation->allocated, "the nearest allocation was made", 0);
    return explain_hint(explanation,
                        "check the offset that is added to %s: on a typed pointer it counts elements, not bytes",
                        side->name);
}
