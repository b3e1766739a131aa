/* Where the floats of a function come from. Loads and stores often have no type, so the arithmetic gives them theirs.
 */
#pragma once

#include "ptx/ir.h"

/* A register can hold several of a narrow one. */
enum float_format { FLOAT_NONE, FLOAT_HALF, FLOAT_BRAIN, FLOAT_SINGLE, FLOAT_DOUBLE };

static inline unsigned float_bytes(enum float_format format) {
    return format == FLOAT_DOUBLE ? 8 : format == FLOAT_SINGLE ? 4 : 2;
}

/* That of its `index`th type. */
enum float_format floats_type(const struct ptx_instruction *instruction, size_t index);

/* What it takes this operand for, if it is arithmetic through which a NaN can pass. Operand 0 is its result. */
enum float_format floats_operand(const struct ptx_instruction *instruction, size_t index);

struct ptx_floats;

struct ptx_floats *floats_of(struct ptx_function *function);

/* The format in which the function's own arithmetic can have made this value, or FLOAT_NONE. */
enum float_format floats_computed(struct ptx_floats *floats, const struct ptx_operand *operand);

/* The bits of the constant NAN if the register can hold that, or 0. */
uint64_t floats_marker(const struct ptx_floats *floats, const struct ptx_register *reg);

/* Whether it can hold bits from outside that arithmetic. */
bool floats_may_be_input(const struct ptx_floats *floats, const struct ptx_operand *operand);

/* Shows it each definition by which such a value can come from outside the arithmetic, as by a load; each only once. */
typedef void input_visitor(struct ptx_instruction *definition, const struct ptx_register *reg, enum float_format format,
                           void *data);
void floats_visit_inputs(struct ptx_floats *floats, const struct ptx_operand *operand, enum float_format format,
                         input_visitor *visit, void *data);
