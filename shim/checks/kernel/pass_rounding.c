/* Keeps the rounding of floats as it is in the original. The assembler moves instructions across the branches of the
 * checks, and then fuses other products with their sums. So each such sum is told how to round. */
#include "checks/kernel/passes.h"
#include "ptx/contraction.h"

#define SMALLEST_NORMAL "0f00800000"
#define ITS_RECIPROCAL "0f7E800000"
#define QUARTER "0f3E800000"
#define TWO_TO_THE_24 "0f4B800000"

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

/* Turns the operands of a fast division into its factors, by the assembler's own steps. */
static void make_factors(struct pass *pass, struct ptx_instruction *division, const char *dividend,
                         const char *divisor) {
    const char *flushes = ptx_has(division, "ftz") ? ".ftz" : "";
    const struct {
        bool is_taken;
        const char *comparison, *limit, *scale;
    } steps[] = {{ptx_has(division, "full"), "gt", ITS_RECIPROCAL, QUARTER},
                 {!flushes[0], "lt", SMALLEST_NORMAL, TWO_TO_THE_24}};
    struct arena_text code = {0};
    const char *size = COMPUTE(pass, &code, 32, "abs.f32", "%s", divisor);
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if (!steps[i].is_taken) continue;
        const char *is_so = COMPUTE(pass, &code, PREDICATE, TEXT(pass, "setp.%s.f32", steps[i].comparison), "%s, %s",
                                    size, steps[i].limit);
        EMIT(pass, &code, "@%s mul.rn%s.f32 %s, %s, %s;", is_so, flushes, dividend, dividend, steps[i].scale);
        EMIT(pass, &code, "@%s mul.rn%s.f32 %s, %s, %s;", is_so, flushes, divisor, divisor, steps[i].scale);
    }
    EMIT(pass, &code, "rcp.approx.ftz.f32 %s, %s;", divisor, divisor);
    pass_insert(pass, division, &code);
}

static void fuse(struct pass *pass, const struct ptx_sum *sum) {
    struct ptx_instruction *instruction = sum->instruction;
    bool subtracts = ptx_is(instruction, "sub");
    const char *first = saved(pass, sum->product, 1, sum->is_negated != (subtracts && sum->term == 2));
    const char *second = saved(pass, sum->product, 2, false);
    const char *other = saved(pass, instruction, 3 - sum->term, subtracts && sum->term == 1);
    if (ptx_is(sum->product, "div")) make_factors(pass, sum->product, first, second);
    instruction->instead[VERSION_PLAIN] = instruction->instead[VERSION_FAST] =
        TEXT(pass, "%sfma.rn%s %s, %s, %s, %s;", ptx_guard_text(pass->function, instruction),
             strchr(instruction->opcode, '.'), instruction->operands->reg->spelling, first, second, other);
}

static void round_alone(struct pass *pass, struct ptx_instruction *instruction) {
    instruction->new_opcode = TEXT(pass, "%.3s.rn%s", instruction->opcode, strchr(instruction->opcode, '.'));
}

void pass_rounding(struct pass *pass) {
    const struct ptx_unit *unit = pass->function->symbol->unit;
    struct ptx_sum *sums;
    size_t count = unit->is_unoptimized || unit->never_fuses ? 0 : contraction_list(pass->function, &sums);
    pass->out->may_fuse |= count > 0;
    for (size_t i = 0; i < count; i++) {
        if (sums[i].product) {
            fuse(pass, &sums[i]);
        } else {
            round_alone(pass, sums[i].instruction);
        }
    }
    FOR_EACH_INSTRUCTION(each, pass->function) {
        if (unit->never_fuses && contraction_is_open_sum(each)) round_alone(pass, each);
    }
}
