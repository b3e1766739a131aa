#include "track/blocks.h"

#include <search.h>
#include <stdlib.h>

#include "core/budget.h"
#include "core/coverage.h"
#include "core/fork_guard.h"
#include "core/lock.h"

enum { BLOCK_COST = 96 }; /* with its node in the tree, and malloc's headers */

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *root;
static struct freed_block freed_ring[FREED_BLOCKS_KEPT];
static uint64_t freed_count;
static _Atomic uint64_t forgotten_until; /* by history_clock, just after the last free that the ring lacks */

/* What twalk and tdestroy cannot pass to their callbacks. */
static struct {
    void (*visit)(const struct block *block, void *data);
    void *data;
    const struct context *owner;
    struct release release;
} walk;

/* Blocks that overlap are equal. */
static int compare(const void *left, const void *right) {
    const struct block *a = left;
    const struct block *b = right;
    return block_end(a) <= b->start ? -1 : a->start >= block_end(b);
}

static struct block *overlapping(uintptr_t start, uintptr_t end) {
    struct block key = {.start = start, .size = end - start};
    struct block **node = start < end ? tfind(&key, &root, compare) : NULL;
    return node ? *node : NULL;
}

static void discard(struct block *block) {
    free(block);
    budget_give_back(BUDGET_BLOCKS, BLOCK_COST);
}

static void take_out(struct block *block) {
    tdelete(block, &root, compare);
    discard(block);
}

/* False if memory ran out. The table owns `added` either way. */
static bool insert(struct block *added) {
    struct block **node;
    while ((node = tsearch(added, &root, compare)) && *node != added) {
        struct block *old = *node;
        if (old->kind == BLOCK_IPC && added->kind == BLOCK_IPC && old->start == added->start) {
            old->extra_opens++;
            discard(added);
            return true;
        }
        take_out(old);
    }
    if (!node) discard(added);
    return node != NULL;
}

void blocks_add(const struct block *block) {
    if (block->size == 0) return;
    bool has_room = budget_take(BUDGET_BLOCKS, BLOCK_COST);
    struct block *added = has_room ? malloc(sizeof *added) : NULL;
    if (has_room && !added) discard(NULL);
    if (added) *added = *block;
    pthread_mutex_lock(&mutex);
    bool is_kept = added && insert(added);
    pthread_mutex_unlock(&mutex);
    if (!is_kept) coverage_add_loss(1, "the table of allocations is full", "the causes of errors in some blocks");
}

static void forget_free(const struct freed_block *freed) {
    atomic_store_explicit(&forgotten_until, larger(forgotten_until, freed->release.clock + 1), memory_order_relaxed);
}

bool blocks_forgot_free_since(uint64_t clock) { return forgotten_until > clock; }

static struct freed_block remember(const struct block *block, struct release release) {
    struct freed_block freed = {*block, release, 0};
    if (block->kind == BLOCK_GRAPH) {
        forget_free(&freed);
        return freed;
    }
    freed.number = ++freed_count;
    if (freed.number > FREED_BLOCKS_KEPT) forget_free(&freed_ring[freed.number % FREED_BLOCKS_KEPT]);
    return freed_ring[freed.number % FREED_BLOCKS_KEPT] = freed;
}

struct freed_block blocks_free(uintptr_t start, struct release release) {
    struct freed_block freed = {0};
    pthread_mutex_lock(&mutex);
    struct block *block = overlapping(start, start + 1);
    if (block && block->start == start && block->extra_opens > 0) {
        block->extra_opens--;
        freed.block = *block;
    } else if (block && block->start == start) {
        freed = remember(block, release);
        take_out(block);
    }
    pthread_mutex_unlock(&mutex);
    return freed;
}

void blocks_undo_free(const struct freed_block *freed) {
    pthread_mutex_lock(&mutex);
    struct freed_block *kept = &freed_ring[freed->number % FREED_BLOCKS_KEPT];
    if (kept->number == freed->number) *kept = (struct freed_block){0};
    pthread_mutex_unlock(&mutex);
    blocks_add(&freed->block);
}

static void free_or_keep(void *data) {
    struct block *block = data;
    if (block->owner == walk.owner) {
        remember(block, walk.release);
        discard(block);
    } else {
        insert(block);
    }
}

void blocks_free_owned(const struct context *owner, struct release release) {
    pthread_mutex_lock(&mutex);
    void *old = root;
    root = NULL;
    walk.owner = owner;
    walk.release = release;
    tdestroy(old, free_or_keep);
    pthread_mutex_unlock(&mutex);
}

/* The holder may be a thread that a collector has stopped while another handles a fault. */
static bool lock_to_read(void) { return lock_mutex_within(&mutex, 1); }

/* Each step goes one level down the tree at least. */
static bool find_outermost(uintptr_t start, uintptr_t end, bool lowest, struct block *found) {
    if (!lock_to_read()) return false;
    const struct block *best = NULL;
    for (const struct block *block; (block = overlapping(start, end)); best = block) {
        *(lowest ? &end : &start) = lowest ? block->start : block_end(block);
    }
    if (best) *found = *best;
    pthread_mutex_unlock(&mutex);
    return best != NULL;
}

bool blocks_find(uintptr_t address, struct block *found) { return find_outermost(address, address + 1, true, found); }

bool blocks_find_lowest(uintptr_t start, uintptr_t end, struct block *found) {
    return find_outermost(start, end, true, found);
}

bool blocks_find_highest(uintptr_t start, uintptr_t end, struct block *found) {
    return find_outermost(start, end, false, found);
}

bool blocks_find_freed(uintptr_t address, struct freed_block *found) {
    if (!lock_to_read()) return false;
    bool holds = false;
    for (uint64_t age = 0; !holds && age < smaller(freed_count, FREED_BLOCKS_KEPT); age++) {
        const struct freed_block *freed = &freed_ring[(freed_count - age) % FREED_BLOCKS_KEPT];
        holds = address - freed->block.start < freed->block.size;
        if (holds) *found = *freed;
    }
    pthread_mutex_unlock(&mutex);
    return holds;
}

static void visit_node(const void *node, VISIT order, int depth) {
    (void)depth;
    if (order == postorder || order == leaf) walk.visit(*(struct block *const *)node, walk.data);
}

void blocks_visit(void (*visit)(const struct block *block, void *data), void *data) {
    pthread_mutex_lock(&mutex);
    walk.visit = visit;
    walk.data = data;
    twalk(root, visit_node);
    pthread_mutex_unlock(&mutex);
}

static void forget(void) {
    mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    root = NULL;
    freed_count = 0;
}

IN_FORKED_CHILD(forget)
