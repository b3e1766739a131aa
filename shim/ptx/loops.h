/* Loops of one block whose number of turns is known as they begin. An address that moves by the same step in each turn
 * is inside an object in all of them if it is in the first and the last. */
#pragma once

#include "ptx/ir.h"

struct ptx_loop;

enum turn { TURN_FIRST, TURN_LAST, TURN_COUNT };

/* Null unless the block is such a loop, and threads can run different copies of it side by side. */
struct ptx_loop *loop_at(struct ptx_function *function, struct ptx_block *block);

/* Whether an operand inside the loop moves by the same step in each turn, or not at all. */
bool loop_is_linear(struct ptx_loop *loop, const struct ptx_operand *operand);

/* Adds code to the block's test that computes such an operand, without its offset, and returns its text. */
const char *loop_value(struct ptx_loop *loop, const struct ptx_operand *operand, enum turn turn);

/* A predicate that holds if `earlier` does, or if its values can wrap around, so that the first and the last turn say
 * nothing of the others. */
const char *loop_may_wrap(struct ptx_loop *loop, const char *earlier);
