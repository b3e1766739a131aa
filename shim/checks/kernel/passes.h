/* What the passes of the rewriter share. Each is one file, and runs on every function, callees first. */
#pragma once

#include "checks/kernel/rewrite.h"
#include "ptx/print.h"

struct pass {
    struct ptx_program *program;
    struct rewritten *out;
    const struct rewrite_request *request;
    struct pass *all; /* one for each function of the program */

    struct ptx_function *function;
    struct ptx_origins *origins;
    struct pointer_bounds *bounds; /* see bounds.h */
    bool has_draft;                /* the local variable in which it describes a violation */
    bool may_return_flag;          /* its result can be that of an atomic */
    bool may_await_predecessor;
};

/* In the order in which they run. */
void pass_variables(struct pass *pass);
void pass_calls(struct pass *pass);
void pass_heap(struct pass *pass);
void pass_memcheck(struct pass *pass);
void pass_bounds(struct pass *pass);
void pass_footprint(struct pass *pass);
void pass_predicates(struct pass *pass);
void pass_rounding(struct pass *pass);

/* These give a register or a constant with the launch's number, the address of its table of objects, and the site of
 * the user's call that led to the function. */
const char *pass_launch(struct pass *pass, struct arena_text *code);
const char *pass_table(struct pass *pass, struct arena_text *code);
const char *pass_caller(const struct pass *pass);

/* The innermost of its lines that is not in a header of CUDA's, or null. It takes null. */
const struct ptx_location *pass_users_line(const struct ptx_location *location);

/* Loads a field of the kernel's struct launch_block. */
const char *pass_launch_field(struct pass *pass, struct arena_text *code, size_t offset, unsigned bits);

/* Returns its number. */
size_t pass_add_site(struct pass *pass, struct access_site site);

#define EMIT(pass, code, ...) ptx_emit((pass)->function, code, __VA_ARGS__)
#define COMPUTE(pass, code, kind, ...) ptx_compute((pass)->function, code, TEMPORARY_##kind, __VA_ARGS__)
#define TEXT(pass, ...) arena_printf((pass)->function->arena, __VA_ARGS__)
