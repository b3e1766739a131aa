#include "ptx/floats.h"

#include <stdlib.h>

enum { DEPTH_MAX = 200 };

#define ARITHMETIC "add sub mul mad fma div abs neg min max rcp sqrt rsqrt sin cos lg2 ex2 tanh copysign"
#define BIT_WORK "mov selp and or xor not lop3 prmt shl shr shf bfi bfe add sub cvt"

struct ptx_floats {
    struct lineage {
        enum float_format computed;
        bool has_input;  /* it can hold bits that passed through no arithmetic of floats */
        uint64_t marker; /* see floats_marker */
        unsigned visited_formats;
    } * registers;
};

static enum float_format format_named(const char *type) {
    return glob_matches("f16?(x2)?(.*)", type)           ? FLOAT_HALF
           : glob_matches("bf16?(x2)?(.*)", type)        ? FLOAT_BRAIN
           : glob_matches("@(f32?(x2)|tf32)?(.*)", type) ? FLOAT_SINGLE
           : glob_matches("f64?(.*)", type)              ? FLOAT_DOUBLE
                                                         : FLOAT_NONE;
}

enum float_format floats_type(const struct ptx_instruction *instruction, size_t index) {
    for (const char *dot = instruction->opcode; (dot = strchr(dot, '.'));) {
        dot++;
        bool is_type = format_named(dot) || glob_matches("@([sub][0-9]|e[2-5]m|ue8m)*", dot);
        if (is_type && index-- == 0) return format_named(dot);
    }
    return FLOAT_NONE;
}

/* A product of matrices has a type for each operand, or only for its sums where the factors are halves. */
static enum float_format of_product(const struct ptx_instruction *product, size_t index) {
    bool names_factors = floats_type(product, 3);
    if (names_factors) return floats_type(product, 1) ? floats_type(product, index) : FLOAT_NONE;
    if (!ptx_is(product, "wmma") || !floats_type(product, 1)) return FLOAT_NONE;
    return index == 1 || index == 2 ? FLOAT_HALF : floats_type(product, index / 3);
}

enum float_format floats_operand(const struct ptx_instruction *instruction, size_t index) {
    if (ptx_is(instruction, "mma wmma.mma")) return of_product(instruction, index);
    if (ptx_is(instruction, ARITHMETIC)) return floats_type(instruction, 0);
    bool is_between_floats = ptx_is(instruction, "cvt") && floats_type(instruction, 0) && floats_type(instruction, 1);
    return is_between_floats ? floats_type(instruction, index > 0) : FLOAT_NONE;
}

static bool is_bit_work(const struct ptx_instruction *instruction) {
    return ptx_is(instruction, BIT_WORK) &&
           (!ptx_is(instruction, "cvt") || (!floats_type(instruction, 0) && !floats_type(instruction, 1)));
}

/* The condition of a selp gives it no bits. */
static size_t sources_end(const struct ptx_instruction *instruction) {
    return ptx_is(instruction, "selp") ? min_u64(3, instruction->operand_count) : instruction->operand_count;
}

/* CUDA's own functions give the NaN that arithmetic does, so that one is no marker. */
static uint64_t marker_of(const struct ptx_operand *constant) {
    bool is_marker =
        constant->kind == OPERAND_TEXT && glob_matches("0@([fF][7F]FC00000|[dD]7FF8000000000000)", constant->text);
    return is_marker ? strtoull(constant->text + 2, NULL, 16) : 0;
}

static struct lineage given_by(const struct ptx_floats *floats, const struct ptx_instruction *instruction) {
    struct lineage given = {.computed = floats_operand(instruction, 0)};
    if (given.computed) return given;
    if (!is_bit_work(instruction)) return (struct lineage){.has_input = true};
    for (size_t i = 1; i < sources_end(instruction); i++) {
        for (size_t k = 0; k < ptx_item_count(&instruction->operands[i]); k++) {
            const struct ptx_operand *item = ptx_item(&instruction->operands[i], k);
            given.marker = max_u64(given.marker, marker_of(item));
            if (item->kind != OPERAND_REGISTER) continue;
            given.marker = max_u64(given.marker, floats->registers[item->reg->index].marker);
            given.computed = max_u64(given.computed, floats->registers[item->reg->index].computed);
            given.has_input |= floats->registers[item->reg->index].has_input;
        }
    }
    /* Integers are made from the bits of floats too. Only what keeps them in place still has the format. */
    bool keeps_format =
        ptx_is(instruction, "mov selp") || (ptx_is(instruction, "prmt") && given.computed < FLOAT_SINGLE);
    if (!keeps_format) given.computed = FLOAT_NONE;
    return given;
}

