/* Which products of floats ptxas fuses with the sums that use them. A fused one is not rounded, so the result depends
 * on it. ptxas does that only within a block of its own, and only if it can fuse all uses. */
#pragma once

#include "ptx/ir.h"

/* A sum with a term that ptxas could fuse. */
struct ptx_sum {
    struct ptx_instruction *instruction;
    struct ptx_instruction *products[2]; /* that its terms are, or are copies of; either can be null */
    int fused;                           /* the term that ptxas does fuse, or -1 */
    bool is_negated;                     /* that term is the negative of its product */
};

/* Whether it adds or subtracts floats, and leaves the rounding open. */
bool contraction_is_open_sum(const struct ptx_instruction *instruction);

/* Returns how many there are. */
size_t contraction_list(struct ptx_function *function, struct ptx_sum **sums);
