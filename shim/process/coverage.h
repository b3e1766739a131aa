/* What is being checked in this process, and what is not. */
#pragma once

#include "process/options.h"

enum layer { LAYER_STATIC_RUNTIME, LAYER_SHARED_RUNTIME, LAYER_DRIVER, LAYER_COUNT };

/* The memory that a check has filled with NaN, which changes what a program reads there. */
enum filled { FILL_FRESH, FILL_FREED, FILL_COUNT };

struct gap {
    char what[160];
    const char *reason;
    uint64_t count; /* of the things that a bound dropped; else 0 */
};

/* A gap that has this in its `what` hides most of a program's memory, and so comes first in a summary. */
#define INSIDE_POOL " inside the memory pool of "

/* Reasons for such a gap. The program can close the first. */
extern const char UNDECLARED_POOL[], UNKNOWN_ALLOCATOR[];

void coverage_add_layer(enum layer layer);
bool coverage_has_layer(enum layer layer);
const char *coverage_layer_name(enum layer layer);

/* The mode of blame that is in effect, where that is not the one that was asked for. */
void coverage_set_blame(enum blame blame);
enum blame coverage_blame(enum blame asked_for);

void coverage_add_fill(enum filled memory);

/* "fresh" or "freed", or null if no such memory was filled. */
const char *coverage_fill_name(enum filled memory);

/* Records, once, that something goes unchecked. `reason` must last. */
void coverage_add_gap(const char *reason, const char *what_format, ...) PRINTF_LIKE(2, 3);

/* The same for things that a bound dropped, whose counts add up. */
void coverage_add_loss(uint64_t count, const char *reason, const char *what);

/* Withdraws the gaps that were recorded with this `reason`. */
void coverage_close_gap(const char *reason);

/* Call it under the lock. */
const struct gap *coverage_gaps(size_t *count);
