#include "state/allocations.h"

#include <search.h>
#include <stdlib.h>

#include "process/budget.h"
#include "process/coverage.h"
#include "process/fork_guard.h"
#include "process/mutex.h"
#include "state/extensions.h"

enum { ALLOCATION_COST = 96 }; /* with its node in the tree, and malloc's headers */

STATIC_MUTEX(mutex, RANK_ALLOCATIONS);
static void *root;
static struct freed_allocation freed_ring[FREED_ALLOCATIONS_KEPT];
static uint64_t freed_count;
static _Atomic uint64_t version;
static _Atomic uint64_t forgotten_until; /* by history_clock, just after the last free that the ring lacks */

/* What twalk and tdestroy cannot pass to their callbacks. */
static struct {
    allocation_visitor *visit;
    void *data;
    const struct context *owner;
    struct release release;
} walk;

uint64_t allocations_version(void) { return version; }

static void unlock_changed(void) {
    atomic_store_explicit(&version, version + 1, memory_order_release);
    mutex_unlock(&mutex);
}

/* Allocations that overlap are equal. */
HOT static int compare(const void *left, const void *right) {
    const struct allocation *a = left;
    const struct allocation *b = right;
    return allocation_end(a) <= b->start ? -1 : a->start >= allocation_end(b);
}

static struct allocation *overlapping(uintptr_t start, uintptr_t end) {
    struct allocation key = {.start = start, .size = end - start};
    struct allocation **node = start < end ? tfind(&key, &root, compare) : NULL;
    return node ? *node : NULL;
}

static void discard(struct allocation *allocation) {
    extensions_free_record(RECORD_ALLOCATION, allocation);
    budget_give_back(BUDGET_ALLOCATIONS, ALLOCATION_COST + extensions_size(RECORD_ALLOCATION));
}

static void take_out(struct allocation *allocation) {
    tdelete(allocation, &root, compare);
    discard(allocation);
}

/* False if memory ran out. The table owns `added` either way. */
static bool insert(struct allocation *added) {
    struct allocation **node;
    while ((node = tsearch(added, &root, compare)) && *node != added) {
        struct allocation *old = *node;
        if (old->kind == ALLOCATION_IPC && added->kind == ALLOCATION_IPC && old->start == added->start) {
            old->extra_opens++;
            discard(added);
            return true;
        }
        take_out(old);
    }
    if (!node) discard(added);
    return node != NULL;
}

void allocations_add(const struct allocation *allocation) {
    if (allocation->size == 0) return;
    bool has_room = budget_take(BUDGET_ALLOCATIONS, ALLOCATION_COST + extensions_size(RECORD_ALLOCATION));
    struct allocation *added = has_room ? extensions_new_record(RECORD_ALLOCATION, sizeof *added) : NULL;
    if (has_room && !added) discard(NULL);
    if (added) *added = *allocation;
    mutex_lock(&mutex);
    bool is_kept = added && insert(added);
    unlock_changed();
    if (!is_kept) coverage_add_loss(1, "the table of allocations is full", "the causes of errors in some allocations");
}

void allocations_mark(uintptr_t address, unsigned pooled) {
    mutex_lock(&mutex);
    struct allocation *allocation = overlapping(address, address + 1);
    if (allocation) allocation->pooled |= pooled;
    mutex_unlock(&mutex);
}

static void forget_free(const struct freed_allocation *freed) {
    atomic_store_explicit(&forgotten_until, max_u64(forgotten_until, freed->release.clock + 1), memory_order_relaxed);
}

bool allocations_forgot_free_since(uint64_t clock) { return forgotten_until > clock; }

/* Returns the number of the free, or 0. */
static uint64_t remember(const struct allocation *allocation, struct release release) {
    struct freed_allocation freed = {*allocation, release, 0};
    if (allocation->kind == ALLOCATION_GRAPH) {
        forget_free(&freed);
        return 0;
    }
    freed.number = ++freed_count;
    if (freed.number > FREED_ALLOCATIONS_KEPT) forget_free(&freed_ring[freed.number % FREED_ALLOCATIONS_KEPT]);
    freed_ring[freed.number % FREED_ALLOCATIONS_KEPT] = freed;
    return freed.number;
}

struct pending_free allocations_begin_free(uintptr_t start, struct release release) {
    struct pending_free pending = {0};
    mutex_lock(&mutex);
    struct allocation *allocation = overlapping(start, start + 1);
    if (allocation && allocation->start == start && allocation->extra_opens > 0) {
        allocation->extra_opens--;
        pending.still_open = start;
    } else if (allocation && allocation->start == start) {
        pending = (struct pending_free){allocation, .number = remember(allocation, release)};
        tdelete(allocation, &root, compare);
    }
    unlock_changed();
    return pending;
}

