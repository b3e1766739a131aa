#include "process/coverage.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#include "process/fork_guard.h"
#include "process/lock.h"
#include "process/lock_ranks.h"

const char UNDECLARED_POOL[] = "it hands out pieces of larger allocations; cudacheck.h can declare them";
const char UNKNOWN_ALLOCATOR[] =
    "cudacheck does not know the allocator of this version or build; CUDACHECK_NO_POOLS=1 switches it off";

static atomic_bool layers[LAYER_COUNT], fills[FILL_COUNT];
static struct gap gaps[64];
static size_t gap_count;
static _Atomic enum blame fallback = BLAME_COUNT;

void coverage_add_layer(enum layer layer) { layers[layer] = true; }

bool coverage_has_layer(enum layer layer) { return layers[layer]; }

const char *coverage_layer_name(enum layer layer) {
    static const char names[LAYER_COUNT][16] = {"static-runtime", "shared-runtime", "driver"};
    return names[layer];
}

void coverage_set_blame(enum blame blame) { fallback = blame; }

enum blame coverage_blame(enum blame asked_for) { return fallback == BLAME_COUNT ? asked_for : fallback; }

void coverage_add_fill(enum filled memory) { fills[memory] = true; }

const char *coverage_fill_name(enum filled memory) {
    return !fills[memory] ? NULL : memory == FILL_FRESH ? "fresh" : "freed";
}

static struct gap *find(const struct gap *gap) {
    for (struct gap *known = gaps; known < gaps + gap_count; known++) {
        if (known->reason == gap->reason && strcmp(known->what, gap->what) == 0) return known;
    }
    return NULL;
}

static void add(const struct gap *gap) {
    static const struct gap more = {"more", "this list is full", 1};
    lock_acquire();
    if (gap_count >= COUNT_OF(gaps) - 1 && !find(gap)) gap = &more;
    struct gap *known = find(gap);
    if (known) known->count += gap->count;
    if (!known) gaps[gap_count++] = *gap;
    lock_release();
}

void coverage_add_gap(const char *reason, const char *what_format, ...) {
    struct gap gap = {.reason = reason};
    va_list args;
    va_start(args, what_format);
    vsnprintf(gap.what, sizeof gap.what, what_format, args);
    va_end(args);
    add(&gap);
}

void coverage_add_loss(uint64_t count, const char *reason, const char *what) {
    struct gap gap = {.reason = reason, .count = count};
    snprintf(gap.what, sizeof gap.what, "%s", what);
    add(&gap);
}

/* A null reason stands for every loss. */
static void withdraw(const char *reason) {
    size_t kept = 0;
    for (size_t i = 0; i < gap_count; i++) {
        if (reason ? gaps[i].reason != reason : gaps[i].count == 0) gaps[kept++] = gaps[i];
    }
    gap_count = kept;
}

void coverage_close_gap(const char *reason) {
    lock_acquire();
    withdraw(reason);
    lock_release();
}

const struct gap *coverage_gaps(size_t *count) {
    ASSERT_LOCKED(__func__);
    *count = gap_count;
    return gaps;
}

/* What the parent dropped is in the parent's summary. */
static void forget_losses(void) { withdraw(NULL); }

IN_FORKED_CHILD(forget_losses)
