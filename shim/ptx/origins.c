#include "ptx/origins.h"

#include <inttypes.h>

#include "ptx/access.h"
#include "ptx/origins_internal.h"

enum { CHAIN_MAX = 16, ALIGNMENT_MAX = 1 << 16 };

#define SIGNED_OR_NOT "s32 u32 s64 u64 b32 b64"

static const struct ptx_root *intern(struct ptx_origins *origins, struct ptx_root root) {
    struct arena *arena = origins->function->arena;
    struct arena_text key = {0};
    arena_add(arena, &key, "%p %" PRIu64 " %" PRIu64, (const void *)root.variable, root.start, root.end);
    for (size_t i = 0; i < root.word_count; i++)
        arena_add(arena, &key, " %u+%u", root.words[i].parameter, root.words[i].offset);
    struct ptx_root *kept = arena_map_get(&origins->roots, key.chars, key.length);
    if (kept) return kept;
    kept = memcpy(arena_alloc(arena, 1, sizeof root), &root, sizeof root);
    arena_map_put(arena, &origins->roots, key.chars, kept);
    return kept;
}

struct ptx_origin origins_get(struct ptx_origins *origins, const struct ptx_operand *operand) {
    if (operand->kind != OPERAND_VARIABLE)
        return is_pointer_wide(ptx_plain(operand)) ? origins->registers[operand->reg->index] : (struct ptx_origin){0};
    struct ptx_root root = {operand->variable, .end = operand->variable->size};
    return (struct ptx_origin){TYPE_POINTER, .root = intern(origins, root)};
}

/* The variable from whose start the operand always lies at `*offset`, or null. */
static const struct ptx_variable *fixed_place(const struct ptx_operand *operand, int64_t *offset) {
    uint64_t sum = 0;
    for (int steps = 0; steps < CHAIN_MAX; steps++) {
        sum += (uint64_t)operand->number;
        *offset = (int64_t)sum;
        if (operand->kind == OPERAND_VARIABLE) return operand->variable;
        const struct ptx_instruction *only = ptx_only_definition(ptx_plain(operand));
        bool adds = only && ptx_is(only, "add") && ptx_operand(only, 2)->kind == OPERAND_INTEGER;
        if (!adds && !(only && ptx_is(only, "mov cvta"))) return NULL;
        if (adds) sum += (uint64_t)ptx_operand(only, 2)->number;
        operand = ptx_operand(only, 1);
    }
    return NULL;
}

/* The local arrays share one variable, and their sizes are lost. But LLVM takes the address of each with an add.u64 to
 * the frame's, and uses add.s64 for all other sums. So an array reaches up to the next one. */
static const struct ptx_variable *frame_of_array(const struct ptx_instruction *instruction) {
    if (strcmp(instruction->opcode, "add.u64") != 0 || ptx_operand(instruction, 2)->kind != OPERAND_INTEGER)
        return NULL;
    const struct ptx_register *base = ptx_plain(ptx_operand(instruction, 1));
    int64_t offset;
    const struct ptx_variable *frame = fixed_place(ptx_operand(instruction, 1), &offset);
    bool is_frame =
        base && starts_with(base->declaration->name, "%SP") && frame && frame->space == SPACE_LOCAL && !offset;
    return is_frame && (uint64_t)ptx_operand(instruction, 2)->number < frame->size ? frame : NULL;
}

static struct ptx_step array_step(struct ptx_origins *origins, const struct ptx_variable *frame, uint64_t start) {
    struct ptx_root root = {frame, start, .end = frame->size};
    for (size_t i = 0; i < origins->frame_offset_count; i++) {
        if (origins->frame_offsets[i] > start) root.end = min_u64(root.end, origins->frame_offsets[i]);
    }
    return (struct ptx_step){STEP_ROOT, .root = intern(origins, root)};
}