void allocations_end_free(struct pending_free pending, bool is_freed) {
    if (is_freed && pending.record) discard(pending.record);
    if (is_freed) return;
    mutex_lock(&mutex);
    struct freed_allocation *kept = &freed_ring[pending.number % FREED_ALLOCATIONS_KEPT];
    if (pending.number && kept->number == pending.number) *kept = (struct freed_allocation){0};
    if (pending.record) insert(pending.record);
    struct allocation *open = pending.still_open ? overlapping(pending.still_open, pending.still_open + 1) : NULL;
    if (open) open->extra_opens++;
    unlock_changed();
}

static void free_or_keep(void *data) {
    struct allocation *allocation = data;
    if (allocation->owner == walk.owner) {
        remember(allocation, walk.release);
        discard(allocation);
    } else {
        insert(allocation);
    }
}

void allocations_free_owned(const struct context *owner, struct release release) {
    mutex_lock(&mutex);
    void *old = root;
    root = NULL;
    walk.owner = owner;
    walk.release = release;
    tdestroy(old, free_or_keep);
    unlock_changed();
}

/* The holder may be a thread that a collector has stopped while another handles a fault. */
static bool lock_to_read(void) { return mutex_try_lock(&mutex) || mutex_lock_within(&mutex, 1); }

/* Each step goes one level down the tree at least. */
static bool find_outermost(uintptr_t start, uintptr_t end, bool lowest, struct allocation *found) {
    if (!lock_to_read()) return false;
    const struct allocation *best = NULL;
    for (const struct allocation *allocation; (allocation = overlapping(start, end)); best = allocation) {
        *(lowest ? &end : &start) = lowest ? allocation->start : allocation_end(allocation);
    }
    if (best) *found = *best;
    mutex_unlock(&mutex);
    return best != NULL;
}

HOT bool allocations_find(uintptr_t address, struct allocation *found) {
    if (!lock_to_read()) return false;
    const struct allocation *allocation = overlapping(address, address + 1);
    if (allocation) *found = *allocation;
    mutex_unlock(&mutex);
    return allocation != NULL;
}

bool allocations_find_lowest(uintptr_t start, uintptr_t end, struct allocation *found) {
    return find_outermost(start, end, true, found);
}

bool allocations_find_highest(uintptr_t start, uintptr_t end, struct allocation *found) {
    return find_outermost(start, end, false, found);
}

static const struct freed_allocation *freed_at_age(uint64_t age) {
    return age < min_u64(freed_count, FREED_ALLOCATIONS_KEPT)
               ? &freed_ring[(freed_count - age) % FREED_ALLOCATIONS_KEPT]
               : NULL;
}

bool allocations_find_freed_before(uintptr_t address, uint64_t clock, struct freed_allocation *found) {
    if (!lock_to_read()) return false;
    bool holds = false;
    const struct freed_allocation *freed;
    for (uint64_t age = 0; !holds && (freed = freed_at_age(age)); age++) {
        holds = address - freed->allocation.start < freed->allocation.size && freed->release.clock < clock;
        if (holds) *found = *freed;
    }
    mutex_unlock(&mutex);
    return holds;
}

bool allocations_find_freed(uintptr_t address, struct freed_allocation *found) {
    return allocations_find_freed_before(address, UINT64_MAX, found);
}

bool allocations_find_as_of(uintptr_t address, uint64_t clock, struct allocation *found) {
    if (!lock_to_read()) return false;
    const struct allocation *first = overlapping(address, address + 1);
    const struct freed_allocation *freed;
    for (uint64_t age = 0; (freed = freed_at_age(age)); age++) {
        if (address - freed->allocation.start < freed->allocation.size && freed->release.clock >= clock)
            first = &freed->allocation;
    }
    if (first) *found = *first;
    mutex_unlock(&mutex);
    return first != NULL;
}

void allocations_visit_freed(size_t most, allocation_visitor *visit, void *data) {
    mutex_lock(&mutex);
    const struct freed_allocation *freed;
    for (uint64_t age = 0; age < most && (freed = freed_at_age(age)); age++) {
        if (freed->allocation.size) visit(&freed->allocation, data);
    }
    mutex_unlock(&mutex);
}

static void visit_node(const void *node, VISIT order, int depth) {
    (void)depth;
    if (order == postorder || order == leaf) walk.visit(*(struct allocation *const *)node, walk.data);
}

void allocations_visit(allocation_visitor *visit, void *data) {
    mutex_lock(&mutex);
    walk.visit = visit;
    walk.data = data;
    twalk(root, visit_node);
    mutex_unlock(&mutex);
}

bool allocations_visit_one(uintptr_t address, allocation_visitor *visit, void *data) {
    mutex_lock(&mutex);
    const struct allocation *allocation = overlapping(address, address + 1);
    if (allocation) visit(allocation, data);
    mutex_unlock(&mutex);
    return allocation != NULL;
}

static void forget(void) {
    root = NULL;
    freed_count = 0;
}

IN_FORKED_CHILD(forget)
