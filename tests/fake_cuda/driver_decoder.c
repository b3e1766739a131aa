/* The fake driver: decodes a kernel's PTX, and lays out its frames and its shared memory. */
#include <stdlib.h>

#include "program.h"

#define X(name) #name,
static const char *const opcodes[] = {OPCODES(X)};
static const char *const modifiers[] = {MODIFIERS(X)};
static const char *const specials[] = {SPECIALS(X)};
#undef X

#define WITHOUT_EFFECT                                                                                      \
    "membar fence prefetch prefetchu createpolicy applypriority discard pmevent griddepcontrol setmaxnreg " \
    "cp.async.commit_group cp.async.wait_group cp.async.wait_all cp.async.bulk.commit_group "               \
    "cp.async.bulk.wait_group cp.async.bulk.prefetch"
#define UNKNOWN_FORMS "barrier.cluster cp.reduce cp.async.bulk.tensor st.async st.bulk red.async cvt.pack"
#define UNKNOWN_MODIFIERS "b128 f4e b4e rc8 ecl ecr rc16 e4m3x2 e5m2x2"

struct places {
    struct placed {
        const struct ptx_variable *variable;
        uint64_t address;
    } * items;
    size_t count;
    uint64_t end;
};

struct decoder {
    struct program *program;
    struct arena *arena;
    struct routine *routine;
    struct places shared, frame;
    uint64_t dynamic_alignment; /* 0 if it has no dynamic shared memory */
};

/* Gives `count` if the word is not among them. */
static size_t index_among(const char *const *names, size_t count, const char *word, size_t length) {
    size_t i = 0;
    while (i < count && (names[i][0] != word[0] || strncmp(names[i], word, length) != 0 || names[i][length])) i++;
    return i;
}

static uint64_t place_in(struct decoder *decoder, struct places *places, const struct ptx_variable *variable,
                         uint64_t alignment) {
    for (size_t i = places->count; i-- > 0;) {
        if (places->items[i].variable == variable) return places->items[i].address;
    }
    uint64_t address = rounded_up(places->end, alignment);
    *ARENA_PUSH(decoder->arena, places->items, places->count) = (struct placed){variable, address};
    places->end = address + variable->size;
    return address;
}

static struct operand decode_variable(struct decoder *decoder, const struct ptx_variable *variable, uint64_t offset) {
    uint64_t alignment = max_u64(variable->alignment, 16);
    if (variable->space == SPACE_SHARED && variable->is_extern) {
        decoder->dynamic_alignment = max_u64(decoder->dynamic_alignment, alignment);
        return (struct operand){IS_DYNAMIC_SHARED, .number = offset};
    }
    if (variable->space == SPACE_SHARED)
        return (struct operand){.number = place_in(decoder, &decoder->shared, variable, variable->alignment) + offset};
    if (variable->space != SPACE_LOCAL && variable->space != SPACE_PARAM)
        return (struct operand){IS_GLOBAL, .number = offset, .variable = variable};
    struct routine *routine = decoder->routine;
    uint64_t address = place_in(decoder, &decoder->frame, variable, alignment);
    routine->alignment = max_u64(routine->alignment, alignment);
    if (variable->space == SPACE_LOCAL) {
        if (!routine->locals_end) routine->locals_start = address;
        routine->locals_end = max_u64(routine->locals_end, address + variable->size);
    }
    return (struct operand){IS_IN_FRAME, (uint32_t)variable->size, address + offset};
}

static struct routine *routine_for(struct decoder *decoder, const struct ptx_symbol *symbol) {
    struct routine **link = &decoder->program->routines;
    while (*link && (*link)->symbol != symbol) link = &(*link)->next;
    if (*link) return *link;
    const struct ptx_function *function = symbol->is_defined ? module_function(decoder->program->module, symbol) : NULL;
    return *link = ARENA_COPY(decoder->arena, struct routine, .symbol = symbol, .function = function, .alignment = 16);
}

/* A float takes the width of the instruction's operands. */
static struct operand decode_float(const char *text, struct type type) {
    const char *digits = text + (text[0] == '-');
    bool is_narrow = strncasecmp(digits, "0f", 2) == 0;
    bool is_exact = is_narrow || strncasecmp(digits, "0d", 2) == 0;
    char *end;
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } number;
    if (is_exact) number.bits = strtoull(digits + 2, &end, 16);
    if (!is_exact) number.wide = strtod(digits, &end);
    if (*end) return (struct operand){IS_UNKNOWN, .text = text};
    if (digits != text) number.bits ^= UINT64_C(1) << (is_narrow ? 31 : 63);
    if (type.kind != TYPE_FLOAT || type.bits != (is_narrow ? 64 : 32)) return (struct operand){.number = number.bits};
    return (struct operand){.number = floats_bits(type, is_narrow ? number.narrow : number.wide)};
}

static struct operand decode_text(const char *text, struct type type) {
    if (!text[0] || strcmp(text, "_") == 0 || starts_with(text, "%envreg")) return (struct operand){0};
    if (strcmp(text, "WARP_SZ") == 0) return (struct operand){.number = WARP};
    if (text[0] != '%') return decode_float(text, type);
    size_t length = strcspn(text, ".");
    size_t special = index_among(specials, SPECIAL_COUNT, text + 1, length - 1);
    if (special == SPECIAL_COUNT) return (struct operand){IS_UNKNOWN, .text = text};
    return (struct operand){IS_SPECIAL, special, text[length] ? text[length + 1] - 'x' : 0};
}

