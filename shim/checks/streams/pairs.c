#include "checks/streams/pairs.h"

#include <stdlib.h>

#include "checks/streams/gates.h"
#include "checks/streams/race.h"
#include "checks/streams/timelines.h"
#include "process/coverage.h"
#include "stack/libraries.h"
#include "state/pieces.h"

enum { PAIRS_MAX = 1 << 20, PILE = 1 << 14, UNFINISHED_PASSED_MAX = 1024, RACES_REMEMBERED = 16 };

/* For our copy of a footprint, at a wait of the program's and at the end. */
static const double BRIEF_SECONDS = 0.02, LAST_SECONDS = 1;

#define SOME_PAIRS "whether some operations that are not ordered share a byte"

enum doubt { DOUBT_NONE, DOUBT_SAMPLED, DOUBT_REPEATED, DOUBT_UNSEEN, DOUBT_UNREAD, DOUBT_FLAGS, DOUBT_KINDS };

static const struct {
    const char *what, *reason;
} doubts[DOUBT_KINDS] = {
    [DOUBT_SAMPLED] = {SOME_PAIRS, "a large launch records only a sample of its bytes"},
    [DOUBT_REPEATED] = {SOME_PAIRS, "only the last 64 equal launches that were not waited for are kept"},
    [DOUBT_UNSEEN] = {SOME_PAIRS, "one is a kernel that was not checked inside"},
    [DOUBT_UNREAD] = {SOME_PAIRS, "what a kernel touched was not recorded, or could not be read in time"},
    [DOUBT_FLAGS] = {"the order of some operations that share a byte",
                     "a flag or a host function can have ordered them"},
};

struct pair {
    uint64_t earlier, later;
    uint32_t earlier_claim, later_claim;
};

static struct pair *queue;
static size_t first, end, capacity, size_when_settled;
static uint64_t doubt_counts[DOUBT_KINDS], found_at_once;

static struct reported {
    struct mark earlier;
    uint64_t later;
} reported[RACES_REMEMBERED];
static size_t reported_count;

static void remember(const struct step *earlier, const struct step *later) {
    struct reported *oldest = &reported[reported_count++ % RACES_REMEMBERED];
    timelines_release(&oldest->earlier);
    *oldest = (struct reported){{{earlier->timeline, earlier->number}, clock_hold(earlier->after)}, later->number};
}

/* Whether these two would be ordered if the step of that number waited for the mark's timeline. */
static bool would_order(const struct mark *awaited, uint64_t number, const struct step *earlier,
                        const struct step *later) {
    bool is_covered =
        awaited->epoch.timeline == earlier->timeline || clock_get(awaited->clock, earlier->timeline) >= earlier->number;
    const struct step *waiter = is_covered ? steps_get(number) : NULL;
    return waiter && earlier->number < waiter->number && steps_lead_to(waiter, later);
}

/* The wait that an earlier finding asks for would order this pair too. */
static bool is_echo(const struct step *earlier, const struct step *later) {
    for (size_t i = 0; i < min_u64(reported_count, RACES_REMEMBERED); i++) {
        if (would_order(&reported[i].earlier, reported[i].later, earlier, later)) return true;
    }
    return false;
}

/* The same, should one of the last pairs that are pending turn out to be a race. */
static bool may_be_echo(const struct step *earlier, const struct step *later) {
    for (size_t i = end - min_u64(end - first, RACES_REMEMBERED); later->act.stream && i < end; i++) {
        const struct step *step = steps_get(queue[i].earlier);
        if (step &&
            would_order(&(struct mark){{step->timeline, step->number}, step->after}, queue[i].later, earlier, later))
            return true;
    }
    return false;
}

static bool is_reused(uintptr_t address, const struct step *earlier, const struct step *later) {
    struct piece piece;
    return pieces_exist() && pieces_find_as_of(address, (struct moment){later->time, 0}, &piece) &&
           piece.born.clock > earlier->time && piece.born.clock < later->time && piece_holds(&piece, address);
}

/* The driver's pools order their own reuse of memory, and a library knows what it does with its own. Two kernels can
 * also have the same address for memory that is not the same, such as their heaps'. */
static bool is_one_allocation(uintptr_t address, const struct party parties[2]) {
    struct allocation before;
    struct freed_allocation freed;
    const struct step *earlier = parties[0].step;
    const struct step *later = parties[1].step;
    if (!allocations_find_as_of(address, earlier->time, &before)) {
        bool is_named = parties[0].claim->region.start || parties[1].claim->region.start;
        return is_named && !allocations_forgot_free_since(earlier->time);
    }
    bool was_freed = allocations_find_freed_before(address, later->time, &freed) && freed.release.clock > earlier->time;
    return !was_freed && !(libraries_of(before.allocated.native) & LIBRARY_VENDOR);
}

/* The host watches a counter, or sets a flag that the kernel reads with an atomic. */
static bool talks_by_atomics(const struct party parties[2]) {
    const struct act *act = &parties[1].step->act;
    return parties[0].claim->touch == TOUCH_ATOMIC && act->kind == STEP_HOST &&
           (act->polls || (parties[0].claim->is_observed && parties[1].claim->touch == TOUCH_WRITE));
}

