/* Whether two threads of a block can touch the same byte, where their addresses are plain functions of their indexes.
 */
#pragma once

#include "ptx/access.h"
#include "ptx/intervals.h"

struct spread {
    struct interval place; /* of its first byte */
    uint32_t size;

    /* Its address is a variable's, plus `offset`, plus a step for each axis times the thread's index there. */
    bool is_affine;
    int64_t offset, steps[3];
};

/* `block` has the most threads along each axis. */
struct spread overlap_spread(const struct ptx_access *access, const uint32_t block[3]);

/* The two can be one. */
bool overlap_is_possible(const struct spread *a, const struct spread *b, const uint32_t block[3]);
