/* The instructions that read each register. */
#pragma once

#include "ptx/ir.h"

struct ptx_use {
    struct ptx_instruction *instruction;
    const struct ptx_operand *operand; /* the register itself, which can be the guard or an item of a list */
    const struct ptx_operand *holder;  /* the list, or the same */
};

/* They are in the order of the text. */
struct ptx_users {
    struct ptx_use *uses;
    size_t count;
};

/* By the registers' indexes. */
const struct ptx_users *users_of(struct ptx_function *function);
