#include "ptx/program.h"

#include "ptx/parse.h"

enum { CALL_DEPTH_MAX = 200 };

/* A function of another module would read our module's constants, and a pointer to ours would outlive the checks. */
static const char USES_POINTERS[] = "it uses a pointer to a function, as in a virtual call or a launch from the device";
static const char RECURSES[] = "it is recursive, and the checks could use up its stack";
static const char HAS_TEXTURE[] = "it uses a texture or surface reference";

struct known {
    size_t index; /* of a function, or SIZE_MAX until all that it calls is known */
};

struct gathering {
    struct ptx_program *program;
    struct ptx_module *module;
    unsigned depth;
};

static struct known *known_as(const struct ptx_program *program, const char *spelling) {
    return arena_map_get(&program->known, spelling, strlen(spelling));
}

static struct known *make_known(struct ptx_program *program, const char *spelling) {
    struct known *known = ARENA_COPY(program->arena, struct known, SIZE_MAX);
    arena_map_put(program->arena, &program->known, spelling, known);
    return known;
}

static void gather_operand(struct gathering *gathering, const struct ptx_unit *unit,
                           const struct ptx_operand *operand) {
    struct ptx_program *program = gathering->program;
    for (size_t i = 0; operand->kind == OPERAND_LIST && i < operand->count; i++)
        gather_operand(gathering, unit, &operand->items[i]);
    if (operand->kind == OPERAND_FUNCTION) arena_fail(program->arena, USES_POINTERS);
    if (operand->kind != OPERAND_VARIABLE) return;
    const struct ptx_variable *variable = operand->variable;
    if (variable->is_texture) arena_fail(program->arena, HAS_TEXTURE);
    const struct ptx_symbol *symbol = ptx_module_find(gathering->module, unit, variable->name, strlen(variable->name));
    if (!symbol || symbol->variable != variable || known_as(program, variable->spelling)) return;
    make_known(program, variable->spelling);
    *ARENA_PUSH(program->arena, program->variables, program->variable_count) = variable;
}

static void gather_function(struct gathering *gathering, const struct ptx_symbol *symbol) {
    struct ptx_program *program = gathering->program;
    struct known *known = known_as(program, symbol->spelling);
    if (known && known->index == SIZE_MAX && symbol->is_defined) arena_fail(program->arena, RECURSES);
    if (known) return;
    known = make_known(program, symbol->spelling);
    if (!symbol->is_defined) {
        *ARENA_PUSH(program->arena, program->externals, program->external_count) = symbol;
        return;
    }
    if (++gathering->depth > CALL_DEPTH_MAX) arena_fail(program->arena, RECURSES);
    struct ptx_function *function = ptx_parse(program->arena, gathering->module, symbol);
    FOR_EACH_INSTRUCTION(each, function) {
        const struct ptx_operand *callee = ptx_is(each, "call") ? ptx_callee(each) : NULL;
        if (callee && (callee->kind != OPERAND_FUNCTION || callee->function->is_kernel))
            arena_fail(program->arena, USES_POINTERS);
        if (callee) gather_function(gathering, callee->function);
        for (size_t i = 0; i < each->operand_count; i++) {
            if (&each->operands[i] != callee) gather_operand(gathering, symbol->unit, &each->operands[i]);
        }
    }
    gathering->depth--;
    known->index = program->function_count;
    *ARENA_PUSH(program->arena, program->functions, program->function_count) = function;
    program->version = (unsigned)max_u64(program->version, symbol->unit->version);
}

struct ptx_program *ptx_program_of(struct arena *arena, struct ptx_module *module, const struct ptx_symbol *kernel) {
    struct ptx_program *program = ARENA_COPY(arena, struct ptx_program, .arena = arena);
    gather_function(&(struct gathering){program, module, 0}, kernel);
    return program;
}

size_t ptx_program_callee(const struct ptx_program *program, const struct ptx_instruction *call) {
    return min_u64(known_as(program, ptx_callee(call)->function->spelling)->index, program->function_count);
}
