/* Within the fake driver: runs PTX. The threads of a launch run one after the other, so a barrier does nothing. */
#pragma once

#include "fake_gpu.h"
#include "ptx/ir.h"

struct fake_module {
    struct ptx_module ptx;
    struct arena arena;
    struct arena_map functions, addresses; /* of its functions and variables, by their spellings */
    unsigned target;
};

const struct ptx_function *module_function(struct fake_module *module, const struct ptx_symbol *symbol);

/* Where a variable in global or constant memory lies. */
uint64_t module_address(struct fake_module *module, const struct ptx_variable *variable);

/* Returns the code of its fault, or 0. `arguments` points at each. */
int interpret(struct fake_module *module, const struct ptx_function *kernel, struct launch_shape shape,
              void *const *arguments);

/* What an instruction that neither jumps nor touches memory gives for these operands. */
uint64_t interpret_arithmetic(const struct ptx_instruction *instruction, const uint64_t operands[4]);

/* The value of its type's width, with the sign that the type has. */
uint64_t interpret_as(const char *type, uint64_t value);

/* Its `index`th modifier that is a type, without the dot. */
const char *interpret_type(const struct ptx_instruction *instruction, int index);

_Noreturn void interpret_fail(const char *what);
