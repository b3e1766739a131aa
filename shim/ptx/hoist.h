/* Computes values ahead of their place in a block, so that one branch can test many accesses before the first is made.
 * A branch between two loads would keep the second from starting before the first has ended.
 *
 * What depends on a load comes at a later level than that load's address, so that each load can be tested first. */
#pragma once

#include "ptx/ir.h"

enum { LEVELS_MAX = 3, OUT_OF_REACH = LEVELS_MAX };

/* Code that goes before the instruction at `start`. */
struct hoisting {
    struct ptx_function *function;
    enum ptx_version version;
    size_t start;
    size_t first_store, first_barrier, first_product; /* from there on; SIZE_MAX if none has been passed */
    struct arena_text code[LEVELS_MAX];
    struct hoisted *hoisted; /* by position, for the whole function */
};

struct hoisting hoist_prepare(struct ptx_function *function, enum ptx_version version);

/* Starts anew at this instruction. */
void hoist_begin(struct hoisting *hoisting, size_t start);

/* Call it for each instruction from the start on, once its own operands have been hoisted. */
void hoist_pass(struct hoisting *hoisting, const struct ptx_instruction *instruction);

/* The first level at which an operand of a later instruction of the block can be known, or OUT_OF_REACH. */
unsigned hoist_level(struct hoisting *hoisting, const struct ptx_operand *operand);

/* Moves what it depends on up, and returns its text without any offset. It must be in reach. */
const char *hoist_value(struct hoisting *hoisting, const struct ptx_operand *operand);

/* Whether the instruction only computes one value from its operands, and does so exactly wherever it stands. */
bool hoist_is_pure(const struct ptx_instruction *instruction);

/* Emits such an instruction, or a load, for a new register. `text_of` gives the text of each operand. */
typedef const char *operand_speller(void *data, const struct ptx_operand *operand);
const char *hoist_copy(struct ptx_function *function, struct arena_text *code,
                       const struct ptx_instruction *instruction, operand_speller *text_of, void *data);