/* The word of the function's own parameters that a load gives, if it does. */
static bool loads_word(const struct ptx_function *function, struct ptx_definition definition, struct ptx_word *word) {
    const struct ptx_instruction *load = definition.instruction;
    if (!ptx_is(load, "ld") || ptx_space_of(load, 0) != SPACE_PARAM || !ptx_has(load, "u64 b64 s64")) return false;
    int64_t offset;
    const struct ptx_variable *variable = fixed_place(ptx_item(ptx_operand(load, 1), 0), &offset);
    uint64_t start = (uint64_t)offset + definition.element * sizeof(uint64_t);
    for (size_t i = 0; variable && i < function->parameter_count; i++) {
        *word = (struct ptx_word){(uint32_t)i, (uint32_t)start};
        if (function->parameters[i] == variable)
            return start < variable->size && variable->size - start >= sizeof(uint64_t);
    }
    return false;
}

bool origins_aligns_down(const struct ptx_instruction *instruction) {
    const struct ptx_operand *mask = ptx_operand(instruction, 2);
    uint64_t alignment = -(uint64_t)(ptx_has(instruction, "b32") ? (int32_t)mask->number : mask->number);
    return ptx_is(instruction, "and") && mask->kind == OPERAND_INTEGER && alignment - 1 < ALIGNMENT_MAX &&
           !(alignment & (alignment - 1));
}

size_t origins_terms(const struct ptx_instruction *instruction, const struct ptx_operand *terms[2]) {
    terms[0] = ptx_operand(instruction, 1);
    terms[1] = ptx_operand(instruction, 2);
    if (ptx_item_count(ptx_operand(instruction, 0)) != 1 || !ptx_has(instruction, SIGNED_OR_NOT) ||
        ptx_has(instruction, "cc hi sat f16 bf16 f32 f64 u16 s16 u8 s8")) {
        return 0;
    }
    if (ptx_is(instruction, "add or xor selp")) return 2;
    if (ptx_is(instruction, "mad")) terms[0] = ptx_operand(instruction, 3);
    if (ptx_is(instruction, "cvt")) return !ptx_has(instruction, "s32");
    return terms[0]->kind != OPERAND_LIST &&
           (ptx_is(instruction, "mov cvta sub mad") || origins_aligns_down(instruction));
}

static enum ptx_type type_given(const struct ptx_origins *origins, const struct ptx_register *reg,
                                struct ptx_definition definition) {
    const struct ptx_instruction *instruction = definition.instruction;
    const struct ptx_operand *terms[2];
    size_t count = origins_terms(instruction, terms);
    struct ptx_word word;
    if (ptx_is(instruction, "cvta")) return TYPE_POINTER;
    if (count == 0) {
        if (loads_word(origins->function, definition, &word) &&
            origins->function->parameters[word.parameter]->is_pointer)
            return TYPE_POINTER;
        bool computes = ptx_is(instruction, "mul mad shl shr div rem cvt neg not abs and bfe popc");
        bool is_narrow_load = ptx_is(instruction, "ld ldu") && !ptx_has(instruction, "u64 b64 s64");
        return reg->bits == 64 && !computes && !is_narrow_load ? TYPE_EITHER : TYPE_NUMBER;
    }
    enum ptx_type type = max_u64(type_of(origins, terms[0]), count == 2 ? type_of(origins, terms[1]) : TYPE_NUMBER);
    if (ptx_is(instruction, "sub") && type_of(origins, terms[1]) == TYPE_POINTER) return TYPE_NUMBER;
    if (ptx_is(instruction, "sub") && type_of(origins, terms[1]) == TYPE_EITHER) return min_u64(type, TYPE_EITHER);
    return type == TYPE_EITHER && reg->bits == 32 ? TYPE_NUMBER : type;
}

static void raise_type(struct ptx_origins *origins, const struct ptx_register *reg, enum ptx_type type) {
    origins->has_changed |= type > origins->registers[reg->index].type;
    origins->registers[reg->index].type = max_u64(origins->registers[reg->index].type, type);
}

static void spread_type(struct ptx_origins *origins, const struct ptx_register *reg, struct ptx_definition definition) {
    raise_type(origins, reg, type_given(origins, reg, definition));
}

