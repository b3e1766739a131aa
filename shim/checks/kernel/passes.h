/* What the passes of the rewriter share. Each is one file, and runs on every function, callees first. */
#pragma once

#include "checks/kernel/device_abi.h"
#include "checks/kernel/rewrite.h"
#include "ptx/floats.h"
#include "ptx/print.h"
#include "ptx/users.h"

struct pass {
    struct ptx_program *program;
    struct rewritten *out;
    const struct rewrite_request *request;
    struct arena_map *places; /* their numbers */
    struct pass *all;         /* one for each function of the program */

    struct ptx_function *function;
    struct ptx_origins *origins;
    const struct ptx_users *users;
    struct pointer_bounds *bounds; /* see bounds.h */
    bool has_draft;                /* the local variable in which it describes a violation */
    bool may_return_flag;          /* its result can be that of an atomic */
    bool may_await_predecessor;

    struct room_text { /* registers with addresses in shared memory, the bytes that have marks, and the thread's number
                        */
        const char *origin, *control, *marks, *cells, *marked, *number;
    } room;

    struct ptx_floats *floats;
    enum float_format relayed; /* see pass_nancheck.c */

    /* See plan.h. */
    bool *is_contested,
        *is_ambiguous; /* by position: the accesses that can race, and the barriers that can be missed */
    bool touches_shared, has_barrier, may_poll_shared, may_poll_global; /* with all that it calls */
};

/* In the order in which they run. */
void pass_joins(struct pass *pass);
void pass_variables(struct pass *pass);
void pass_room(struct pass *pass);
void pass_calls(struct pass *pass);
void pass_heap(struct pass *pass);
void pass_memcheck(struct pass *pass);
void pass_bounds(struct pass *pass);
void pass_footprint(struct pass *pass);
void pass_initcheck(struct pass *pass);
void pass_synccheck(struct pass *pass);
void pass_racecheck(struct pass *pass);
void pass_nancheck(struct pass *pass);
void pass_predicates(struct pass *pass);
void pass_gathering(struct pass *pass);
void pass_registers(struct pass *pass);
void pass_rounding(struct pass *pass);

/* These give a register or a constant with the launch's number, the address of its table of objects, and the place of
 * the user's call that led to the function. */
const char *pass_launch(struct pass *pass, struct arena_text *code);
const char *pass_table(struct pass *pass, struct arena_text *code);
const char *pass_caller(const struct pass *pass);

/* The same for the address of its table of shadows. */
const char *pass_shadows(struct pass *pass, struct arena_text *code);

#define ROOM_FIELD(pass, code, field, bits) \
    pass_launch_field(pass, code, offsetof(struct launch_block, room.field), bits)

/* Whether its threads have a struct thread_state. Otherwise the kernel has all that it needs in registers. */
static inline bool pass_has_state(const struct pass *pass) {
    return room_has_large_cells(&pass->out->room) ||
           (room_is_needed(&pass->out->room) && pass->program->function_count > 1);
}

/* The register with the address of the thread's struct thread_state, and the load of a field of that. */
#define THREAD_STATE "%cudacheck_thread"
#define THREAD_FIELD(pass, code, field) \
    COMPUTE(pass, code, 32, "ld.local.u32", "[%s+%zu]", THREAD_STATE, offsetof(struct thread_state, field))

/* The bytes of dynamic shared memory that the program has asked for. */
const char *pass_dynamic_size(struct pass *pass, struct arena_text *code);

/* The number of an instruction's place, which is that of the user's call for one in a function of CUDA's. `variable`
 * is the one that it accesses, or null. */
const char *pass_place(struct pass *pass, const struct ptx_instruction *instruction,
                       const struct ptx_variable *variable);

/* Puts code before an instruction, in each version of its loop. */
void pass_insert(struct pass *pass, struct ptx_instruction *instruction, const struct arena_text *code);

/* A predicate that holds if both do. Either can be null, and the second can be negated. */
const char *pass_both(struct pass *pass, struct arena_text *code, const char *a, const char *b);

/* The same for a predicate and an instruction's guard. */
const char *pass_and_guard(struct pass *pass, struct arena_text *code, const char *predicate,
                           const struct ptx_instruction *instruction);

/* The site of a violation that has a place. */
const char *pass_site(struct pass *pass, struct arena_text *code, enum violation_kind kind, enum access_op op,
                      const char *place);

/* Has a violation recorded if the predicate holds. `first` has 64 bits. */
void pass_report(struct pass *pass, struct arena_text *code, const char *predicate, const char *site, uint32_t span,
                 const char *first);

/* The innermost of its lines that is not in a header of CUDA's, or null. It takes null. */
const struct ptx_location *pass_users_line(const struct ptx_location *location);

/* Loads a field of the kernel's struct launch_block. */
const char *pass_launch_field(struct pass *pass, struct arena_text *code, size_t offset, unsigned bits);

/* Returns its number. */
size_t pass_add_site(struct pass *pass, struct access_site site);

#define EMIT(pass, code, ...) ptx_emit((pass)->function, code, __VA_ARGS__)
#define COMPUTE(pass, code, kind, ...) ptx_compute((pass)->function, code, TEMPORARY_##kind, __VA_ARGS__)
#define TEXT(pass, ...) arena_printf((pass)->function->arena, __VA_ARGS__)

/* What goes before an instruction that is to run only if the predicate holds, which can be null. */
#define ONLY_IF(pass, predicate) ((predicate) ? TEXT(pass, "@%s ", predicate) : "")
