/* One kernel with all that it calls and names, as a module of its own. */
#pragma once

#include "ptx/ir.h"

struct ptx_program {
    struct arena *arena;
    struct ptx_function **functions; /* each after all that it calls, so the kernel is the last */
    size_t function_count;
    const struct ptx_symbol **externals; /* the functions that the driver provides */
    size_t external_count;
    const struct ptx_variable **variables; /* of the module */
    size_t variable_count;
    struct arena_map known; /* all those, by their spellings */
    unsigned version;

    /* For the passes. */
    struct arena_map dropped;   /* variables that are not to be declared, by their spellings */
    struct arena_text preamble; /* between the declarations and the functions */
    unsigned registers_max;     /* for each thread, in place of the kernel's own limits; or 0 */
};

/* It fails the arena if the kernel cannot run apart from its module. See ptx_parse for the arenas. */
struct ptx_program *ptx_program_of(struct arena *arena, struct ptx_module *module, const struct ptx_symbol *kernel);

static inline struct ptx_function *ptx_program_kernel(const struct ptx_program *program) {
    return program->functions[program->function_count - 1];
}

/* The index of the function that a call names, or function_count for one of the driver's. */
size_t ptx_program_callee(const struct ptx_program *program, const struct ptx_instruction *call);