/* A kernel that merely has an address proves something only if that memory is taken from under it. */
static enum doubt judge(struct party parties[2]) {
    const struct step *earlier = parties[0].step;
    const struct step *later = parties[1].step;
    if (is_echo(earlier, later)) return DOUBT_NONE;
    uintptr_t address = overlap_find(parties);
    if (!address && parties[0].claim->stands_for_others) return DOUBT_REPEATED;
    if (!address)
        return overlap_is_complete(&parties[0]) && overlap_is_complete(&parties[1]) ? DOUBT_NONE : DOUBT_SAMPLED;
    struct race race = {{parties[0], parties[1]}, address, is_reused(address, earlier, later)};
    bool is_held = parties[0].claim->touch == TOUCH_HOLD || parties[1].claim->touch == TOUCH_HOLD;
    if (is_held && !race.is_reused && later->act.kind != STEP_FREE) return DOUBT_UNSEEN;
    if (!is_one_allocation(address, parties)) return DOUBT_NONE;
    if (talks_by_atomics(parties) || gates_may_order(earlier, later)) return DOUBT_FLAGS;
    remember(earlier, later);
    race_report(&race);
    return DOUBT_NONE;
}

static void set_parties(struct party parties[2], const struct step *earlier, const struct step *later,
                        const struct pair *pair) {
    bool awaits = later->overlapped == earlier->number && later->act.footprint &&
                  later->act.footprint->habits & HABIT_AWAITS_PREDECESSOR;
    parties[0] = (struct party){earlier, .claim = &earlier->claims[pair->earlier_claim]};
    parties[1] = (struct party){later, &later->claims[pair->later_claim], .is_only_early = awaits};
}

/* A dependent launch begins early only if the kernel before it says so, which it can do once its reads are done. */
static bool can_overlap(const struct party parties[2]) {
    if (!parties[0].claim->is_recorded || !parties[1].claim->is_recorded || parties[0].claim->touch == TOUCH_READ)
        return false;
    return (parties[0].step->act.footprint->habits & (HABIT_RELEASES_SUCCESSOR | HABIT_FENCES)) ==
           HABIT_RELEASES_SUCCESSOR;
}

static bool make_room(void) {
    if (end < capacity) return true;
    if (first > capacity / 2) {
        memmove(queue, queue + first, (end - first) * sizeof *queue);
        end -= first;
        first = 0;
        return true;
    }
    size_t larger = max_u64(2 * capacity, 64);
    struct pair *grown = larger <= PAIRS_MAX ? realloc(queue, larger * sizeof *queue) : NULL;
    if (grown) queue = grown;
    if (grown) capacity = larger;
    return grown;
}

static bool needs_no_gpu(const struct party parties[2]) {
    return !parties[0].claim->is_recorded && !parties[1].claim->is_recorded && !gates_are_pending();
}

void pairs_add(struct step *earlier, uint32_t earlier_claim, struct step *later, uint32_t later_claim) {
    struct pair pair = {earlier->number, later->number, earlier_claim, later_claim};
    struct party parties[2];
    set_parties(parties, earlier, later, &pair);
    if (later->overlapped == earlier->number && !can_overlap(parties)) return;
    if (later->act.began && earlier->time >= later->act.began) return;
    if (needs_no_gpu(parties) && !may_be_echo(earlier, later)) {
        size_t before = reported_count;
        doubt_counts[judge(parties)]++;
        found_at_once += reported_count - before;
    } else if (make_room()) {
        queue[end++] = pair;
        earlier->holders++;
        later->holders++;
    } else {
        doubt_counts[DOUBT_UNREAD]++;
    }
}

static bool is_known(const struct party *party, double seconds) {
    return !party->claim->is_recorded || footprint_fetch(party->step->act.footprint, seconds);
}

static bool is_lost(const struct party *party) {
    return party->claim->is_recorded && footprint_is_lost(party->step->act.footprint);
}

/* False if it must wait. */
static bool settle(const struct pair *pair, enum settling settling) {
    struct step *steps[] = {steps_get(pair->earlier), steps_get(pair->later)};
    enum doubt doubt = DOUBT_UNREAD;
    if (steps[0] && steps[1]) {
        struct party parties[2];
        set_parties(parties, steps[0], steps[1], pair);
        double seconds = settling == SETTLE_ALL ? LAST_SECONDS : BRIEF_SECONDS;
        bool looks = settling != SETTLE_KNOWN;
        bool is_ready = steps_has_finished(steps[0], looks) && steps_has_finished(steps[1], looks) &&
                        is_known(&parties[0], seconds) && is_known(&parties[1], seconds);
        if (!is_ready && settling != SETTLE_ALL && !is_lost(&parties[0]) && !is_lost(&parties[1])) return false;
        if (is_ready || needs_no_gpu(parties)) doubt = judge(parties);
    }
    doubt_counts[doubt]++;
    for (size_t i = 0; i < COUNT_OF(steps); i++) { /* NOLINT(bugprone-sizeof-expression) */
        if (!steps[i]) continue;
        steps[i]->holders--;
        steps_tidy(steps[i]);
    }
    return true;
}

/* Those that must wait keep their order. */
void pairs_settle(enum settling settling) {
    size_t kept = first;
    size_t at = first;
    for (; at < end && (settling != SETTLE_KNOWN || kept - first < UNFINISHED_PASSED_MAX); at++) {
        if (!settle(&queue[at], settling)) queue[kept++] = queue[at];
    }
    if (at > kept) memmove(queue + first + (at - kept), queue + first, (kept - first) * sizeof *queue);
    first += at - kept;
    if (first == end) first = end = 0;
    size_when_settled = end - first;
    for (enum doubt doubt = DOUBT_SAMPLED; doubt < DOUBT_KINDS; doubt++) {
        if (doubt_counts[doubt]) coverage_add_loss(doubt_counts[doubt], doubts[doubt].reason, doubts[doubt].what);
        doubt_counts[doubt] = 0;
    }
}

bool pairs_are_pending(void) { return end > first; }

uint64_t pairs_found_at_once(void) { return found_at_once; }

bool pairs_are_piling_up(void) {
    static uint32_t calls;
    return end - first > 2 * size_when_settled + PILE || (end > first && ++calls % 1024 == 0);
}
