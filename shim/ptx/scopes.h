/* The names inside a function while it is parsed. */
#pragma once

#include "ptx/ir.h"

struct ptx_scope {
    struct ptx_scope *outer;
    struct arena_map declared; /* a struct declared by its name */
    struct arena_map labels;
};

/* Declares a register, a range of them, or a variable. Returns the register, if it is one. */
struct ptx_register *scopes_declare(struct ptx_function *function, struct ptx_scope *scope,
                                    struct ptx_variable *declaration);

/* Makes the operand the register or the variable of this name. False if no scope has it. */
bool scopes_find(struct ptx_function *function, const struct ptx_scope *scope, const char *name, size_t length,
                 struct ptx_operand *operand);

/* The label is that of the next instruction. */
void scopes_add_label(struct ptx_function *function, struct ptx_scope *scope, const char *name);

/* Null if there is none. Call it once the function has been read. */
struct ptx_label *scopes_label(const struct ptx_scope *scope, const char *name);
