/* Prints PTX, with all that the passes have added. */
#pragma once

#include "ptx/program.h"

const char *ptx_operand_text(const struct ptx_function *function, const struct ptx_operand *operand);

/* The same without its offset, and with another name for its register unless that is null. */
const char *ptx_spelled(const struct ptx_function *function, const struct ptx_operand *operand, const char *name);

/* "@!%v3 ", or an empty text. */
const char *ptx_guard_text(const struct ptx_function *function, const struct ptx_instruction *instruction);

/* From its .entry or .func on. */
void ptx_print_function(const struct ptx_function *function, struct arena_text *out);

const char *ptx_print(const struct ptx_program *program);
