#include <inttypes.h>

#include "checks/kernel/bounds.h"
#include "checks/kernel/device_abi.h"
#include "checks/kernel/stored_arrays.h"

enum { FREES_FOLLOWED_MAX = 4096 };

/* Each holds eight registers through the whole function, and hundreds take the assembler gigabytes. */
enum { LOOK_UPS_REMEMBERED_MAX = 8 };

static const struct bounds_text OPEN = {"-0x4000000000000000", .high = "0x4000000000000000"};

struct pointer_bounds {
    struct bounds_text *of_register;
    struct ptx_register **followed;
    size_t followed_count;
    struct ptx_root *roots; /* of a function that is no kernel: each call passes their bounds */
    size_t root_count;
    struct free_call {
        struct ptx_instruction *call;
        const char *start;
    } * frees;
    size_t free_count;
    size_t remembered_look_ups;
    struct stored_arrays stored_arrays;
};

static struct pointer_bounds *state_of(struct pass *pass) {
    struct arena *arena = pass->function->arena;
    if (pass->bounds) return pass->bounds;
    return pass->bounds = ARENA_COPY(
               arena, struct pointer_bounds,
               .of_register = arena_alloc(arena, pass->function->register_count, sizeof(struct bounds_text)));
}

bool bounds_trace(struct pass *pass, const struct ptx_operand *operand, size_t start, struct bounds_source *source) {
    for (;;) {
        struct ptx_origin origin = origins_get(pass->origins, operand);
        *source = (struct bounds_source){origin.root, origin.varies ? operand->reg : NULL};
        struct ptx_instruction *definition = origin.varies ? operand->source : NULL;
        if (!definition || definition->position < start) return true;
        if (ptx_is_guarded(definition) || ptx_item_count(definition->operands) != 1) return false;
        struct ptx_step step = origins_step(pass->origins, (struct ptx_definition){definition, 0});
        *source = (struct bounds_source){step.root, NULL};
        if (step.kind != STEP_COPY) return step.kind == STEP_ROOT;
        operand = step.from;
    }
}

/* Triton alone decides what lies where in its shared memory. */
bool bounds_suit(struct bounds_source source, enum ptx_space space) {
    const struct ptx_variable *variable = source.root ? source.root->variable : NULL;
    if (!variable) return source.root || source.reg;
    bool has_size = variable->size || (variable->space == SPACE_SHARED && variable->is_extern);
    return has_size && variable->space != SPACE_PARAM && strcmp(variable->name, TRITONS_SHARED) != 0 &&
           (space == SPACE_GENERIC || space == variable->space ||
            !(ptx_is_on_chip(space) || ptx_is_on_chip(variable->space)));
}

/* Bounds that count from the variable's start let the assembler drop its address from the tests. */
static struct bounds_text of_variable(struct pass *pass, struct arena_text *code, const struct ptx_root *root,
                                      bool is_generic) {
    const struct ptx_variable *variable = root->variable;
    const char *name = ptx_operand_text(pass->function, &(struct ptx_operand){OPERAND_VARIABLE, .variable = variable});
    bool is_dynamic = variable->space == SPACE_SHARED && variable->is_extern;
    uint64_t bytes = is_dynamic ? 0 : root->end - root->start;
    const char *size =
        is_dynamic ? pass_dynamic_size(pass, code) : COMPUTE(pass, code, 32, "mov.u32", "%u", (unsigned)bytes);
    if (!is_generic) {
        const char *start = COMPUTE(pass, code, 32, "mov.u32", "%s", name);
        start = COMPUTE(pass, code, 32, "add.s32", "%s, %" PRIu64, start, root->start);
        return (struct bounds_text){COMPUTE(pass, code, 32, "mov.u32", "0"), size, .zero = start, .size = bytes};
    }
    const char *start = COMPUTE(pass, code, 64, "mov.u64", "%s", name);
    if (ptx_is_on_chip(variable->space))
        start = COMPUTE(pass, code, 64, TEXT(pass, "cvta.%s.u64", ptx_space_name(variable->space)), "%s", start);
    start = COMPUTE(pass, code, 64, "add.s64", "%s, %" PRIu64, start, root->start);
    size = is_dynamic ? COMPUTE(pass, code, 64, "cvt.u64.u32", "%s", size) : TEXT(pass, "%" PRIu64, bytes);
    return (struct bounds_text){start, .high = COMPUTE(pass, code, 64, "add.s64", "%s, %s", start, size)};
}

