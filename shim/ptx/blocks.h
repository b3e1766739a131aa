/* Cuts a parsed function into basic blocks, and links the registers with the instructions that define them. */
#pragma once

#include "ptx/ir.h"

void blocks_find(struct ptx_function *function);

/* Where a bra leads, or SIZE_MAX for any other instruction. */
size_t blocks_target(const struct ptx_instruction *instruction);

/* The last instruction of the block that defines the register, or null. */
struct ptx_instruction *blocks_last_definition(const struct ptx_block *block, const struct ptx_register *reg);
