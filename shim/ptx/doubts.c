/* Finds the arithmetic by which a correct kernel can leave the object that a pointer came from. */
#include "ptx/origins_internal.h"

/* A value can lead a global pointer, or one to a shared or local array, into another object on purpose. */
enum { DOUBT_GLOBAL = 1, DOUBT_ON_CHIP = 2, DOUBT_GLOBAL_WHEN_SCALED = 4, DOUBT_ON_CHIP_WHEN_SCALED = 8 };
enum { DOUBTS_WHEN_SCALED = DOUBT_GLOBAL_WHEN_SCALED | DOUBT_ON_CHIP_WHEN_SCALED };

/* It takes a pointer's low bits away, as in p - (p & 3). */
enum { DROPS_LOW_BITS = 16 };

/* The difference of two pointers with one root is a plain number. */
static unsigned doubts_of_negation(struct ptx_origins *origins, const struct ptx_instruction *instruction) {
    bool subtracts = ptx_is(instruction, "sub");
    if (!subtracts && !ptx_is(instruction, "neg not")) return 0;
    const struct ptx_operand *operand = ptx_operand(instruction, subtracts ? 2 : 1);
    const struct ptx_instruction *only = ptx_only_definition(ptx_plain(operand));
    struct ptx_origin negated = origins_get(origins, operand);
    if (negated.type == TYPE_NUMBER && only && ptx_is(only, "and") &&
        type_of(origins, ptx_operand(only, 1)) != TYPE_NUMBER)
        return DROPS_LOW_BITS;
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

/* A difference in bytes becomes one in elements by a shift or a division with a sign. A halved one is far more often
 * that of two indices. */
static bool counts_elements(const struct ptx_instruction *instruction) {
    const struct ptx_operand *by = ptx_operand(instruction, 2);
    return ptx_is(instruction, "shr.s64 div.s64") && by->kind == OPERAND_INTEGER &&
           by->number > (ptx_is(instruction, "shr") ? 1 : 2);
}

static unsigned doubts_passed_on(const struct ptx_origins *origins, const struct ptx_instruction *instruction) {
    const struct ptx_operand *terms[2];
    unsigned doubts = 0;
    for (size_t i = 0, count = origins_terms(instruction, terms); i < count; i++)
        doubts |= doubts_of(origins, terms[i]);
    for (size_t i = 1; i < instruction->operand_count && ptx_is(instruction, "sub neg mul mad shl shr div cvt"); i++)
        doubts |= doubts_of(origins, &instruction->operands[i]) & DOUBTS_WHEN_SCALED;
    const struct ptx_instruction *scaled = ptx_only_definition(ptx_plain(ptx_operand(instruction, 1)));
    if (counts_elements(instruction) && scaled && ptx_is(scaled, "sub") && doubts_of(origins, scaled->operands))
        doubts |= DOUBT_GLOBAL_WHEN_SCALED;
    return doubts;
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
        is_aligned_down |= origins_aligns_down(instruction) || (doubts & DROPS_LOW_BITS);
        const struct ptx_operand *terms[2];
        for (size_t i = 0, count = origins_terms(instruction, terms); i < count; i++)
            is_aligned_down |=
                (step.kind != STEP_COPY || step.from == terms[i]) && origins_get(origins, terms[i]).is_aligned_down;
    }
    origins->has_changed |= doubts != origins->doubts[reg->index] || is_aligned_down != origin->is_aligned_down;
    const struct ptx_variable *variable = origin->root ? origin->root->variable : NULL;
    bool is_on_chip = variable && ptx_is_on_chip(variable->space);
    origins->doubts[reg->index] = (uint8_t)doubts;
    origin->is_guess = doubts & (is_on_chip ? DOUBT_ON_CHIP | DOUBT_ON_CHIP_WHEN_SCALED : ~DROPS_LOW_BITS);
    origin->is_aligned_down = is_aligned_down;
}
