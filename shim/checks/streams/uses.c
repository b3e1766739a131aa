#include "checks/streams/uses.h"

#include <stdlib.h>

#include "checks/streams/gates.h"
#include "checks/streams/pairs.h"
#include "checks/streams/timelines.h"
#include "process/coverage.h"
#include "state/allocations.h"
#include "util/map.h"

enum { USES_MIN = 8, USES_MAX = 4096, ALIKE_KEPT = 64, SHELVES_PER_CLAIM_MAX = 256 };

struct use {
    uintptr_t start, end;
    uint64_t number;
    struct timeline *timeline;
    uint32_t claim, touch;
};

/* The uses of one allocation, oldest first. */
struct shelf {
    struct use *uses;
    uint32_t count, capacity;
    const struct timeline *only; /* that has uses here, if there is just one */
    uintptr_t start;
    struct shelf *next, **link;
};

static struct map by_start;
static struct shelf *shelves;
static struct shelf anywhere;  /* for claims that can be on any memory */
static struct shelf elsewhere; /* for memory that is no allocation, such as variables */
static size_t room, room_after_sweep;

static bool is_live(const struct use *use) { return use->number > use->timeline->waited; }

static bool changes(enum touch touch) { return touch == TOUCH_WRITE || touch == TOUCH_ATOMIC || touch == TOUCH_SIGNAL; }

static bool may_matter(enum touch a, enum touch b) {
    if (a == TOUCH_POLL || b == TOUCH_POLL) return changes(a) || changes(b);
    if (a == TOUCH_SIGNAL || b == TOUCH_SIGNAL) return false;
    return a != b || a == TOUCH_WRITE || a == TOUCH_HOLD;
}

static bool can_answer(const struct step *step) {
    return step->act.kind != STEP_FREE && step->act.kind != STEP_ALLOCATE;
}

static void meet(const struct use *use, struct step *step, uint32_t index) {
    enum touch touch = step->claims[index].touch;
    struct step *earlier = steps_get(use->number);
    if (!earlier || earlier == step || (steps_are_ordered(earlier, step) && step->overlapped != use->number)) return;
    if (use->touch == TOUCH_POLL && can_answer(step)) gates_note_answer(earlier, step);
    if (touch == TOUCH_POLL && can_answer(earlier)) gates_note_answer(step, earlier);
    if (use->touch != TOUCH_POLL && touch != TOUCH_POLL) pairs_add(earlier, use->claim, step, index);
}

/* The newest come first, so that a finding names the last step that the wait was needed for. */
static void scan(const struct shelf *shelf, struct step *step, uint32_t index) {
    const struct claim *claim = &step->claims[index];
    if (shelf->only == step->timeline && !step->overlapped) return;
    for (size_t i = shelf->count; i-- > 0;) {
        const struct use *use = &shelf->uses[i];
        if (use->start < claim->region.end && claim->region.start < use->end && may_matter(use->touch, claim->touch) &&
            is_live(use))
            meet(use, step, index);
    }
}

static uint64_t likeness_of(const struct use *use) {
    const struct step *step = steps_get(use->number);
    const struct claim *claim = &step->claims[use->claim];
    uint64_t hash = hash_mix(hash_mix(hash_mix((uintptr_t)use->timeline, use->start), use->end), use->touch);
    if (use->touch == TOUCH_POLL) return hash_mix(hash, use->number);
    if (claim->is_recorded) return hash_mix(hash_mix(hash, step->act.likeness), use->claim);
    return hash_bytes(hash, &claim->region, sizeof claim->region);
}

/* The uses with one likeness that are kept. */
struct alike {
    uint64_t likeness;
    struct claim *oldest;
    uint32_t count;
};

/* A use stands for earlier ones like it on its timeline: what is not ordered with those is not ordered with it either.
 */
static bool is_needed(const struct use *use, struct alike *alike) {
    const struct step *step = steps_get(use->number);
    struct claim *claim = &step->claims[use->claim];
    bool can_differ = claim->is_recorded && step->act.footprint->habits & HABIT_FOLLOWS_DATA;
    if (alike->count >= (can_differ ? ALIKE_KEPT : 1)) {
        alike->oldest->stands_for_others |= can_differ;
        return false;
    }
    alike->oldest = claim;
    alike->count++;
    return true;
}

static void compact(struct shelf *shelf) {
    static struct alike seen[2 * USES_MAX];
    size_t slots = 2 * (size_t)shelf->capacity;
    memset(seen, 0, slots * sizeof *seen);
    size_t first_kept = shelf->count;
    for (size_t i = shelf->count; i-- > 0;) {
        const struct use *use = &shelf->uses[i];
        if (!is_live(use)) continue;
        uint64_t likeness = likeness_of(use);
        size_t slot = (likeness >> 32) % slots;
        while (seen[slot].count && seen[slot].likeness != likeness) slot = (slot + 1) % slots;
        seen[slot].likeness = likeness;
        if (is_needed(use, &seen[slot])) shelf->uses[--first_kept] = *use;
    }
    shelf->count -= (uint32_t)first_kept;
    memmove(shelf->uses, shelf->uses + first_kept, shelf->count * sizeof *shelf->uses);
    shelf->only = shelf->count ? shelf->uses->timeline : NULL;
    for (size_t i = 0; i < shelf->count; i++) shelf->only = shelf->uses[i].timeline == shelf->only ? shelf->only : NULL;
}

