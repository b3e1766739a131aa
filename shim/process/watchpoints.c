#include "process/watchpoints.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "process/mutex.h"

enum { OPENINGS_MAX = 1024, HOLES_MAX = 128, OPENS_ALL = -1, UNPROTECTED = PROT_READ | PROT_WRITE, NOT_OURS = -1 };

static struct spin_lock guard;
static struct entry {
    struct watchpoint watchpoint;
    bool is_ending;
} entries[WATCHPOINTS_MAX];
static _Atomic size_t count;
static _Atomic uintptr_t lowest = UINTPTR_MAX, highest;
static _Atomic uint64_t removals;
static bool has_given_up;

static struct hole {
    uintptr_t start, end;
    bool lasts;
} holes[HOLES_MAX];
static _Atomic size_t hole_count;

/* They are taken without the lock, before a look at `lowest` and `highest`. An `end` of 0 marks a free one. */
static struct opening {
    _Atomic uintptr_t start, end;
    const bool *_Atomic thread; /* its has_opened, or null */
} openings[OPENINGS_MAX];
static _Atomic uint64_t covered_count;
static atomic_int openings_used, openings_of_all;
static THREAD_LOCAL bool has_opened;
static pthread_key_t at_thread_end;
static bool has_key;

struct locked {
    sigset_t mask;
    int saved_errno;
};

static void lock(struct locked *locked) {
    sigset_t all;
    locked->saved_errno = errno;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &locked->mask);
    spin_lock(&guard, RANK_SIGNALS);
}

static void unlock(const struct locked *locked) {
    spin_unlock(&guard, RANK_SIGNALS);
    pthread_sigmask(SIG_SETMASK, &locked->mask, NULL);
    errno = locked->saved_errno;
}

/* Whether the range holds `at`. It moves `until` back to where that changes. */
static bool holds(uintptr_t start, uintptr_t end, uintptr_t at, uintptr_t *until) {
    if (at < end) *until = min_u64(*until, at < start ? start : end);
    return start <= at && at < end;
}

static int protection_at(uintptr_t at, uintptr_t *until) {
    int protection = NOT_OURS;
    for (const struct entry *entry = entries; entry < entries + count; entry++) {
        if (!holds(entry->watchpoint.first_page, entry->watchpoint.end_page, at, until)) continue;
        protection &= entry->is_ending ? UNPROTECTED : entry->watchpoint.sees_reads ? PROT_NONE : PROT_READ;
    }
    if (protection == NOT_OURS || protection == UNPROTECTED) return protection;
    bool is_open = openings_of_all > 0;
    for (size_t i = 0; i < hole_count; i++) is_open |= holds(holes[i].start, holes[i].end, at, until);
    for (int i = 0; i < openings_used; i++) is_open |= holds(openings[i].start, openings[i].end, at, until);
    return is_open ? UNPROTECTED : protection;
}

static bool protect(uintptr_t start, uintptr_t end) {
    bool is_done = true;
    for (uintptr_t at = start, until; at < end; at = until) {
        until = end;
        int protection = protection_at(at, &until);
        for (uintptr_t further = end; until < end && protection_at(until, &further) == protection; further = end)
            until = further;
        if (protection != NOT_OURS) is_done &= mprotect((void *)at, until - at, protection) == 0;
    }
    return is_done;
}

static void widen(const struct watchpoint *watchpoint) {
    uintptr_t page = (uintptr_t)getpagesize();
    lowest = min_u64(lowest, watchpoint->start & -page);
    highest = max_u64(highest, rounded_up(watchpoint->end, page));
}

static bool lies_in(const struct watchpoint *watchpoint, void *data) {
    const uintptr_t *range = data;
    return (watchpoint->start < range[1] && range[0] < watchpoint->end) ||
           (watchpoint->first_page < range[1] && range[0] < watchpoint->end_page);
}

