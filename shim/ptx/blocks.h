/* Cuts a parsed function into basic blocks, and links the registers with the instructions that define them. */
#pragma once

#include "ptx/ir.h"

void blocks_find(struct ptx_function *function);

/* Where a bra leads, or SIZE_MAX for any other instruction. */
size_t blocks_target(const struct ptx_instruction *instruction);

/* Whether the next instruction in the text can follow this one. */
bool blocks_fall_through(const struct ptx_instruction *instruction);

/* The index of the block that holds this position, or the count of blocks for one past the function's end. */
size_t blocks_index_at(const struct ptx_function *function, size_t position);

static inline const struct ptx_instruction *blocks_last(const struct ptx_function *function, size_t block) {
    return &function->instructions[function->blocks[block].end - 1];
}

/* The last instruction of the block that defines the register, or null. */
struct ptx_instruction *blocks_last_definition(const struct ptx_block *block, const struct ptx_register *reg);
