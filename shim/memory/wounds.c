#include "memory/wounds.h"

#include <stdlib.h>

/* A write in strides, such as of one field in each struct, leaves gaps. */
enum { NEAR_BYTES = 64 };

struct piece {
    const struct padded *padded;
    enum part part;
    struct span changed;
};

static int by_address(const void *left, const void *right) {
    uint64_t a = (*(struct padded *const *)left)->held.start;
    uint64_t b = (*(struct padded *const *)right)->held.start;
    return (a > b) - (a < b);
}

struct wounds wounds_in(struct padded **damaged, size_t count) {
    qsort((void *)damaged, count, sizeof(void *), by_address);
    return (struct wounds){damaged, 0, count * PART_COUNT};
}

static bool peek(struct wounds *wounds, struct piece *piece) {
    for (; wounds->next < wounds->end; wounds->next++) {
        const struct padded *padded = wounds->damaged[wounds->next / PART_COUNT];
        enum part part = wounds->next % PART_COUNT;
        *piece = (struct piece){padded, part, padded->damage[part]};
        if (piece->changed.end) return true;
    }
    return false;
}

static bool is_near(uint64_t end, uint64_t start) { return start >= end && start - end < NEAR_BYTES; }

/* What alignment leaves between two zones is not watched. */
static bool crosses_slack(const struct piece *last, const struct piece *next) {
    return last->part == PART_BACK && next->part == PART_FRONT && last->padded->held.end == next->padded->held.start &&
           is_near(last->changed.end, padded_part(last->padded, PART_BACK).end) &&
           is_near(padded_part(next->padded, PART_FRONT).start, next->changed.start);
}

/* A write that has come from another block runs through a live one unseen. */
static bool continues(const struct piece *first, const struct piece *last, const struct piece *next) {
    const struct block *block = &next->padded->block;
    if (is_near(last->changed.end, next->changed.start) || crosses_slack(last, next)) return true;
    return first->padded != last->padded && last->padded == next->padded && is_near(last->changed.end, block->start) &&
           is_near(block_end(block), next->changed.start);
}

static struct block block_holding(uintptr_t address) {
    struct padded_view view;
    return padded_find(address, &view) ? view.block : (struct block){0};
}

static struct wound_source source_below(const struct piece *first, const struct piece *last) {
    const struct padded *padded = first->padded;
    bool is_own = first->part == PART_BACK;
    struct block block = is_own ? padded->block : block_holding(padded->held.start - 1);
    bool may_go_on = !padded->is_guarded && last->changed.end == padded_part(last->padded, last->part).end;
    return (struct wound_source){block,     PART_BACK, last->changed.end - block_end(&block),
                                 may_go_on, is_own,    is_near(block_end(&block), first->changed.start)};
}

static struct wound_source source_above(const struct piece *first, const struct piece *last) {
    const struct padded *padded = last->padded;
    bool is_own = last->part == PART_FRONT;
    struct block block = is_own ? padded->block : block_holding(padded->held.end);
    bool may_go_on = first->changed.start == padded_part(first->padded, first->part).start;
    return (struct wound_source){block,     PART_FRONT, block.start - first->changed.start,
                                 may_go_on, is_own,     is_near(last->changed.end, block.start)};
}

bool wounds_next(struct wounds *wounds, struct wound *wound) {
    struct piece first;
    if (!peek(wounds, &first)) return false;
    struct piece last = first;
    struct piece next;
    for (wounds->next++; peek(wounds, &next) && continues(&first, &last, &next); wounds->next++) last = next;

    struct span changed = {first.changed.start, last.changed.end};
    struct span inside = first.padded->damage[PART_INSIDE];
    *wound = (struct wound){first.padded, changed, source_below(&first, &last), source_above(&first, &last)};
    if (!inside.end || inside.start < changed.start || inside.end > changed.end) return true;
    wound->changed = inside;
    wound->other = wound->usual;
    wound->usual = (struct wound_source){first.padded->block, PART_INSIDE, inside.end - inside.start, .is_own = true};
    return true;
}
