/* Which products of floats ptxas fuses with the sums that use them. A fused one is not rounded, so the result depends
 * on it. A cubin with lines shows what ptxas did. Without one this follows its usual rule: it fuses only within a block
 * of its own, and only if it can fuse all uses. */
#pragma once

#include "ptx/ir.h"

struct ptx_sum {
    struct ptx_instruction *instruction;
    struct ptx_instruction *product; /* that is fused; null if the sum is rounded by itself */
    size_t term;                     /* the operand that is the product, or a copy of it */
    bool is_negated;                 /* that term is the negative of its product */
};

/* Whether it adds or subtracts floats, and leaves the rounding open. */
bool contraction_is_open_sum(const struct ptx_instruction *instruction);

/* Lists the sums of products whose rounding it can tell, and returns how many there are. */
size_t contraction_list(struct ptx_function *function, struct ptx_sum **sums);