static size_t index_among(struct arena *arena, struct ptx_root **roots, size_t *count, const struct ptx_root *root) {
    for (size_t i = 0; i < *count; i++) {
        if ((*roots)[i].word_count == root->word_count &&
            memcmp((*roots)[i].words, root->words, sizeof root->words) == 0)
            return i;
    }
    *ARENA_PUSH(arena, *roots, *count) = *root;
    return *count - 1;
}

size_t bounds_root(struct pass *pass, const struct ptx_root *root) {
    return index_among(pass->function->arena, &pass->out->roots, &pass->out->root_count, root);
}

static struct bounds_text of_parameter(struct pass *pass, struct arena_text *code, const struct ptx_root *root) {
    struct arena *arena = pass->function->arena;
    if (!pass->function->symbol->is_kernel) {
        size_t index = index_among(arena, &state_of(pass)->roots, &state_of(pass)->root_count, root);
        return (struct bounds_text){TEXT(pass, "%%cudacheck_low%zu", index),
                                    .high = TEXT(pass, "%%cudacheck_high%zu", index)};
    }
    size_t offset = sizeof(struct launch_block) + bounds_root(pass, root) * sizeof(struct bounds);
    const char *low = pass_launch_field(pass, code, offset, 64);
    return (struct bounds_text){low, .high = pass_launch_field(pass, code, offset + offsetof(struct bounds, high), 64)};
}

static struct bounds_text of_register(struct pass *pass, struct ptx_register *reg) {
    struct pointer_bounds *state = state_of(pass);
    struct bounds_text *bounds = &state->of_register[reg->index]; /* NOLINT(clang-analyzer-core.*) */
    if (bounds->low) return *bounds;
    bounds->low = ptx_temporary(pass->function, TEMPORARY_64);
    bounds->high = ptx_temporary(pass->function, TEMPORARY_64);
    if (!ptx_only_definition(reg))
        EMIT(pass, &pass->function->prologue, "mov.b64 %s, %s;\nmov.b64 %s, %s;", bounds->low, OPEN.low, bounds->high,
             OPEN.high);
    *ARENA_PUSH(pass->function->arena, state->followed, state->followed_count) = reg;
    return *bounds;
}

struct bounds_text bounds_emit(struct pass *pass, struct arena_text *code, struct bounds_source source,
                               enum ptx_space space) {
    if (!bounds_suit(source, space)) return OPEN;
    if (source.root && source.root->variable) return of_variable(pass, code, source.root, !ptx_is_on_chip(space));
    struct bounds_text generic = source.root ? of_parameter(pass, code, source.root) : of_register(pass, source.reg);
    if (!ptx_is_on_chip(space)) return generic;
    const char *is_there =
        COMPUTE(pass, code, PREDICATE, TEXT(pass, "isspacep.%s", ptx_space_name(space)), "%s", generic.low);
    const char *low = COMPUTE(pass, code, 64, TEXT(pass, "cvta.to.%s.u64", ptx_space_name(space)), "%s", generic.low);
    const char *size = COMPUTE(pass, code, 64, "sub.s64", "%s, %s", generic.high, generic.low);
    const char *high = COMPUTE(pass, code, 64, "add.s64", "%s, %s", low, size);
    low = COMPUTE(pass, code, 32, "cvt.u32.u64", "%s", low);
    return (struct bounds_text){low, COMPUTE(pass, code, 32, "cvt.u32.u64", "%s", high), .is_known = is_there};
}

static struct bounds_text of_operand(struct pass *pass, struct arena_text *code, const struct ptx_operand *operand) {
    struct bounds_source source;
    bounds_trace(pass, operand, SIZE_MAX, &source);
    return bounds_emit(pass, code, source, SPACE_GENERIC);
}

static void jump_if_between(struct pass *pass, struct arena_text *code, const char *pointer, const char *const range[2],
                            const char *label) {
    const char *is_so = COMPUTE(pass, code, PREDICATE, "setp.ge.u64", "%s, %s", pointer, range[0]);
    EMIT(pass, code, "@%s bra %s;",
         COMPUTE(pass, code, PREDICATE, "setp.lt.and.u64", "%s, %s, %s", pointer, range[1], is_so), label);
}