static void close_spent_holes(void) {
    for (size_t i = hole_count; i-- > 0;) {
        bool is_needed = holes[i].lasts;
        for (size_t k = 0; k < count && !is_needed; k++)
            is_needed = lies_in(&entries[k].watchpoint, (uintptr_t[]){holes[i].start, holes[i].end});
        if (!is_needed) holes[i] = holes[--hole_count];
    }
}

static size_t remove_if(bool (*is_over)(const struct watchpoint *watchpoint, void *data), void *data) {
    size_t kept = 0;
    size_t before = count;
    for (size_t i = 0; i < before; i++) entries[i].is_ending = is_over(&entries[i].watchpoint, data);
    for (size_t i = 0; i < before; i++) {
        if (!entries[i].is_ending) continue;
        removals++;
        protect(entries[i].watchpoint.first_page, entries[i].watchpoint.end_page);
    }
    for (size_t i = 0; i < before; i++) {
        if (!entries[i].is_ending) entries[kept++] = entries[i];
    }
    count = kept;
    close_spent_holes();
    if (!kept) {
        highest = 0;
        lowest = UINTPTR_MAX;
    }
    return before - kept;
}

/* Huge pages can be protected as a whole and refuse that for a part. */
static void protect_or_remove(uintptr_t start, uintptr_t end) {
    if (!protect(start, end)) remove_if(lies_in, (uintptr_t[]){start, end});
}

static bool is_like(const struct watchpoint *a, const struct watchpoint *b) {
    return a->start == b->start && a->end == b->end && a->sees_reads == b->sees_reads && a->group == b->group;
}

static bool is_covered(const struct watchpoint *watchpoint) {
    for (const struct opening *opening = openings; opening < openings + openings_used; opening++) {
        if (opening->start < watchpoint->end_page && opening->end > watchpoint->first_page) return true;
    }
    return false;
}

uint64_t watchpoints_take_covered(void) { return atomic_exchange(&covered_count, 0); }

bool watchpoints_add(struct watchpoint watchpoint) {
    struct locked locked;
    lock(&locked);
    size_t at = 0;
    while (at < count && !is_like(&entries[at].watchpoint, &watchpoint)) at++;
    bool has_room = at < WATCHPOINTS_MAX && !has_given_up;
    if (has_room) entries[at] = (struct entry){watchpoint, false};
    if (has_room && at == count) {
        count++;
        widen(&watchpoint);
        covered_count += is_covered(&watchpoint);
        protect_or_remove(watchpoint.first_page, watchpoint.end_page);
    }
    unlock(&locked);
    return has_room;
}

bool watchpoints_exist(void) { return count; }

bool watchpoints_are_near(uintptr_t start, uintptr_t end) { return start < highest && lowest < end; }

uint64_t watchpoints_removals(void) { return removals; }

size_t watchpoints_remove_if(bool (*is_over)(const struct watchpoint *watchpoint, void *data), void *data) {
    if (!count) return 0;
    struct locked locked;
    lock(&locked);
    size_t removed = remove_if(is_over, data);
    unlock(&locked);
    return removed;
}

size_t watchpoints_remove_in(uintptr_t start, uintptr_t end) {
    return watchpoints_are_near(start, end) ? watchpoints_remove_if(lies_in, (uintptr_t[]){start, end}) : 0;
}

/* A hole that a loop runs out of doubles, so that a long one takes few faults. */
void watchpoints_spare(uintptr_t address, bool lasts) {
    uintptr_t page = (uintptr_t)getpagesize();
    struct hole hole = {address & -page, (address & -page) + page, lasts};
    struct locked locked;
    lock(&locked);
    size_t at = 0;
    while (at < hole_count && (lasts || holes[at].lasts || holes[at].end != hole.start)) at++;
    if (at < hole_count) hole = (struct hole){holes[at].start, 2 * holes[at].end - holes[at].start, false};
    if (at < HOLES_MAX) {
        holes[at] = hole;
        hole_count = max_u64(hole_count, at + 1);
        protect_or_remove(hole.start, hole.end);
    } else {
        has_given_up |= lasts;
        remove_if(lies_in, (uintptr_t[]){hole.start, hole.end});
    }
    unlock(&locked);
}

