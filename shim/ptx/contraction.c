#include "ptx/contraction.h"

#include "ptx/access.h"
#include "ptx/machine_floats.h"

#define FLOAT_TYPE "?(.ftz)?(.sat).@(?(b)f16?(x2)|f32|f64)"

/* What is known of an instruction's result. */
struct value {
    struct ptx_instruction *product; /* that it is, or is a copy of; else null */
    bool is_negated;

    /* Of a product itself. */
    size_t run, uses;
    bool is_rounded;
};

struct search {
    struct ptx_function *function;
    struct value *values;
    bool *is_used_elsewhere; /* of each register: in a block that has not defined it */
    size_t run;              /* how many blocks of ptxas have ended so far */
};

bool contraction_is_open_sum(const struct ptx_instruction *instruction) {
    return ptx_is(instruction, "add sub") && glob_matches("???" FLOAT_TYPE, instruction->opcode) &&
           instruction->operand_count == 3 && ptx_plain(instruction->operands);
}

/* A fast division multiplies by the reciprocal. */
static bool is_product(const struct ptx_instruction *instruction) {
    return ptx_is(instruction, "mul div") && instruction->operand_count == 3 && !ptx_has(instruction, "sat") &&
           glob_matches("@(mul|div.approx|div.full)" FLOAT_TYPE, instruction->opcode);
}

static bool may_be_skipped(const struct ptx_instruction *instruction) {
    const struct ptx_instruction *only =
        ptx_is_guarded(instruction) ? ptx_only_definition(instruction->guard.reg) : NULL;
    return ptx_is_guarded(instruction) &&
           !(only && ptx_is(only, "mov") && ptx_operand(only, 1)->kind == OPERAND_INTEGER);
}

/* ptxas turns these into several blocks. */
static bool ends_run(struct ptx_instruction *instruction) {
    struct ptx_access accesses[ACCESSES_MAX];
    if (ptx_is(instruction, "div rem rcp sqrt")) return !ptx_has(instruction, "approx full u32");
    return ptx_is(instruction, "membar fence rsqrt.approx.f64") ||
           (may_be_skipped(instruction) && access_list(instruction, accesses));
}

static struct value value_of(const struct search *search, const struct ptx_operand *operand) {
    return operand->kind == OPERAND_REGISTER && operand->source ? search->values[operand->source->position]
                                                                : (struct value){0};
}

static struct value *product_of(const struct search *search, const struct ptx_operand *operand) {
    const struct ptx_instruction *product = value_of(search, operand).product;
    return product ? &search->values[product->position] : NULL;
}

static void keep_rounded(struct search *search, const struct ptx_operand *operand) {
    for (size_t i = 0; operand->kind == OPERAND_LIST && i < operand->count; i++)
        keep_rounded(search, &operand->items[i]);
    if (operand->kind == OPERAND_REGISTER && !operand->source) search->is_used_elsewhere[operand->reg->index] = true;
    if (product_of(search, operand)) product_of(search, operand)->is_rounded = true;
}

static bool can_fuse(const struct search *search, const struct ptx_instruction *sum, size_t index) {
    const struct ptx_operand *term = &sum->operands[index];
    const struct value *product = product_of(search, term);
    return product && product->run == search->run && ptx_plain(term) && contraction_is_open_sum(sum) &&
           product != product_of(search, &sum->operands[3 - index]) &&
           strcmp(strrchr(sum->opcode, '.'), strrchr(product->product->opcode, '.')) == 0 &&
           ptx_has(sum, "ftz") == ptx_has(product->product, "ftz");
}

static void visit(struct search *search, struct ptx_instruction *instruction) {
    struct value *value = &search->values[instruction->position];
    bool defines = !ptx_is_guarded(instruction) && ptx_plain(ptx_operand(instruction, 0));
    const struct ptx_operand *first = ptx_operand(instruction, 1);
    if (defines && ptx_plain(first) && product_of(search, first) && ptx_is(instruction, "mov neg") &&
        !ptx_has(instruction, "s16 s32 s64")) {
        *value = value_of(search, first);
        value->is_negated ^= ptx_is(instruction, "neg");
        return;
    }
    for (size_t i = instruction->has_results && !ptx_is_guarded(instruction); i < instruction->operand_count; i++) {
        if (i && can_fuse(search, instruction, i)) {
            product_of(search, &instruction->operands[i])->uses++;
        } else {
            keep_rounded(search, &instruction->operands[i]);
        }
    }
    if (defines && is_product(instruction)) *value = (struct value){instruction, .run = search->run};
}

