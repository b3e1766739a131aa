/* Keeps the rounding of floats as it is in the original. The branch of a check between a product and its sum would
 * keep the assembler from fusing them, so such a sum is told how to round. This must follow every pass that adds
 * branches. */
#include "checks/kernel/passes.h"
#include "ptx/contraction.h"

static bool branches(const struct arena_text *code) {
    return strstr(arena_chars(code), "bra ") || strstr(arena_chars(code), "call ");
}

/* How many branches have been added before each instruction. */
static const size_t *count_branches(struct ptx_function *function) {
    size_t *counts = arena_alloc(function->arena, function->instruction_count, sizeof *counts);
    size_t count = 0;
    FOR_EACH_INSTRUCTION(each, function) {
        counts[each->position] = count +=
            branches(&each->before[VERSION_PLAIN]) || branches(&each->before[VERSION_FAST]);
        count += branches(&each->after);
    }
    return counts;
}

static bool has_one_of(const struct ptx_sum *sum, const bool *products) {
    return (sum->products[0] && products[sum->products[0]->position]) ||
           (sum->products[1] && products[sum->products[1]->position]);
}

/* The products that a branch parts from a sum, and those that compete with them, by their positions. */
static const bool *find_affected(struct ptx_function *function, const struct ptx_sum *sums, size_t count) {
    const size_t *added = count_branches(function);
    bool *is_affected = arena_alloc(function->arena, function->instruction_count, sizeof *is_affected);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t i = 0; i < 2 * count; i++) {
            const struct ptx_sum *sum = &sums[i / 2];
            const struct ptx_instruction *product = sum->products[i % 2];
            if (!product || is_affected[product->position]) continue;
            has_changed |= is_affected[product->position] =
                added[product->position] != added[sum->instruction->position] || has_one_of(sum, is_affected);
        }
    }
    return is_affected;
}

/* Copies an operand before its instruction, since its register can change later. */
static const char *saved(struct pass *pass, struct ptx_instruction *instruction, size_t index, bool negates) {
    const struct ptx_variable *declaration = instruction->operands->reg->declaration;
    const char *copy = ptx_new_register(pass->function, declaration);
    const char *operand = ptx_operand_text(pass->function, &instruction->operands[index]);
    for (enum ptx_version version = 0; version < VERSION_COUNT; version++) {
        struct arena_text *code = &instruction->before[version];
        EMIT(pass, code, "mov.b%u %s, %s;", 8 * (unsigned)declaration->size, copy, operand);
        if (negates) EMIT(pass, code, "neg%s %s, %s;", strrchr(instruction->opcode, '.'), copy, copy);
    }
    return copy;
}

/* Only the assembler knows the factors of a quotient, so that is computed again beside its sum. */
static const char *quotient_and_sum(struct pass *pass, const struct ptx_instruction *division, const char *dividend,
                                    const char *divisor, const char *sum) {
    const char *quotient = ptx_temporary(pass->function, TEMPORARY_32);
    return TEXT(pass, "%s %s, %s, %s;\n%s, %s;", division->opcode, quotient, dividend, divisor, sum, quotient);
}

static void fuse(struct pass *pass, const struct ptx_sum *sum) {
    struct ptx_instruction *instruction = sum->instruction;
    struct ptx_instruction *product = sum->products[sum->fused];
    bool subtracts = ptx_is(instruction, "sub");
    const char *first = saved(pass, product, 1, sum->is_negated != (subtracts && sum->fused == 1));
    const char *second = saved(pass, product, 2, false);
    const char *term = saved(pass, instruction, 2 - sum->fused, subtracts && sum->fused == 0);
    const char *guard = ptx_guard_text(pass->function, instruction);
    const char *modifiers = strchr(instruction->opcode, '.');
    const char *result = instruction->operands->reg->spelling;
    instruction->instead[VERSION_PLAIN] = instruction->instead[VERSION_FAST] =
        ptx_is(product, "mul") ? TEXT(pass, "%sfma.rn%s %s, %s, %s, %s;", guard, modifiers, result, first, second, term)
                               : quotient_and_sum(pass, product, first, second,
                                                  TEXT(pass, "%sadd%s %s, %s", guard, modifiers, result, term));
}

static void round_alone(struct pass *pass, struct ptx_instruction *instruction) {
    instruction->new_opcode = TEXT(pass, "%.3s.rn%s", instruction->opcode, strchr(instruction->opcode, '.'));
}

void pass_rounding(struct pass *pass) {
    const struct ptx_unit *unit = pass->function->symbol->unit;
    struct ptx_sum *sums;
    size_t count = unit->is_unoptimized || unit->never_fuses ? 0 : contraction_list(pass->function, &sums);
    const bool *is_affected = count ? find_affected(pass->function, sums, count) : NULL;
    for (size_t i = 0; i < count; i++) {
        if (!has_one_of(&sums[i], is_affected)) continue;
        if (sums[i].fused < 0) {
            round_alone(pass, sums[i].instruction);
        } else {
            struct ptx_instruction *loser = sums[i].products[!sums[i].fused];
            if (loser && ptx_is(loser, "mul")) round_alone(pass, loser);
            fuse(pass, &sums[i]);
        }
    }
    FOR_EACH_INSTRUCTION(each, pass->function) {
        if (unit->never_fuses && contraction_is_open_sum(each)) round_alone(pass, each);
    }
}
