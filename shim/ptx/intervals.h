/* The least and the greatest value of an operand, where its arithmetic and the size of the block settle them. */
#pragma once

#include "ptx/ir.h"

/* Both ends are included. They count from the variable's address, if there is one. */
struct interval {
    bool is_known;
    int64_t low, high;
    const struct ptx_variable *variable;
};

/* As `user` reads it, with its offset. `block` has the most threads along each axis. */
struct interval intervals_of(const struct ptx_instruction *user, const struct ptx_operand *operand,
                             const uint32_t block[3]);