static struct operand decode_operand(struct decoder *decoder, const struct ptx_operand *operand, struct type type) {
    switch (operand->kind) {
    case OPERAND_TEXT:
        return decode_text(operand->text, type);
    case OPERAND_INTEGER:
        return (struct operand){.number = operand->number};
    case OPERAND_REGISTER:
        if (operand->text || operand->sign == '-') return (struct operand){IS_UNKNOWN, .text = "such a register"};
        return (struct operand){operand->sign ? IS_NEGATED : IS_REGISTER, operand->reg->index, operand->number};
    case OPERAND_VARIABLE:
        return decode_variable(decoder, operand->variable, operand->number);
    case OPERAND_FUNCTION:
        return (struct operand){.number = (uintptr_t)routine_for(decoder, operand->function)};
    case OPERAND_LABEL:
        return (struct operand){.number = operand->label->position};
    default:
        if (operand->bracket == '[' && operand->count) return decode_operand(decoder, operand->items, type);
        struct operand *items = arena_alloc(decoder->arena, operand->count + 1, sizeof *items);
        for (size_t i = 0; i < operand->count; i++) items[i] = decode_operand(decoder, &operand->items[i], type);
        return (struct operand){IS_LIST, operand->count, .items = items};
    }
}

/* It has no bits if the word is no type. */
static struct type type_named(const char *word, size_t length) {
    if (length == 4 && starts_with(word, "pred")) return (struct type){TYPE_UNSIGNED, 1, 1};
    uint32_t size = ptx_type_size(word, length);
    uint8_t parts = memchr(word, 'x', length) ? 2 : 1;
    return (struct type){word[0] == 's'            ? TYPE_SIGNED
                         : word[0] == 'f'          ? TYPE_FLOAT
                         : word[0] == 't'          ? TYPE_TENSOR_FLOAT
                         : starts_with(word, "bf") ? TYPE_BFLOAT
                                                   : TYPE_UNSIGNED,
                         8 * size / parts, parts};
}

static enum opcode opcode_of(const struct ptx_instruction *instruction) {
    const char *text = instruction->opcode;
    if (!text[0]) return OP_ret; /* the parser ends each function with an empty statement */
    if (text[0] == '.' || ptx_is(instruction, WITHOUT_EFFECT)) return OP_NOTHING;
    if (ptx_is(instruction, UNKNOWN_FORMS) || ptx_has(instruction, UNKNOWN_MODIFIERS)) return OP_UNKNOWN;
    return index_among(opcodes, OP_UNKNOWN, text, strcspn(text, "."));
}

static void decode_step(struct decoder *decoder, const struct ptx_instruction *instruction, struct step *step) {
    *step = (struct step){opcode_of(instruction), .instruction = instruction,
                          .spaces = {ptx_space_of(instruction, 0), ptx_space_of(instruction, 1)}};
    for (const char *word = instruction->opcode; (word = strchr(word, '.'));) {
        size_t length = strcspn(++word, ".");
        struct type type = type_named(word, length);
        size_t modifier = type.bits ? MODIFIER_COUNT : index_among(modifiers, MODIFIER_COUNT, word, length);
        if (modifier < MODIFIER_COUNT) step->modifiers[modifier / 64] |= UINT64_C(1) << modifier % 64;
        if (type.bits) step->source = type;
        if (!step->type.bits) step->type = step->source;
    }
    step->guard = ptx_is_guarded(instruction) ? decode_operand(decoder, &instruction->guard, step->source)
                                              : (struct operand){.number = true};
    step->operand_count = instruction->operand_count;
    step->operands = arena_alloc(decoder->arena, max_u64(step->operand_count, 1), sizeof *step->operands);
    for (size_t i = 0; i < step->operand_count; i++)
        step->operands[i] = decode_operand(decoder, &instruction->operands[i], step->source);
}

static struct operand *decode_parameters(struct decoder *decoder, struct ptx_variable *const *variables, size_t count) {
    const struct ptx_function *function = decoder->routine->function;
    struct operand *operands = arena_alloc(decoder->arena, count + 1, sizeof *operands);
    for (size_t i = 0; i < count; i++) {
        if (variables[i]->space != SPACE_REGISTER) operands[i] = decode_variable(decoder, variables[i], 0);
        for (size_t k = 0; !operands[i].kind && k < function->register_count; k++) {
            if (function->registers[k]->declaration == variables[i]) operands[i] = (struct operand){IS_REGISTER, k};
        }
    }
    return operands;
}

static void decode_routine(struct decoder *decoder, struct routine *routine) {
    const struct ptx_function *function = routine->function;
    decoder->routine = routine;
    decoder->frame = (struct places){0};
    routine->parameters = decode_parameters(decoder, function->parameters, function->parameter_count);
    routine->results = decode_parameters(decoder, function->results, function->result_count);
    routine->steps = arena_alloc(decoder->arena, function->instruction_count, sizeof *routine->steps);
    FOR_EACH_INSTRUCTION(each, function) decode_step(decoder, each, &routine->steps[each->position]);
    routine->frame_size = decoder->frame.end;
}

void decode_kernel(struct fake_kernel *kernel) {
    struct arena *arena = &kernel->module->arena;
    struct program *program = ARENA_COPY(arena, struct program, .module = kernel->module);
    struct decoder decoder = {program, arena, .shared.end = SHARED_START};
    for (struct routine *each = routine_for(&decoder, kernel->function->symbol); each; each = each->next) {
        if (each->function) decode_routine(&decoder, each);
    }
    program->dynamic_start = rounded_up(decoder.shared.end, decoder.dynamic_alignment ?: 1);
    kernel->static_shared = (int)(program->dynamic_start - SHARED_START);
    kernel->program = program;
}