static void load_page(struct pass *pass, struct arena_text *code, const char *pointer, const char *table,
                      const char *const entry[2]) {
    const char *page = COMPUTE(pass, code, 64, "shr.u64", "%s, %d", pointer, TABLE_PAGE_BITS);
    page = COMPUTE(pass, code, 32, "and.b32", "%s, %d", COMPUTE(pass, code, 32, "cvt.u32.u64", "%s", page),
                   TABLE_PAGES - 1);
    const char *place = COMPUTE(pass, code, 64, "mad.wide.u32", "%s, %zu, %s", page, sizeof(struct bounds), table);
    EMIT(pass, code, "ld.global.nc.v2.u64 {%s, %s}, [%s+%zu];", entry[0], entry[1], place,
         offsetof(struct object_table, pages));
}

static struct bounds_text or_stored_array(struct pass *pass, struct arena_text *code, const char *pointer,
                                          struct bounds_text bounds) {
    const struct stored_arrays *arrays = &state_of(pass)->stored_arrays;
    for (size_t i = 0; i < arrays->count; i++) {
        struct bounds_text its = bounds_emit(pass, code, (struct bounds_source){arrays->roots[i], NULL}, SPACE_GENERIC);
        const char *is_inside = COMPUTE(pass, code, PREDICATE, "setp.ge.s64", "%s, %s", pointer, its.low);
        is_inside = COMPUTE(pass, code, PREDICATE, "setp.lt.and.s64", "%s, %s, %s", pointer, its.high, is_inside);
        bounds.low = COMPUTE(pass, code, 64, "selp.b64", "%s, %s, %s", its.low, bounds.low, is_inside);
        bounds.high = COMPUTE(pass, code, 64, "selp.b64", "%s, %s, %s", its.high, bounds.high, is_inside);
    }
    return bounds;
}

/* `found` has the bounds, and then the pointers that they hold for. In a loop, most lie where the last one did. */
static struct bounds_text look_up(struct pass *pass, struct arena_text *code, const struct ptx_register *reg,
                                  bool may_repeat) {
    bool is_optimized = !pass->function->symbol->unit->is_unoptimized;
    bool remembers = may_repeat && is_optimized && state_of(pass)->remembered_look_ups++ < LOOK_UPS_REMEMBERED_MAX;
    const char *found[4];
    for (size_t i = 0; i < COUNT_OF(found); i++) {
        found[i] = remembers ? COMPUTE(pass, &pass->function->prologue, 64, "mov.b64", "0")
                             : ptx_temporary(pass->function, TEMPORARY_64);
    }
    const char *done = ptx_temporary(pass->function, TEMPORARY_LABEL);
    if (remembers) jump_if_between(pass, code, reg->spelling, &found[2], done);
    const char *table = pass_table(pass, code);
    if (is_optimized) {
        load_page(pass, code, reg->spelling, table, found);
        EMIT(pass, code, "mov.b64 %s, %s;\nmov.b64 %s, %s;", found[2], found[0], found[3], found[1]);
        jump_if_between(pass, code, reg->spelling, found, done);
    }
    EMIT(pass, code,
         "{\n.param .align 16 .b8 cudacheck_found[32];\ncall (cudacheck_found), cudacheck_look_up, (%s, %s);\n"
         "ld.param.v2.b64 {%s, %s}, [cudacheck_found];\nld.param.v2.b64 {%s, %s}, [cudacheck_found+16];\n}\n%s:",
         table, reg->spelling, found[0], found[1], found[2], found[3], done);
    pass->out->uses_table = true;
    return or_stored_array(pass, code, reg->spelling, (struct bounds_text){found[0], .high = found[1]});
}

/* No call may come between another and the loads of its results. */
static struct arena_text *code_after(struct ptx_instruction *instruction) {
    while (ptx_is(instruction, "ld.param") && ptx_is(instruction + 1, "ld.param") &&
           instruction[1].block == instruction->block)
        instruction++;
    return &instruction->after;
}

static struct bounds_text selected(struct pass *pass, struct arena_text *code, const struct ptx_instruction *selp) {
    struct bounds_text a = of_operand(pass, code, ptx_operand(selp, 1));
    struct bounds_text b = of_operand(pass, code, ptx_operand(selp, 2));
    const char *choice = ptx_operand_text(pass->function, ptx_operand(selp, 3));
    const char *low = COMPUTE(pass, code, 64, "selp.b64", "%s, %s, %s", a.low, b.low, choice);
    return (struct bounds_text){low, .high = COMPUTE(pass, code, 64, "selp.b64", "%s, %s, %s", a.high, b.high, choice)};
}

