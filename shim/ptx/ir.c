#include "ptx/ir.h"

static const struct ptx_operand NO_OPERAND = {.kind = OPERAND_TEXT, .text = ""};

/* Whether the text begins with one of the words, and a modifier or its end follows. */
static bool begins_with_any(const char *text, const char *words) {
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (strncmp(text, words, length) == 0 && (text[length] == '.' || !text[length])) return true;
    }
    return false;
}

bool ptx_is(const struct ptx_instruction *instruction, const char *opcodes) {
    return begins_with_any(instruction->opcode, opcodes);
}

bool ptx_has(const struct ptx_instruction *instruction, const char *modifiers) {
    for (const char *dot = instruction->opcode; (dot = strchr(dot, '.'));) {
        if (begins_with_any(++dot, modifiers)) return true;
    }
    return false;
}

enum ptx_space ptx_space_of(const struct ptx_instruction *instruction, size_t index) {
    for (const char *dot = instruction->opcode; (dot = strchr(dot, '.')); dot++) {
        enum ptx_space space = ptx_space_named(dot + 1, strcspn(dot + 1, "."));
        if (space && index-- == 0) return space;
    }
    return SPACE_GENERIC;
}

uint32_t ptx_size_of(const struct ptx_instruction *instruction) {
    uint32_t size = 0;
    for (const char *dot = instruction->opcode; (dot = strchr(dot, '.')); dot++) {
        uint32_t own = ptx_type_size(dot + 1, strcspn(dot + 1, "."));
        if (own) size = own;
    }
    return size * (ptx_has(instruction, "v2")   ? 2
                   : ptx_has(instruction, "v4") ? 4
                   : ptx_has(instruction, "v8") ? 8
                                                : 1);
}

const struct ptx_operand *ptx_operand(const struct ptx_instruction *instruction, size_t index) {
    return index < instruction->operand_count ? &instruction->operands[index] : &NO_OPERAND;
}

const struct ptx_operand *ptx_item(const struct ptx_operand *operand, size_t index) {
    if (index >= ptx_item_count(operand)) return &NO_OPERAND;
    return operand->kind == OPERAND_LIST ? &operand->items[index] : operand;
}

const struct ptx_operand *ptx_callee(const struct ptx_instruction *call) {
    return ptx_operand(call, call->has_results);
}

const struct ptx_operand *ptx_arguments(const struct ptx_instruction *call) {
    return ptx_operand(call, call->has_results + 1);
}

const struct ptx_operand *ptx_passed(struct ptx_instruction *call, size_t argument, uint64_t offset,
                                     struct ptx_instruction **store) {
    const struct ptx_operand *wanted = ptx_item(ptx_arguments(call), argument);
    for (*store = call; wanted->kind == OPERAND_VARIABLE && (*store)->position > call->block->start;) {
        const struct ptx_operand *place = ptx_item(ptx_operand(--*store, 0), 0);
        if (!ptx_is(*store, "st") || place->kind != OPERAND_VARIABLE || place->variable != wanted->variable) continue;
        uint64_t inside = offset - (uint64_t)place->number;
        if (inside >= ptx_size_of(*store)) continue;
        bool is_word = ptx_has(*store, "b64 u64 s64") && inside % sizeof(uint64_t) == 0 && !ptx_is_guarded(*store);
        return is_word ? ptx_item(ptx_operand(*store, 1), inside / sizeof(uint64_t)) : NULL;
    }
    return NULL;
}

const struct ptx_instruction *ptx_only_definition(const struct ptx_register *reg) {
    const struct ptx_instruction *only = reg && reg->definition_count == 1 ? reg->definitions->instruction : NULL;
    return only && !reg->is_parameter && ptx_item_count(ptx_operand(only, 0)) == 1 ? only : NULL;
}

const char *ptx_temporary(struct ptx_function *function, enum temporary_kind kind) {
    static const char prefixes[TEMPORARY_KINDS][4] = {"%q", "%w", "%x", "$C"};
    return arena_printf(function->arena, "%s%zu", prefixes[kind], function->temporaries[kind]++);
}

const char *ptx_new_register(struct ptx_function *function, const struct ptx_variable *declaration) {
    const char *name = arena_printf(function->arena, "%%y%zu", function->temporaries[TEMPORARY_LABEL]++);
    ptx_emit(function, &function->declarations, "%s %s;", declaration->type, name);
    return name;
}

void ptx_emit(struct ptx_function *function, struct arena_text *code, const char *format, ...) {
    va_list args;
    va_start(args, format);
    arena_vadd(function->arena, code, format, args);
    va_end(args);
    arena_add(function->arena, code, "\n");
}

const char *ptx_compute(struct ptx_function *function, struct arena_text *code, enum temporary_kind kind,
                        const char *opcode, const char *operands, ...) {
    const char *result = ptx_temporary(function, kind);
    arena_add(function->arena, code, "%s %s, ", opcode, result);
    va_list args;
    va_start(args, operands);
    arena_vadd(function->arena, code, operands, args);
    va_end(args);
    arena_add(function->arena, code, ";\n");
    return result;
}
