/* A module of its own would have variables of its own, with stale values. So the rewritten kernel reaches those of the
 * original by their addresses, and reads its constants as global memory. */
#include "checks/kernel/device_abi.h"
#include "checks/kernel/passes.h"

/* Texts and tables of the compiler's, which no program can name or write. */
#define COMPILERS_OWN "@($*|*_$_*|__unnamed_*|__cudart_*)"

static bool is_the_originals(const struct ptx_variable *variable) {
    bool can_be_copied =
        variable->is_initialized && !variable->names_symbols && glob_matches(COMPILERS_OWN, variable->name);
    return variable->space == SPACE_CONST || (variable->space == SPACE_GLOBAL && !can_be_copied);
}

static size_t index_of(struct pass *pass, const struct ptx_variable *variable) {
    struct arena *arena = pass->function->arena;
    struct rewritten *out = pass->out;
    size_t *index = arena_map_get(&pass->program->dropped, variable->spelling, strlen(variable->spelling));
    if (index) return *index;
    if (variable->has_namesake) arena_fail(arena, "it uses a variable whose name is in several of its objects");
    arena_map_put(arena, &pass->program->dropped, variable->spelling, ARENA_COPY(arena, size_t, out->variable_count));
    *ARENA_PUSH(arena, out->variables, out->variable_count) =
        (struct named_size){variable->name, variable->size, .space = variable->space};
    return out->variable_count - 1;
}

static void note_shared(struct pass *pass, const struct ptx_variable *variable) {
    struct rewritten *out = pass->out;
    for (size_t i = 0; i < out->shared_array_count; i++) {
        if (out->shared_arrays[i].name == variable->name) return;
    }
    *ARENA_PUSH(pass->function->arena, out->shared_arrays, out->shared_array_count) =
        (struct named_size){variable->name, variable->size, .space = SPACE_SHARED};
}

static void replace_in(struct pass *pass, const struct ptx_operand *operand) {
    struct ptx_function *function = pass->function;
    for (size_t i = 0; operand->kind == OPERAND_LIST && i < operand->count; i++) replace_in(pass, &operand->items[i]);
    const struct ptx_variable *variable = operand->kind == OPERAND_VARIABLE ? operand->variable : NULL;
    if (variable && variable->space == SPACE_SHARED) note_shared(pass, variable);
    if (!variable || !is_the_originals(variable)) return;
    if (arena_map_get(&function->replaced, variable->spelling, strlen(variable->spelling))) return;
    size_t offset = sizeof(struct module_block) + index_of(pass, variable) * sizeof(uint64_t);
    const char *address = COMPUTE(pass, &function->prologue, 64, "ld.const.u64", "[" MODULE_BLOCK "+%zu]", offset);
    arena_map_put(function->arena, &function->replaced, variable->spelling, (void *)address);
}

void pass_variables(struct pass *pass) {
    FOR_EACH_INSTRUCTION(each, pass->function) {
        for (size_t i = 0; i < each->operand_count; i++) replace_in(pass, &each->operands[i]);
        if (!each->operand_count || ptx_space_of(each, 0) != SPACE_CONST) continue;
        if (!ptx_is(each, "ld cvta")) arena_fail(pass->function->arena, PTX_NOT_UNDERSTOOD);
        const char *space = strstr(each->opcode, ".const");
        each->new_opcode = TEXT(pass, "%.*s.global%s%s", (int)(space - each->opcode), each->opcode,
                                ptx_is(each, "ld") ? ".nc" : "", space + strlen(".const"));
    }
}