struct ptx_floats *floats_of(struct ptx_function *function) {
    struct ptx_floats *floats =
        ARENA_COPY(function->arena, struct ptx_floats,
                   arena_alloc(function->arena, function->register_count + 1, sizeof(struct lineage)));
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        FOR_EACH_INSTRUCTION(each, function) {
            struct lineage given = each->has_results ? given_by(floats, each) : (struct lineage){0};
            for (size_t i = 0; each->has_results && i < ptx_item_count(each->operands); i++) {
                const struct ptx_register *result = ptx_plain(ptx_item(each->operands, i));
                struct lineage *known = result ? &floats->registers[result->index] : &given;
                has_changed |= given.computed > known->computed || given.has_input > known->has_input ||
                               given.marker > known->marker;
                known->marker = max_u64(known->marker, given.marker);
                known->computed = max_u64(known->computed, given.computed);
                known->has_input |= given.has_input;
            }
        }
    }
    return floats;
}

enum float_format floats_computed(struct ptx_floats *floats, const struct ptx_operand *operand) {
    const struct ptx_register *reg = ptx_plain(operand);
    enum float_format format = reg ? floats->registers[reg->index].computed : FLOAT_NONE;
    if (!format || reg->declaration->size < float_bytes(format)) return FLOAT_NONE;
    const struct ptx_instruction *pack = operand->source ? operand->source : ptx_only_definition(reg);
    for (size_t i = 0; pack && ptx_is(pack, "mov") && i < ptx_operand(pack, 1)->count; i++) {
        const struct ptx_register *part = ptx_plain(ptx_item(ptx_operand(pack, 1), i));
        if (!part || floats->registers[part->index].computed != format) return FLOAT_NONE;
    }
    return format;
}

uint64_t floats_marker(const struct ptx_floats *floats, const struct ptx_register *reg) {
    return floats->registers[reg->index].marker;
}

bool floats_may_be_input(const struct ptx_floats *floats, const struct ptx_operand *operand) {
    return ptx_plain(operand) && floats->registers[operand->reg->index].has_input;
}

struct walk {
    struct ptx_floats *floats;
    enum float_format format;
    input_visitor *visit;
    void *data;
};

/* A register that has both inputs and results is not an input itself, so the walk goes on to its sources. */
static void walk_back(const struct walk *walk, const struct ptx_operand *operand, int depth) {
    for (size_t i = 0; operand->kind == OPERAND_LIST && i < operand->count; i++)
        walk_back(walk, &operand->items[i], depth);
    struct lineage *lineage = operand->kind == OPERAND_REGISTER ? &walk->floats->registers[operand->reg->index] : NULL;
    if (!lineage || !lineage->has_input || lineage->visited_formats >> walk->format & 1) return;
    lineage->visited_formats |= 1U << walk->format;
    for (size_t i = 0; i < operand->reg->definition_count; i++) {
        struct ptx_instruction *definition = operand->reg->definitions[i].instruction;
        struct lineage given = given_by(walk->floats, definition);
        bool is_copy = ptx_is(definition, "mov selp") && ptx_operand(definition, 1)->kind != OPERAND_LIST;
        if (given.has_input && is_copy && depth < DEPTH_MAX) {
            for (size_t k = 1; k < sources_end(definition); k++) walk_back(walk, &definition->operands[k], depth + 1);
        } else if (given.has_input) {
            walk->visit(definition, operand->reg, walk->format, walk->data);
        }
    }
}

void floats_visit_inputs(struct ptx_floats *floats, const struct ptx_operand *operand, enum float_format format,
                         input_visitor *visit, void *data) {
    walk_back(&(struct walk){floats, format, visit, data}, operand, 0);
}