static struct value *fused_term(const struct search *search, const struct ptx_instruction *sum, size_t index) {
    struct value *product = contraction_is_open_sum(sum) ? product_of(search, ptx_operand(sum, index)) : NULL;
    return product && !product->is_rounded ? product : NULL;
}

static void find_products(struct search *search) {
    FOR_EACH_INSTRUCTION(each, search->function) {
        search->run += ends_run(each);
        visit(search, each);
    }
    FOR_EACH_INSTRUCTION(each, search->function) {
        const struct ptx_instruction *product = search->values[each->position].product;
        if (product && search->is_used_elsewhere[each->operands->reg->index])
            search->values[product->position].is_rounded = true;
    }
}

/* Of two products in one sum, the one with fewer uses is fused, or else the first. The other is rounded from there on,
 * and from its start if the winner has no other use. */
static void choose(const struct search *search, struct ptx_sum *sum, bool only_for_single_uses) {
    struct value *terms[2] = {fused_term(search, sum->instruction, 1), fused_term(search, sum->instruction, 2)};
    int winner = !terms[0] || (terms[1] && terms[1]->uses < terms[0]->uses);
    if (!terms[winner] || (only_for_single_uses && terms[winner]->uses > 1)) return;
    if (terms[!winner]) terms[!winner]->is_rounded = true;
    sum->product = terms[winner]->product;
    sum->term = 1 + winner;
    sum->is_negated = value_of(search, &sum->instruction->operands[sum->term]).is_negated;
}

/* ptxas can also move a product from an earlier block to its sum. */
static struct value any_product(const struct search *search, const struct ptx_instruction *sum, size_t index) {
    const struct ptx_operand *term = &sum->operands[index];
    if (term->source || !ptx_plain(term)) return value_of(search, term);
    const struct ptx_instruction *only = ptx_only_definition(term->reg);
    bool is_earlier = only && only->block < sum->block && is_product(only);
    return is_earlier ? search->values[only->position] : (struct value){0};
}

/* Lowest for one that is not there. */
static int rank_as_fused(struct value term) {
    return !term.product ? 0 : term.product->machine_floats & MACHINE_PRODUCT ? 1 : 2;
}

/* Returns whether the machine code tells. It does not for halves, whose plain sums can be fused ones with a 1. */
static bool follow_machine_code(const struct search *search, struct ptx_sum *sum) {
    uint8_t made = sum->instruction->machine_floats & (MACHINE_SUM | MACHINE_FUSED);
    struct value terms[2] = {any_product(search, sum->instruction, 1), any_product(search, sum->instruction, 2)};
    int ranks[2] = {rank_as_fused(terms[0]), rank_as_fused(terms[1])};
    if (!(ranks[0] || ranks[1]) || !ptx_has(sum->instruction, "f32 f64")) return false;
    if (made == MACHINE_SUM) sum->product = NULL;
    if (made == MACHINE_FUSED && (!sum->product || ranks[0] != ranks[1])) {
        int winner = ranks[1] > ranks[0];
        *sum = (struct ptx_sum){sum->instruction, terms[winner].product, 1 + winner, terms[winner].is_negated};
    }
    return made == MACHINE_SUM || made == MACHINE_FUSED;
}

size_t contraction_list(struct ptx_function *function, struct ptx_sum **sums) {
    struct arena *arena = function->arena;
    struct search search = {function, arena_alloc(arena, function->instruction_count, sizeof(struct value)),
                            .is_used_elsewhere = arena_alloc(arena, function->register_count, sizeof(bool))};
    bool *could_fuse = arena_alloc(arena, function->instruction_count, sizeof *could_fuse);
    size_t count = 0;
    *sums = NULL;
    find_products(&search);
    FOR_EACH_INSTRUCTION(each, function) {
        could_fuse[each->position] = fused_term(&search, each, 1) || fused_term(&search, each, 2);
        if (contraction_is_open_sum(each)) *ARENA_PUSH(arena, *sums, count) = (struct ptx_sum){.instruction = each};
    }
    for (size_t i = 0; i < count; i++) choose(&search, &(*sums)[i], true);
    for (size_t i = 0; i < count; i++) choose(&search, &(*sums)[i], false);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct ptx_sum sum = (*sums)[i];
        if (follow_machine_code(&search, &sum) || could_fuse[sum.instruction->position]) (*sums)[kept++] = sum;
    }
    return kept;
}
