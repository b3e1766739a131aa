#include "ptx/scopes.h"

#include <stdlib.h>

struct declared {
    struct ptx_variable *declaration;
    struct ptx_register *only;
    struct ptx_register **range; /* each is made when it is first used */
};

static struct ptx_register *new_register(struct ptx_function *function, const struct ptx_variable *declaration) {
    struct ptx_register *reg = ARENA_COPY(function->arena, struct ptx_register, .declaration = declaration,
                                          .spelling = arena_printf(function->arena, "%%v%zu", function->register_count),
                                          .index = function->register_count,
                                          .bits = declaration->is_integer ? 8 * (unsigned)declaration->size : 0);
    *ARENA_PUSH(function->arena, function->registers, function->register_count) = reg;
    return reg;
}

struct ptx_register *scopes_declare(struct ptx_function *function, struct ptx_scope *scope,
                                    struct ptx_variable *declaration) {
    struct arena *arena = function->arena;
    struct declared *declared = arena_map_get(&scope->declared, declaration->name, strlen(declaration->name));
    if (!declared) declared = arena_alloc(arena, 1, sizeof *declared);
    arena_map_put(arena, &scope->declared, declaration->name, declared);
    if (declaration->space != SPACE_REGISTER) {
        if (declaration->range) arena_fail(arena, PTX_NOT_UNDERSTOOD);
        if (scope->outer) declaration->spelling = ptx_temporary(function, TEMPORARY_LABEL);
        *declared = (struct declared){.declaration = declaration};
    } else if (declaration->range) {
        declared->declaration = declaration;
        declared->range = arena_alloc(arena, declaration->range, sizeof(void *));
    } else {
        return declared->only = new_register(function, declaration);
    }
    return NULL;
}

static struct ptx_register *in_range(struct ptx_function *function, const struct ptx_scope *scope, const char *name,
                                     size_t length) {
    size_t stem = length;
    while (stem > 0 && name[stem - 1] >= '0' && name[stem - 1] <= '9') stem--;
    for (; stem < length; stem++) {
        const struct declared *declared = arena_map_get(&scope->declared, name, stem);
        uint64_t index = strtoull(name + stem, NULL, 10);
        if (!declared || !declared->range || index >= declared->declaration->range) continue;
        if (!declared->range[index]) declared->range[index] = new_register(function, declared->declaration);
        return declared->range[index];
    }
    return NULL;
}

bool scopes_find(struct ptx_function *function, const struct ptx_scope *scope, const char *name, size_t length,
                 struct ptx_operand *operand) {
    for (; scope; scope = scope->outer) {
        const struct declared *declared = arena_map_get(&scope->declared, name, length);
        if (declared && !declared->only && !declared->range) {
            operand->kind = OPERAND_VARIABLE;
            operand->variable = declared->declaration;
            return true;
        }
        operand->reg = declared && declared->only ? declared->only : in_range(function, scope, name, length);
        if (operand->reg) operand->kind = OPERAND_REGISTER;
        if (operand->reg) return true;
    }
    return false;
}

void scopes_add_label(struct ptx_function *function, struct ptx_scope *scope, const char *name) {
    struct ptx_label *label = ARENA_COPY(function->arena, struct ptx_label, .position = function->instruction_count,
                                         .spelling = arena_printf(function->arena, "$L%zu", function->label_count));
    *ARENA_PUSH(function->arena, function->labels, function->label_count) = label;
    arena_map_put(function->arena, &scope->labels, name, label);
}

struct ptx_label *scopes_label(const struct ptx_scope *scope, const char *name) {
    struct ptx_label *label = NULL;
    for (; scope && !label; scope = scope->outer) label = arena_map_get(&scope->labels, name, strlen(name));
    return label;
}
