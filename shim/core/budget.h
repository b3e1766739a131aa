/* The bounds on the host memory that grows with what the program does. With the tables of a fixed size, all but the
 * last, which grows only with the memory that the program holds, add up to less than 16 MB. */
#pragma once

#include "core/base.h"

enum budget {
    BUDGET_STACKS,
    BUDGET_SHORTCUTS,
    BUDGET_LAUNCHES,
    BUDGET_ARGUMENTS,
    BUDGET_GRAPHS,
    BUDGET_GRAPH_ARGUMENTS,
    BUDGET_GRAPH_SITES,
    BUDGET_BLOCKS,
    BUDGET_COUNT,
};

/* What a pair in a map costs, with malloc's headers. */
enum { BUDGET_MAP_PAIR = 64 };

/* False, with nothing taken, if that much is not left. */
bool budget_take(enum budget budget, size_t size);
void budget_give_back(enum budget budget, size_t size);

/* Zeroed memory, or null. Give `budget_free` the same size; it takes null. */
void *budget_alloc(enum budget budget, size_t size);
void budget_free(enum budget budget, void *memory, size_t size);