void watchpoints_note_free(uintptr_t start, uintptr_t end) {
    watchpoints_remove_in(start, end);
    if (!hole_count) return;
    struct locked locked;
    lock(&locked);
    for (size_t i = 0; i < hole_count; i++) holes[i].lasts &= holes[i].start < start || holes[i].end > end;
    close_spent_holes();
    unlock(&locked);
}

void watchpoints_give_up(void) {
    struct locked locked;
    lock(&locked);
    has_given_up = true;
    remove_if(lies_in, (uintptr_t[]){0, UINTPTR_MAX});
    unlock(&locked);
}

uintptr_t watchpoints_first_hit(uintptr_t start, uintptr_t end, bool writes) {
    if (!watchpoints_are_near(start, end)) return 0;
    struct locked locked;
    lock(&locked);
    uintptr_t first = end;
    for (const struct entry *entry = entries; entry < entries + count; entry++) {
        if ((writes || entry->watchpoint.sees_reads) && start < entry->watchpoint.end)
            first = min_u64(first, max_u64(start, entry->watchpoint.start));
    }
    unlock(&locked);
    return first < end ? first : 0;
}

bool watchpoints_have_page(uintptr_t address) {
    struct locked locked;
    lock(&locked);
    bool is_ours = protection_at(address, &(uintptr_t){UINTPTR_MAX}) != NOT_OURS;
    unlock(&locked);
    return is_ours;
}

static void renew(uintptr_t start, uintptr_t end) {
    if (!watchpoints_are_near(start, end)) return;
    struct locked locked;
    lock(&locked);
    protect_or_remove(start, end);
    unlock(&locked);
}

static void raise_used(int least) {
    for (int used = openings_used; used < least && !atomic_compare_exchange_weak(&openings_used, &used, least);)
        continue;
}

/* A thread that is cancelled in its call leaves its opening behind. */
static void close_own(void *unused) {
    (void)unused;
    has_opened = false;
    for (int i = 0; i < openings_used; i++) {
        if (openings[i].thread == &has_opened) watchpoints_close(i);
    }
}

void watchpoints_start(void) { has_key = pthread_key_create(&at_thread_end, close_own) == 0; }

int watchpoints_open(uintptr_t start, uintptr_t end) {
    if (!has_opened && has_key) has_opened = pthread_setspecific(at_thread_end, &has_opened) == 0;
    uintptr_t page = (uintptr_t)getpagesize();
    start &= -page;
    end = max_u64(rounded_up(min_u64(end, -page), page), page);
    for (int i = 0; i < OPENINGS_MAX; i++) {
        if (openings[i].end || !atomic_compare_exchange_strong(&openings[i].end, &(uintptr_t){0}, end)) continue;
        openings[i].start = start;
        atomic_store_explicit(&openings[i].thread, &has_opened, memory_order_relaxed);
        raise_used(i + 1);
        renew(start, end);
        return i;
    }
    openings_of_all++;
    renew(0, UINTPTR_MAX);
    return OPENS_ALL;
}

void watchpoints_close(int opening) {
    uintptr_t start = 0;
    uintptr_t end = UINTPTR_MAX;
    if (opening == OPENS_ALL) {
        openings_of_all--;
    } else {
        atomic_store_explicit(&openings[opening].thread, NULL, memory_order_relaxed);
        start = atomic_exchange(&openings[opening].start, UINTPTR_MAX);
        end = atomic_exchange(&openings[opening].end, 0);
    }
    renew(start, end);
}

static void forget(void) {
    guard = (struct spin_lock){0};
    if (count) watchpoints_give_up();
}

IN_FORKED_CHILD(forget)
