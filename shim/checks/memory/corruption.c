#include "checks/memory/corruption.h"

#include <stdlib.h>

/* A write in strides, such as of one field in each struct, leaves gaps. */
enum { NEAR_BYTES = 64 };

struct change {
    const struct padded *padded;
    enum part part;
    struct span changed;
};

static int by_address(const void *left, const void *right) {
    uint64_t a = (*(struct padded *const *)left)->held.start;
    uint64_t b = (*(struct padded *const *)right)->held.start;
    return (a > b) - (a < b);
}

struct corruptions corruptions_in(struct padded **damaged, size_t count) {
    qsort((void *)damaged, count, sizeof(void *), by_address);
    return (struct corruptions){damaged, 0, count * PART_COUNT};
}

static bool next_change(struct corruptions *corruptions, struct change *change) {
    for (; corruptions->next < corruptions->end; corruptions->next++) {
        const struct padded *padded = corruptions->damaged[corruptions->next / PART_COUNT];
        enum part part = corruptions->next % PART_COUNT;
        *change = (struct change){padded, part, padded->damage[part]};
        if (change->changed.end) return true;
    }
    return false;
}

static bool is_near(uint64_t end, uint64_t start) { return start >= end && start - end < NEAR_BYTES; }

/* What alignment leaves between two zones is not watched. */
static bool crosses_slack(const struct change *last, const struct change *next) {
    return last->part == PART_BACK && next->part == PART_FRONT && last->padded->held.end == next->padded->held.start &&
           is_near(last->changed.end, padded_part(last->padded, PART_BACK).end) &&
           is_near(padded_part(next->padded, PART_FRONT).start, next->changed.start);
}

/* A write that has come from another allocation runs through a live one unseen. */
static bool continues(const struct change *first, const struct change *last, const struct change *next) {
    const struct allocation *allocation = &next->padded->allocation;
    if (is_near(last->changed.end, next->changed.start) || crosses_slack(last, next)) return true;
    return first->padded != last->padded && last->padded == next->padded &&
           is_near(last->changed.end, allocation->start) && is_near(allocation_end(allocation), next->changed.start);
}

/* The neighbour of a piece is the one that was there when it was freed. */
static struct allocation allocation_holding(uintptr_t address, const struct padded *beside) {
    struct padded_view view;
    struct piece piece;
    struct moment then = {beside->release.clock ? beside->release.clock : history_clock(), beside->capture};
    if (allocation_is_piece(&beside->allocation))
        return pieces_find_as_of(address, then, &piece) ? piece.allocation : (struct allocation){0};
    return padded_find(address, &view) ? view.allocation : (struct allocation){0};
}

static struct corruption_source source_below(const struct change *first, const struct change *last) {
    const struct padded *padded = first->padded;
    bool is_own = first->part == PART_BACK;
    struct allocation allocation = is_own ? padded->allocation : allocation_holding(padded->held.start - 1, padded);
    bool may_go_on = !padded->is_guarded && last->changed.end == padded_part(last->padded, last->part).end;
    return (struct corruption_source){
        allocation, PART_BACK, last->changed.end - allocation_end(&allocation),
        may_go_on,  is_own,    is_near(allocation_end(&allocation), first->changed.start)};
}

static struct corruption_source source_above(const struct change *first, const struct change *last) {
    const struct padded *padded = last->padded;
    bool is_own = last->part == PART_FRONT;
    struct allocation allocation = is_own ? padded->allocation : allocation_holding(padded->held.end, padded);
    bool may_go_on = first->changed.start == padded_part(first->padded, first->part).start;
    return (struct corruption_source){allocation, PART_FRONT, allocation.start - first->changed.start,
                                      may_go_on,  is_own,     is_near(last->changed.end, allocation.start)};
}

bool corruptions_next(struct corruptions *corruptions, struct corruption *corruption) {
    struct change first;
    if (!next_change(corruptions, &first)) return false;
    struct change last = first;
    struct change next;
    for (corruptions->next++; next_change(corruptions, &next) && continues(&first, &last, &next); corruptions->next++)
        last = next;

    struct span changed = {first.changed.start, last.changed.end};
    struct span inside = first.padded->damage[PART_INSIDE];
    *corruption = (struct corruption){first.padded, changed, source_below(&first, &last), source_above(&first, &last)};
    if (!inside.end || inside.start < changed.start || inside.end > changed.end) return true;
    corruption->changed = inside;
    corruption->other = corruption->usual;
    corruption->usual =
        (struct corruption_source){first.padded->allocation, PART_INSIDE, inside.end - inside.start, .is_own = true};
    return true;
}