/* A gate that comes later could not find a forgotten use as its answer, so that counts as waited for. */
static void forget_older_half(struct shelf *shelf, const struct step *newest) {
    coverage_add_loss(shelf->count / 2, "one allocation had more than 2048 uses that were not waited for",
                      "races of the oldest of them");
    for (size_t i = 0; i < shelf->count / 2; i++) {
        const struct step *step = is_live(&shelf->uses[i]) ? steps_get(shelf->uses[i].number) : NULL;
        if (!step || step == newest) continue;
        if (shelf->uses[i].touch == TOUCH_POLL) gates_forget(step);
        timelines_assume_waited(step);
    }
    compact(shelf);
}

static bool make_room(struct shelf *shelf, const struct step *newest) {
    if (shelf->count) compact(shelf);
    if (shelf->count < shelf->capacity / 2 + (shelf->capacity == USES_MAX)) return true;
    uint32_t capacity = (uint32_t)max_u64(2 * (uint64_t)shelf->capacity, USES_MIN);
    struct use *uses = capacity <= USES_MAX ? realloc(shelf->uses, capacity * sizeof *uses) : NULL;
    if (uses) {
        room += capacity - shelf->capacity;
        shelf->uses = uses;
        shelf->capacity = capacity;
    } else if (shelf->count) {
        forget_older_half(shelf, newest);
    }
    return shelf->count < shelf->capacity;
}

static void keep(struct shelf *shelf, const struct step *step, uint32_t index) {
    const struct claim *claim = &step->claims[index];
    if (shelf->count && !is_live(&shelf->uses[shelf->count - 1]) && shelf->only) shelf->count = 0;
    if (shelf->count == shelf->capacity && !make_room(shelf, step)) return;
    shelf->only = !shelf->count || shelf->only == step->timeline ? step->timeline : NULL;
    shelf->uses[shelf->count++] =
        (struct use){claim->region.start, claim->region.end, step->number, step->timeline, index, claim->touch};
}

static void discard(struct shelf *shelf) {
    map_take(&by_start, shelf->start);
    *shelf->link = shelf->next;
    if (shelf->next) shelf->next->link = shelf->link;
    room -= shelf->capacity;
    free(shelf->uses);
    free(shelf);
}

static void sweep(void) {
    for (struct shelf *shelf = shelves, *next; shelf; shelf = next) {
        next = shelf->next;
        if (shelf->count) compact(shelf);
        if (!shelf->count) discard(shelf);
    }
    room_after_sweep = room;
}

static struct shelf *shelf_at(uintptr_t start) {
    struct shelf *shelf = map_get(&by_start, start);
    if (shelf) return shelf;
    if (!(shelf = malloc(sizeof *shelf)) || !map_put(&by_start, start, shelf)) {
        free(shelf);
        return NULL;
    }
    *shelf = (struct shelf){.start = start, .next = shelves, .link = &shelves};
    if (shelves) shelves->link = &shelf->next;
    return shelves = shelf;
}

static void visit(struct shelf *shelf, struct step *step, uint32_t index) {
    if (shelf) scan(shelf, step, index);
    if (shelf && step->act.stream) keep(shelf, step, index);
}

static bool has_company(const struct step *step) {
    const struct timeline *first = timelines_next_active(NULL);
    return step->overlapped || first != step->timeline || timelines_next_active(step->timeline);
}

static void add_claim(struct step *step, uint32_t index) {
    const struct region *region = &step->claims[index].region;
    if (!region->start) {
        for (const struct shelf *shelf = has_company(step) ? shelves : NULL; shelf; shelf = shelf->next)
            scan(shelf, step, index);
        scan(&elsewhere, step, index);
        return visit(&anywhere, step, index);
    }
    scan(&anywhere, step, index);
    struct allocation found;
    size_t count = 0;
    for (uintptr_t at = region->start; at < region->end && count < SHELVES_PER_CLAIM_MAX;
         at = allocation_end(&found), count++) {
        if (!allocations_find(at, &found) && !allocations_find_lowest(at, region->end, &found)) break;
        step->claims[index].is_on_host |= found.on_host;
        visit(shelf_at(found.start), step, index);
    }
    step->claims[index].is_elsewhere = !count;
    if (!count) visit(&elsewhere, step, index);
}

void uses_add(struct step *step) {
    if (room > 2 * room_after_sweep + STEPS_KEPT) sweep();
    step->holders++;
    for (uint32_t i = 0; i < step->claim_count; i++) {
        if (step->claims[i].region.start < step->claims[i].region.end) add_claim(step, i);
    }
    step->holders--;
}

void uses_forget(uintptr_t start) {
    struct shelf *shelf = map_get(&by_start, start);
    if (shelf) discard(shelf);
}
