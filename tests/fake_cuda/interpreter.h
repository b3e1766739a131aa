/* Within the fake driver: runs PTX. The blocks of a launch run one after the other, and a block's threads take turns.
 */
#pragma once

#include "fake_gpu.h"
#include "ptx/ir.h"

struct fake_module {
    struct ptx_module ptx;
    struct arena arena;
    struct arena_map functions, addresses; /* of its functions and variables, by their spellings */
    struct arena_map kernels;              /* that were asked for, by their names */
    unsigned target;
    struct fake_kernel *last_kernel; /* an unload gives up only these two */
    void *last_variable;
};

const struct ptx_function *module_function(struct fake_module *module, const struct ptx_symbol *symbol);

/* Where a variable in global or constant memory lies. */
uint64_t module_address(struct fake_module *module, const struct ptx_variable *variable);

/* Gives a kernel with PTX its program and the size of its static shared memory. */
void decode_kernel(struct fake_kernel *kernel);

/* Returns the code of its fault, or 0. A deadlock gives that of a timeout. `arguments` points at each. */
int interpret(const struct fake_kernel *kernel, struct launch_shape shape, void *const *arguments);