/* What is used as an address is a pointer, and so is its one term that is no number. */
static void mark_pointer(struct ptx_origins *origins, const struct ptx_operand *operand, int steps) {
    const struct ptx_register *reg = ptx_plain(operand);
    if (!reg || reg->bits != 64) return;
    raise_type(origins, reg, TYPE_POINTER);
    const struct ptx_instruction *only = ptx_only_definition(reg);
    const struct ptx_operand *terms[2];
    size_t count = only && steps < CHAIN_MAX && !ptx_is(only, "cvt") ? origins_terms(only, terms) : 0;
    for (size_t i = 0; i < count; i++) {
        if (type_of(origins, terms[i]) != TYPE_NUMBER && (count == 1 || type_of(origins, terms[!i]) == TYPE_NUMBER))
            return mark_pointer(origins, terms[i], steps + 1);
    }
}

static struct ptx_step sum_of_words(struct ptx_origins *origins, const struct ptx_root *a, const struct ptx_root *b) {
    if (!a || !b || a->variable || b->variable || !origins->function->symbol->is_kernel)
        return (struct ptx_step){STEP_UNKNOWN, .is_guess = true};
    struct ptx_root sum = *a;
    for (size_t i = 0; i < b->word_count; i++) {
        if (memmem(a->words, a->word_count * sizeof *a->words, &b->words[i], sizeof *b->words)) continue;
        if (sum.word_count == ROOT_WORDS_MAX) return (struct ptx_step){STEP_UNKNOWN, .is_guess = true};
        sum.words[sum.word_count++] = b->words[i];
    }
    return (struct ptx_step){STEP_ROOT, .root = intern(origins, sum)};
}

/* A compiler can turn a walk over q into one over p, as p + (q - p). */
static const struct ptx_root *cancelled(struct ptx_origins *origins, const struct ptx_operand *pointer,
                                        const struct ptx_operand *offset) {
    const struct ptx_instruction *difference = ptx_only_definition(ptx_plain(offset));
    const struct ptx_root *root = origins_get(origins, pointer).root;
    bool cancels = root && difference && ptx_is(difference, "sub") &&
                   origins_get(origins, ptx_operand(difference, 2)).root == root;
    return cancels ? origins_get(origins, ptx_operand(difference, 1)).root : NULL;
}

static struct ptx_step sum_step(struct ptx_origins *origins, const struct ptx_operand *const terms[2]) {
    size_t first = type_of(origins, terms[1]) > type_of(origins, terms[0]);
    const struct ptx_root *root = cancelled(origins, terms[first], terms[!first]);
    if (root) return (struct ptx_step){STEP_ROOT, .root = root};
    if (type_of(origins, terms[0]) != type_of(origins, terms[1]))
        return (struct ptx_step){STEP_COPY, .from = terms[first]};
    return sum_of_words(origins, origins_get(origins, terms[0]).root, origins_get(origins, terms[1]).root);
}

struct ptx_step origins_step(struct ptx_origins *origins, struct ptx_definition definition) {
    const struct ptx_instruction *instruction = definition.instruction;
    const struct ptx_variable *frame = frame_of_array(instruction);
    if (frame) return array_step(origins, frame, (uint64_t)ptx_operand(instruction, 2)->number);
    struct ptx_word word;
    if (loads_word(origins->function, definition, &word))
        return (struct ptx_step){STEP_ROOT,
                                 .root = intern(origins, (struct ptx_root){.words = {word}, .word_count = 1})};

    const struct ptx_operand *terms[2];
    size_t count = origins_terms(instruction, terms);
    bool is_choice = count && ptx_is(instruction, "mov selp");
    size_t pointers = 0;
    size_t constants = 0;
    for (size_t i = 0; i < count; i++) {
        pointers += type_of(origins, terms[i]) != TYPE_NUMBER;
        constants += terms[i]->kind == OPERAND_INTEGER && terms[i]->number == 0;
    }
    if (is_choice && constants == count) return (struct ptx_step){.kind = STEP_NULL};
    if (!pointers || (is_choice && pointers + constants < count))
        return (struct ptx_step){STEP_UNKNOWN, .is_guess = !ptx_is(instruction, "ld ldu atom mov")};
    if (count == 1) return (struct ptx_step){STEP_COPY, .from = terms[0]};
    return is_choice ? (struct ptx_step){.kind = STEP_SELECT} : sum_step(origins, terms);
}

