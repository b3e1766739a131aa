/* A backward slice of a kernel: all that decides which threads run some of its instructions, and what some of their
 * operands are. */
#pragma once

#include "ptx/ir.h"

struct argument_bytes {
    size_t parameter;
    uint32_t offset, size;
};

struct slice {
    struct ptx_function *kernel;
    bool *has_register, *has_block, *has_branch; /* the last is by its block */
    const struct ptx_register **unfollowed;
    size_t unfollowed_count;
    struct argument_bytes *arguments;
    size_t argument_count;
    bool is_open; /* it can take a value from memory, a call or the hardware */
};

struct slice slice_begin(struct ptx_function *kernel);

/* The first adds which threads run it, and how often. The second takes null. */
void slice_add_instruction(struct slice *slice, const struct ptx_instruction *instruction);
void slice_add_operand(struct slice *slice, const struct ptx_operand *operand);

/* Returns whether the launch's shape and the slice's `arguments` decide all of it. */
bool slice_close(struct slice *slice);
