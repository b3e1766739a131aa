#include "checks/streams/overlap.h"

enum { LINES_COMPARED_MAX = 1 << 22 };

struct line {
    uintptr_t start; /* UINTPTR_MAX if there is none */
    uint64_t bytes;  /* a bit for each */
};

static uint64_t bits(uint64_t first, uint64_t count) {
    return (count >= LINE_BYTES ? UINT64_MAX : (UINT64_C(1) << count) - 1) << first;
}

static struct line next_in_region(const struct region *region, uintptr_t from) {
    uint64_t run;
    uintptr_t at = region_next(region, from, &run);
    struct line line = {at == UINTPTR_MAX ? at : at & -LINE_BYTES, 0};
    for (; at != UINTPTR_MAX && at - line.start < LINE_BYTES; at = region_next(region, at + run, &run))
        line.bytes |= bits(at - line.start, run);
    return line;
}

static struct line next_in_footprint(struct party *party, uintptr_t from) {
    const struct footprint *footprint = party->step->act.footprint;
    const struct cell *cell = footprint->cells;
    for (size_t count = footprint->cell_count; count > 0;) {
        bool is_later = cell_line(&cell[count / 2]) < from;
        if (is_later) cell += count / 2 + 1;
        count = is_later ? count - count / 2 - 1 : count / 2;
    }
    struct line line = {UINTPTR_MAX, 0};
    for (; cell < footprint->cells + footprint->cell_count && cell_line(cell) <= line.start &&
           cell_line(cell) < party->claim->region.end;
         cell++) {
        if (cell_touch(cell) != party->claim->touch || (party->is_only_early && !(cell->key & CELL_IS_EARLY))) continue;
        line = (struct line){cell_line(cell), line.bytes | cell->bytes};
        party->site = (uint32_t)(cell->key >> CELL_SITE_SHIFT);
    }
    return line;
}

static struct line next_line(struct party *party, uintptr_t from) {
    return party->claim->is_recorded ? next_in_footprint(party, from) : next_in_region(&party->claim->region, from);
}

/* Each side leaps to the other's next line. */
uintptr_t overlap_find(struct party parties[2]) {
    uintptr_t from = max_u64(parties[0].claim->region.start, parties[1].claim->region.start) & -LINE_BYTES;
    for (size_t i = 0; i < LINES_COMPARED_MAX; i++) {
        struct line first = next_line(&parties[0], from);
        struct line second = first.start == UINTPTR_MAX ? first : next_line(&parties[1], first.start);
        if (second.start == UINTPTR_MAX) return 0;
        uint64_t common = first.start == second.start ? first.bytes & second.bytes : 0;
        if (common) return first.start + (unsigned)__builtin_ctzll(common);
        from = second.start + (first.start == second.start ? LINE_BYTES : 0);
    }
    return 0;
}

bool overlap_is_complete(const struct party *party) {
    return !party->claim->is_recorded || (!party->claim->is_sampled && !party->step->act.footprint->has_gaps);
}
