/* The bounds on the host memory that grows with what the program does. With the tables of a fixed size, they add up
 * to less than 16 MB, but for the last three, which grow with the program's own code and memory. */
#pragma once

#include "util/base.h"

enum budget {
    BUDGET_STACKS,
    BUDGET_UNWIND_CACHE,
    BUDGET_LAUNCHES,
    BUDGET_ARGUMENTS,
    BUDGET_GRAPHS,
    BUDGET_GRAPH_ARGUMENTS,
    BUDGET_GRAPH_SITES,
    BUDGET_KERNELS,
    BUDGET_ALLOCATIONS,
    BUDGET_CODE,
    BUDGET_COUNT,
};

/* Sets how much more than usual it allows. */
void budget_widen(enum budget budget, size_t size);

/* False, with nothing taken, if that much is not left. */
bool budget_take(enum budget budget, size_t size);
void budget_give_back(enum budget budget, size_t size);

/* Zeroed memory, or null. Give `budget_free` the same size; it takes null. */
void *budget_alloc(enum budget budget, size_t size);
void budget_free(enum budget budget, void *memory, size_t size);