static void join(struct ptx_origin *into, struct ptx_origin other) {
    into->varies |= other.varies || (into->root && other.root && into->root != other.root);
    into->root = into->varies ? NULL : into->root ? into->root : other.root;
}

/* A sum whose terms have no origin yet must wait for them, or it would count as unknown for good. */
static bool awaits_terms(struct ptx_origins *origins, const struct ptx_instruction *instruction) {
    const struct ptx_operand *terms[2];
    for (size_t i = 0, count = origins_terms(instruction, terms); i < count && count == 2; i++) {
        struct ptx_origin term = origins_get(origins, terms[i]);
        if (type_of(origins, terms[!i]) == term.type && term.type != TYPE_NUMBER && !term.root && !term.varies)
            return true;
    }
    return false;
}

static void spread_origin(struct ptx_origins *origins, const struct ptx_register *reg,
                          struct ptx_definition definition) {
    const struct ptx_instruction *instruction = definition.instruction;
    struct ptx_origin *kept = &origins->registers[reg->index];
    struct ptx_origin origin = *kept;
    struct ptx_step step = origins_step(origins, definition);
    if (origin.type != TYPE_NUMBER &&
        !(step.kind == STEP_UNKNOWN && origins->waits && awaits_terms(origins, instruction))) {
        join(&origin, (struct ptx_origin){.root = step.root, .varies = step.kind == STEP_UNKNOWN});
        if (step.kind == STEP_COPY) join(&origin, origins_get(origins, step.from));
        for (size_t i = 1; step.kind == STEP_SELECT && i <= 2; i++)
            join(&origin, origins_get(origins, ptx_operand(instruction, i)));
    }
    origins->has_changed |= origin.root != kept->root || origin.varies != kept->varies;
    *kept = origin;
}

/* Each value only rises, and has few steps to rise. */
static void settle(struct ptx_origins *origins,
                   void (*spread)(struct ptx_origins *, const struct ptx_register *, struct ptx_definition)) {
    do {
        origins->has_changed = false;
        FOR_EACH_INSTRUCTION(each, origins->function) {
            for (size_t i = 0; each->has_results && i < ptx_item_count(each->operands); i++) {
                const struct ptx_register *reg = ptx_plain(ptx_item(each->operands, i));
                if (is_pointer_wide(reg)) spread(origins, reg, (struct ptx_definition){each, i});
            }
        }
    } while (origins->has_changed);
}

struct ptx_origins *origins_of(struct ptx_function *function) {
    struct arena *arena = function->arena;
    struct ptx_origins *origins =
        ARENA_COPY(arena, struct ptx_origins, function, .waits = true,
                   .registers = arena_alloc(arena, function->register_count, sizeof(struct ptx_origin)),
                   .doubts = arena_alloc(arena, function->register_count, 1));
    for (size_t i = 0; i < function->register_count; i++) {
        const struct ptx_register *reg = function->registers[i];
        if (reg->is_parameter)
            origins->registers[i] = (struct ptx_origin){reg->bits == 64 ? TYPE_EITHER : TYPE_NUMBER, .varies = true};
    }
    settle(origins, spread_type);
    FOR_EACH_INSTRUCTION(each, function) {
        struct ptx_access accesses[ACCESSES_MAX];
        for (size_t i = 0, count = access_list(each, accesses); i < count; i++)
            mark_pointer(origins, accesses[i].address, 0);
        if (ptx_is(each, "cvta")) mark_pointer(origins, ptx_operand(each, 1), 0);
        if (frame_of_array(each))
            *ARENA_PUSH(arena, origins->frame_offsets, origins->frame_offset_count) =
                (uint64_t)ptx_operand(each, 2)->number;
    }
    settle(origins, spread_type);
    settle(origins, spread_origin);
    origins->waits = false;
    settle(origins, spread_origin);
    settle(origins, doubts_spread);
    return origins;
}
