#include "ptx/hoist.h"

#include <inttypes.h>

#include "ptx/print.h"

#define ARITHMETIC "add sub mul mad mul24 mad24 div rem neg abs shl shr shf and or xor not lop3 bfe bfi prmt popc clz"
#define FLOATS "f16 f16x2 bf16 bf16x2 f32 f32x2 f64"
#define FIXED_FOR_A_THREAD "@(%@(?(n)tid|?(n)ctaid|cluster*).*|%laneid|[!%]*)"

struct hoisted {
    size_t start; /* one more than that for which this holds */
    unsigned level;
    const char *name;
};

/* The assembler fuses a float's product with a later sum, so neither may move. */
bool hoist_is_pure(const struct ptx_instruction *instruction) {
    bool is_exact = ptx_is(instruction, "mov cvt cvta selp setp min max fma") ||
                    (ptx_is(instruction, ARITHMETIC) && !ptx_has(instruction, "cc " FLOATS));
    if (!is_exact || ptx_is_guarded(instruction) || !ptx_plain(ptx_operand(instruction, 0))) return false;
    for (size_t i = 1; i < instruction->operand_count; i++) {
        const struct ptx_operand *operand = &instruction->operands[i];
        if (operand->kind == OPERAND_LIST ||
            (operand->kind == OPERAND_TEXT && !glob_matches(FIXED_FOR_A_THREAD, operand->text)))
            return false;
    }
    return true;
}

static bool is_plain_load(const struct ptx_instruction *instruction) {
    return ptx_is(instruction, "ld") && !ptx_has(instruction, "volatile relaxed acquire mmio cv");
}

static bool touches_no_memory(const struct ptx_instruction *instruction) {
    return ptx_is(instruction, ARITHMETIC " mov cvt cvta selp setp min max fma rcp sqrt rsqrt ex2 lg2 sin cos tanh") ||
           instruction->opcode[0] == '.';
}

struct hoisting hoist_prepare(struct ptx_function *function, enum ptx_version version) {
    return (struct hoisting){
        function, version,
        .hoisted = arena_alloc(function->arena, function->instruction_count, sizeof(struct hoisted))};
}

void hoist_begin(struct hoisting *hoisting, size_t start) {
    *hoisting = (struct hoisting){hoisting->function, hoisting->version,           start, SIZE_MAX, SIZE_MAX,
                                  SIZE_MAX,           .hoisted = hoisting->hoisted};
}

void hoist_pass(struct hoisting *hoisting, const struct ptx_instruction *instruction) {
    if (ptx_is(instruction, "mul div") && ptx_has(instruction, FLOATS))
        hoisting->first_product = min_u64(hoisting->first_product, instruction->position);
    if (is_plain_load(instruction) || touches_no_memory(instruction)) return;
    hoisting->first_store = min_u64(hoisting->first_store, instruction->position);
    if (!ptx_is(instruction, "st") || ptx_has(instruction, "volatile relaxed release mmio"))
        hoisting->first_barrier = min_u64(hoisting->first_barrier, instruction->position);
}

static bool can_move_load(const struct hoisting *hoisting, const struct ptx_instruction *load) {
    enum ptx_space space = ptx_space_of(load, 0);
    bool is_constant = ptx_has(load, "nc") || space == SPACE_CONST;
    bool is_simple = is_plain_load(load) && !ptx_is_guarded(load) && load->operand_count == 2 &&
                     ptx_item_count(load->operands) == 1 && ptx_plain(ptx_item(load->operands, 0)) &&
                     load->operands[1].bracket == '[';
    if (space == SPACE_PARAM)
        return is_simple && hoisting->function->symbol->is_kernel && load->position < hoisting->first_store;
    return is_simple && load->position < (is_constant ? hoisting->first_barrier : hoisting->first_store);
}

/* A division between a product of floats and its sum can keep the assembler from fusing them. */
static unsigned level_of(struct hoisting *hoisting, const struct ptx_instruction *instruction) {
    if (ptx_is(instruction, "div rem") && instruction->position > hoisting->first_product) return OUT_OF_REACH;
    bool is_load = can_move_load(hoisting, instruction);
    if (!is_load && !hoist_is_pure(instruction)) return OUT_OF_REACH;
    unsigned level = 0;
    for (size_t i = 1; i < instruction->operand_count; i++)
        level = (unsigned)max_u64(level, hoist_level(hoisting, ptx_item(&instruction->operands[i], 0)));
    return (unsigned)min_u64(level + (is_load && ptx_space_of(instruction, 0) != SPACE_PARAM), OUT_OF_REACH);
}

static bool is_ahead(const struct hoisting *hoisting, const struct ptx_operand *operand) {
    return operand->kind == OPERAND_REGISTER && operand->source && operand->source->position >= hoisting->start;
}

unsigned hoist_level(struct hoisting *hoisting, const struct ptx_operand *operand) {
    if (!is_ahead(hoisting, operand)) return 0;
    struct hoisted *hoisted = &hoisting->hoisted[operand->source->position];
    if (hoisted->start != hoisting->start + 1)
        *hoisted = (struct hoisted){hoisting->start + 1, level_of(hoisting, operand->source), NULL};
    return hoisted->level;
}

const char *hoist_copy(struct ptx_function *function, struct arena_text *code,
                       const struct ptx_instruction *instruction, operand_speller *text_of, void *data) {
    struct arena_text operands = {0};
    for (size_t i = 1; i < instruction->operand_count; i++) {
        const struct ptx_operand *operand = ptx_item(&instruction->operands[i], 0);
        bool has_offset = operand->number && operand->kind != OPERAND_INTEGER && operand->kind != OPERAND_TEXT;
        const char *text = text_of(data, operand);
        if (has_offset) text = arena_printf(function->arena, "%s+%" PRId64, text, operand->number);
        arena_add(function->arena, &operands, instruction->operands[i].bracket ? ", [%s]" : ", %s", text);
    }
    const char *result = ptx_new_register(function, ptx_item(instruction->operands, 0)->reg->declaration);
    ptx_emit(function, code, "%s %s%s;", instruction->new_opcode ? instruction->new_opcode : instruction->opcode,
             result, arena_chars(&operands));
    return result;
}

static const char *spell(void *hoisting, const struct ptx_operand *operand) { return hoist_value(hoisting, operand); }

const char *hoist_value(struct hoisting *hoisting, const struct ptx_operand *operand) {
    struct ptx_function *function = hoisting->function;
    if (!is_ahead(hoisting, operand)) return ptx_spelled(function, operand, NULL);
    struct ptx_instruction *source = operand->source;
    struct hoisted *hoisted = &hoisting->hoisted[source->position];
    unsigned level = hoist_level(hoisting, operand);
    if (!hoisted->name) {
        hoisted->name = hoist_copy(function, &hoisting->code[level], source, spell, hoisting);
        uint64_t bits = 8 * operand->reg->declaration->size;
        const char *type = bits ? arena_printf(function->arena, "b%" PRIu64, bits) : "pred";
        if (bits != 8)
            source->instead[hoisting->version] =
                arena_printf(function->arena, "mov.%s %s, %s;", type, operand->reg->spelling, hoisted->name);
    }
    return ptx_spelled(function, operand, hoisted->name);
}
