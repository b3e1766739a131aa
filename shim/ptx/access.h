/* The memory that an instruction reads and writes. */
#pragma once

#include "ptx/ir.h"

enum { ACCESSES_MAX = 2 };

enum access_op { ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC };

/* It covers `size` bytes, and `count` times `unit` more. */
struct ptx_access {
    struct ptx_instruction *instruction;
    const struct ptx_operand *address; /* a register or a variable, with its offset */
    enum ptx_space space;
    enum access_op op;
    uint32_t size, unit;
    const struct ptx_operand *count;     /* a 32-bit register, or null */
    const struct ptx_operand *is_waived; /* a predicate that says that nothing is read, or null */
    unsigned lanes;                      /* only the lanes below this give an address; 0 for all */
    bool is_in_cluster;                  /* the address can be that of another block's shared memory */

    /* Of a matrix that a warp gives one address for. Its lines are `stride` elements apart. */
    struct matrix_lines {
        uint32_t count, bytes, element, constant_stride;
        const struct ptx_operand *stride; /* a register, or null */
    } lines;
};

/* Returns how many it wrote. Those of parameters are left out. */
size_t access_list(struct ptx_instruction *instruction, struct ptx_access accesses[ACCESSES_MAX]);

/* For a matrix, the access of each lane that stands for one of its lines. Any other comes back as it is. */
struct ptx_access access_by_lanes(struct ptx_access access);

/* Whether it reaches memory through a descriptor, which holds the addresses: a texture, a surface or a tensor map. */
bool access_is_by_descriptor(const struct ptx_instruction *instruction);