static void follow(struct pass *pass, struct ptx_register *reg, struct ptx_definition definition) {
    struct ptx_instruction *instruction = definition.instruction;
    struct ptx_step step = origins_step(pass->origins, definition);
    if (step.kind == STEP_COPY && ptx_plain(step.from) == reg) return;
    struct arena_text *code = code_after(instruction);
    struct bounds_text bounds = OPEN;
    if (step.kind == STEP_ROOT)
        bounds = bounds_emit(pass, code, (struct bounds_source){step.root, NULL}, SPACE_GENERIC);
    if (step.kind == STEP_COPY) bounds = of_operand(pass, code, step.from);
    if (step.kind == STEP_SELECT) bounds = selected(pass, code, instruction);
    if (step.kind == STEP_UNKNOWN && reg->bits == 64) bounds = look_up(pass, code, reg, instruction->block->may_repeat);
    const char *guard = ptx_guard_text(pass->function, instruction);
    struct bounds_text own = of_register(pass, reg);
    EMIT(pass, code, "%smov.b64 %s, %s;\n%smov.b64 %s, %s;", guard, own.low, bounds.low, guard, own.high, bounds.high);
}

/* The callee would take a guess for certain. */
static void pass_to_callee(struct pass *pass, struct ptx_instruction *call, const struct pointer_bounds *callee) {
    for (size_t i = 0; i < callee->root_count; i++) {
        struct ptx_word word = callee->roots[i].words[0];
        struct ptx_instruction *store;
        const struct ptx_operand *passed = ptx_passed(call, word.parameter, word.offset, &store);
        struct ptx_origin origin = passed ? origins_get(pass->origins, passed) : (struct ptx_origin){0};
        struct bounds_text bounds = OPEN;
        if (passed && !origin.is_guess && !origin.is_aligned_down) {
            struct arena_text *code = &store->before[VERSION_PLAIN];
            bounds = of_operand(pass, code, passed);
            bounds.low = COMPUTE(pass, code, 64, "mov.b64", "%s", bounds.low);
            bounds.high = COMPUTE(pass, code, 64, "mov.b64", "%s", bounds.high);
        }
        arena_add(pass->function->arena, &call->more_arguments, ", %s, %s", bounds.low, bounds.high);
    }
}

void bounds_end_with(struct pass *pass, struct ptx_instruction *call, const char *start) {
    struct pointer_bounds *state = state_of(pass);
    *ARENA_PUSH(pass->function->arena, state->frees, state->free_count) = (struct free_call){call, start};
}

static void follow_frees(struct pass *pass) {
    const struct pointer_bounds *state = state_of(pass);
    for (size_t i = 0; i < min_u64(state->free_count * state->followed_count, FREES_FOLLOWED_MAX); i++) {
        const struct free_call *freed = &state->frees[i / state->followed_count];
        struct bounds_text bounds = state->of_register[state->followed[i % state->followed_count]->index];
        const char *is_freed =
            COMPUTE(pass, &freed->call->after, PREDICATE, "setp.eq.u64", "%s, %s", bounds.low, freed->start);
        EMIT(pass, &freed->call->after, "@%s mov.b64 %s, %s;", is_freed, bounds.high, bounds.low);
    }
}

void pass_bounds(struct pass *pass) {
    struct ptx_function *function = pass->function;
    struct pointer_bounds *state = state_of(pass);
    FOR_EACH_INSTRUCTION(each, function) {
        size_t callee = ptx_is(each, "call") ? ptx_program_callee(pass->program, each) : SIZE_MAX;
        if (callee < pass->program->function_count) pass_to_callee(pass, each, pass->all[callee].bounds);
    }
    state->stored_arrays = stored_arrays_of(pass);
    for (size_t i = 0; i < state->followed_count; i++) {
        struct ptx_register *reg = state->followed[i];
        for (size_t k = 0; k < reg->definition_count; k++) follow(pass, reg, reg->definitions[k]);
    }
    follow_frees(pass);
    for (size_t i = 0; i < state->root_count; i++)
        arena_add(function->arena, &function->more_parameters,
                  ", .reg .b64 %%cudacheck_low%zu, .reg .b64 %%cudacheck_high%zu", i, i);
}
