#include "checks/kernel/passes.h"

#include "checks/kernel/yields.h"

size_t pass_add_site(struct pass *pass, struct access_site site) {
    struct rewritten *out = pass->out;
    site.function = pass->function->symbol->name;
    *ARENA_PUSH(pass->function->arena, out->sites, out->site_count) = site;
    return out->site_count - 1;
}

/* Two barriers can stand on one line, as in a macro. But the compiler also copies that of a loop which it unrolls. */
static bool is_in_a_loop_too(const struct pass *pass, const struct ptx_instruction *barrier) {
    FOR_EACH_INSTRUCTION(each, pass->function) {
        if (each->location == barrier->location && each->block->may_repeat && ptx_is(each, "bar barrier")) return true;
    }
    return false;
}

/* An instruction without a line is a place of its own, but under -G only CUDA's functions have such. */
const char *pass_place(struct pass *pass, const struct ptx_instruction *instruction,
                       const struct ptx_variable *variable) {
    const struct ptx_location *location = instruction->location;
    const struct ptx_symbol *function = pass->function->symbol;
    if ((location || function->unit->is_unoptimized) && !pass_users_line(location) && !function->is_kernel)
        return pass_caller(pass);
    bool is_own_place = !location || (ptx_is(instruction, "bar barrier") && !is_in_a_loop_too(pass, instruction));
    const char *key = TEXT(pass, "%p %p", is_own_place ? instruction : (const void *)location, (const void *)variable);
    const char *number = arena_map_get(pass->places, key, strlen(key));
    if (number) return number;
    struct rewritten *out = pass->out;
    number = TEXT(pass, "%zu", out->place_count);
    *ARENA_PUSH(pass->function->arena, out->places, out->place_count) =
        (struct access_site){location, pass->function->symbol->name, .variable = variable ? variable->name : NULL};
    arena_map_put(pass->function->arena, pass->places, key, (void *)number);
    return number;
}

void pass_insert(struct pass *pass, struct ptx_instruction *instruction, const struct arena_text *code) {
    for (enum ptx_version version = 0; code->length && version < VERSION_COUNT; version++)
        arena_add(pass->function->arena, &instruction->before[version], "%s", code->chars);
}

const char *pass_both(struct pass *pass, struct arena_text *code, const char *a, const char *b) {
    if (b && b[0] == '!') b = COMPUTE(pass, code, PREDICATE, "not.pred", "%s", b + 1);
    return a && b ? COMPUTE(pass, code, PREDICATE, "and.pred", "%s, %s", a, b) : a ? a : b;
}

const char *pass_and_guard(struct pass *pass, struct arena_text *code, const char *predicate,
                           const struct ptx_instruction *instruction) {
    return pass_both(pass, code, predicate,
                     ptx_is_guarded(instruction) ? ptx_operand_text(pass->function, &instruction->guard) : NULL);
}

const char *pass_site(struct pass *pass, struct arena_text *code, enum violation_kind kind, enum access_op op,
                      const char *place) {
    return COMPUTE(pass, code, 32, "or.b32", "%s, %u", place, (unsigned)kind << SITE_KIND | (unsigned)op << SITE_OP);
}

void pass_report(struct pass *pass, struct arena_text *code, const char *predicate, const char *site, uint32_t span,
                 const char *first) {
    const char *launch = pass_launch(pass, code);
    YIELDING_CALL(pass, code, predicate, "cudacheck_report, (%s, %s, 0, %u, %s)", launch, site, span, first);
}
