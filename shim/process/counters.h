/* Counts that every thread adds to, with no lock and no cache line that they all share. A forked child starts at 0. */
#pragma once

#include <stdatomic.h>

#include "process/this_thread.h"

enum counter { COUNTER_CALLS, COUNTER_LAUNCHES, COUNTER_CONTEXTS, COUNTER_KINDS };

COLD void counter_add_slowly(enum counter counter);

static inline void counter_add(enum counter counter) {
    _Atomic uint64_t *own = this_thread.counts;
    if (own) {
        atomic_store_explicit(&own[counter], own[counter] + 1, memory_order_relaxed);
    } else {
        counter_add_slowly(counter);
    }
}

/* This thread's own count; always 0 for a thread that shares one. */
static inline uint64_t counter_of_thread(enum counter counter) {
    return this_thread.counts ? this_thread.counts[counter] : 0;
}

uint64_t counter_total(enum counter counter);
