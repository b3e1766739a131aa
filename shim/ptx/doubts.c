/* Finds the arithmetic by which a correct kernel can leave the object that a pointer came from. */
#include "ptx/origins_internal.h"

/* A value can lead a global pointer, or one to a shared or local array, into another object on purpose. */
enum { DOUBT_GLOBAL = 1, DOUBT_ON_CHIP = 2, DOUBT_GLOBAL_WHEN_SCALED = 4, DOUBT_ON_CHIP_WHEN_SCALED = 8 };
enum { DOUBTS_WHEN_SCALED = DOUBT_GLOBAL_WHEN_SCALED | DOUBT_ON_CHIP_WHEN_SCALED };

/* The difference of two pointers with one root is a plain number. */
static unsigned doubts_of_negation(struct ptx_origins *origins, const struct ptx_instruction *instruction) {
    bool subtracts = ptx_is(instruction, "sub");
    if (!subtracts && !ptx_is(instruction, "neg not")) return 0;
    struct ptx_origin negated = origins_get(origins, ptx_operand(instruction, subtracts ? 2 : 1));
    bool cancels = subtracts && negated.root && negated.root == origins_get(origins, ptx_operand(instruction, 1)).root;
    if (negated.type == TYPE_NUMBER || cancels) return 0;
    if (negated.type == TYPE_EITHER) return DOUBT_GLOBAL;
    if (negated.root && negated.root->variable) return DOUBT_GLOBAL | DOUBT_ON_CHIP | DOUBTS_WHEN_SCALED;
    bool is_from_host = negated.root && origins->function->symbol->is_kernel;
    return DOUBT_GLOBAL | DOUBT_GLOBAL_WHEN_SCALED | (is_from_host ? 0 : DOUBT_ON_CHIP);
}

static unsigned doubts_of(const struct ptx_origins *origins, const struct ptx_operand *operand) {
    return is_pointer_wide(ptx_plain(operand)) ? origins->doubts[operand->reg->index] : 0;
}

/* A difference in bytes becomes one in elements by a shift or a division with a sign. */
static unsigned doubts_passed_on(const struct ptx_origins *origins, const struct ptx_instruction *instruction) {
    const struct ptx_operand *terms[2];
    unsigned doubts = 0;
    for (size_t i = 0, count = origins_terms(instruction, terms); i < count; i++)
        doubts |= doubts_of(origins, terms[i]);
    for (size_t i = 1; i < instruction->operand_count && ptx_is(instruction, "sub neg mul mad shl shr div cvt"); i++)
        doubts |= doubts_of(origins, &instruction->operands[i]) & DOUBTS_WHEN_SCALED;
    const struct ptx_instruction *scaled = ptx_only_definition(ptx_plain(ptx_operand(instruction, 1)));
    if (ptx_is(instruction, "shr.s64 div.s64") && scaled && ptx_is(scaled, "sub") &&
        doubts_of(origins, scaled->operands))
        doubts |= DOUBT_GLOBAL_WHEN_SCALED;
    return doubts;
}

/* As in p - (p & 3). */
static bool drops_low_bits(const struct ptx_origins *origins, const struct ptx_instruction *instruction) {
    const struct ptx_instruction *low = ptx_only_definition(ptx_plain(ptx_operand(instruction, 2)));
    bool adds_negative = ptx_is(instruction, "add") && low && ptx_is(low, "neg");
    if (adds_negative) low = ptx_only_definition(ptx_plain(ptx_operand(low, 1)));
    return (adds_negative || ptx_is(instruction, "sub")) && low && ptx_is(low, "and") &&
           ptx_operand(low, 2)->kind == OPERAND_INTEGER &&
           type_of(origins, ptx_operand(low, 1)) >= max_u64(type_of(origins, ptx_operand(instruction, 1)), TYPE_EITHER);
}

void doubts_spread(struct ptx_origins *origins, const struct ptx_register *reg, struct ptx_definition definition) {
    const struct ptx_instruction *instruction = definition.instruction;
    struct ptx_origin *origin = &origins->registers[reg->index];
    unsigned doubts =
        origins->doubts[reg->index] | doubts_of_negation(origins, instruction) | doubts_passed_on(origins, instruction);
    bool is_aligned_down = origin->is_aligned_down;
    if (origin->type != TYPE_NUMBER) {
        struct ptx_step step = origins_step(origins, definition);
        if (step.is_guess || (reg->bits == 64 && ptx_is(instruction, "xor"))) doubts |= DOUBT_GLOBAL | DOUBT_ON_CHIP;
        is_aligned_down |= origins_aligns_down(instruction) || drops_low_bits(origins, instruction);
        const struct ptx_operand *terms[2];
        for (size_t i = 0, count = origins_terms(instruction, terms); i < count; i++)
            is_aligned_down |=
                (step.kind != STEP_COPY || step.from == terms[i]) && origins_get(origins, terms[i]).is_aligned_down;
    }
    origins->has_changed |= doubts != origins->doubts[reg->index] || is_aligned_down != origin->is_aligned_down;
    const struct ptx_variable *variable = origin->root ? origin->root->variable : NULL;
    bool is_on_chip = variable && (variable->space == SPACE_SHARED || variable->space == SPACE_LOCAL);
    origins->doubts[reg->index] = (uint8_t)doubts;
    origin->is_guess = doubts & (is_on_chip ? DOUBT_ON_CHIP | DOUBT_ON_CHIP_WHEN_SCALED : UINT8_MAX);
    origin->is_aligned_down = is_aligned_down;
}
