#include "ptx/intervals.h"

enum { STEPS_MAX = 200, CONDITIONS_MAX = 8, LAST_LANE = 31 };

struct search {
    const uint32_t *block;
    int steps;
    struct condition { /* that holds wherever the user runs */
        const struct ptx_register *reg;
        int64_t high;
        bool is_signed;
    } conditions[CONDITIONS_MAX];
    size_t condition_count;
};

static const struct interval UNKNOWN;

/* What fits into 32 bits with a sign is the same number in any wider register. */
static struct interval between(int64_t low, int64_t high, const struct ptx_variable *variable) {
    return (struct interval){low > INT32_MIN && low <= high && high < INT32_MAX, low, high, variable};
}

static bool is_number(struct interval a) { return a.is_known && !a.variable; }
static bool is_natural(struct interval a) { return is_number(a) && a.low >= 0; }
static bool is_constant(struct interval a) { return is_natural(a) && a.low == a.high; }
static int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t greater(int64_t a, int64_t b) { return a > b ? a : b; }

static struct interval sum(struct interval a, struct interval b) {
    if (!a.is_known || !b.is_known || (a.variable && b.variable)) return UNKNOWN;
    return between(a.low + b.low, a.high + b.high, a.variable ? a.variable : b.variable);
}

static struct interval product(struct interval a, struct interval b) {
    return is_natural(a) && is_natural(b) ? between(a.low * b.low, a.high * b.high, NULL) : UNKNOWN;
}

static struct interval up_to_either(struct interval a, struct interval b) {
    if (!is_natural(a) && !is_natural(b)) return UNKNOWN;
    return between(0, lesser(is_natural(a) ? a.high : INT32_MAX, is_natural(b) ? b.high : INT32_MAX), NULL);
}

static struct interval of_bits(const struct ptx_instruction *instruction, struct interval a, struct interval b) {
    if (ptx_is(instruction, "and")) return up_to_either(a, b);
    if (ptx_is(instruction, "or xor") && is_natural(a) && is_natural(b))
        return between(0, lesser(a.high + b.high, INT64_MAX >> (__builtin_clzll(a.high | b.high | 1) - 1)), NULL);
    if (!is_constant(b) || b.low > 31) return UNKNOWN;
    if (ptx_is(instruction, "shl")) return product(a, between(INT64_C(1) << b.low, INT64_C(1) << b.low, NULL));
    if (ptx_is(instruction, "shr") && is_natural(a)) return between(a.low >> b.low, a.high >> b.low, NULL);
    return ptx_is(instruction, "shr.u32") ? between(0, UINT32_MAX >> b.low, NULL) : UNKNOWN;
}

static struct interval evaluate(struct search *search, const struct ptx_operand *operand);

static struct interval of_result(struct search *search, const struct ptx_instruction *instruction) {
    if (ptx_is(instruction, "ld") && ptx_has(instruction, "u8")) return between(0, UINT8_MAX, NULL);
    if (!ptx_is(instruction, "mov cvt cvta add sub mul.lo mul.wide mad.lo mad.wide and or xor shl shr rem selp") ||
        ptx_has(instruction, "cc sat pack pred s8 u8 f16 f16x2 bf16 bf16x2 f32 f32x2 f64 s16x2 u16x2") ||
        glob_matches("cvt.[rp]*", instruction->opcode)) {
        return UNKNOWN;
    }
    struct interval a = evaluate(search, ptx_operand(instruction, 1));
    if (ptx_has(instruction, "u16 s16 b16") && ptx_is(instruction, "cvt") && !(is_natural(a) && a.high <= INT16_MAX))
        return UNKNOWN;
    if (ptx_is(instruction, "mov cvta")) return a;
    if (ptx_is(instruction, "cvt")) return a.low >= 0 ? a : UNKNOWN;
    struct interval b = evaluate(search, ptx_operand(instruction, 2));
    if (ptx_is(instruction, "add")) return sum(a, b);
    if (ptx_is(instruction, "sub")) return is_number(b) ? sum(a, between(-b.high, -b.low, NULL)) : UNKNOWN;
    if (ptx_is(instruction, "mul")) return product(a, b);
    if (ptx_is(instruction, "mad")) return sum(product(a, b), evaluate(search, ptx_operand(instruction, 3)));
    if (ptx_is(instruction, "rem"))
        return is_natural(b) && b.low && (is_natural(a) || ptx_has(instruction, "u32 u64"))
                   ? between(0, b.high - 1, NULL)
                   : UNKNOWN;
    if (!ptx_is(instruction, "selp")) return of_bits(instruction, a, b);
    bool are_alike = a.is_known && b.is_known && a.variable == b.variable;
    return are_alike ? between(lesser(a.low, b.low), greater(a.high, b.high), a.variable) : UNKNOWN;
}

static struct interval of_register(struct search *search, const struct ptx_register *reg) {
    const struct ptx_instruction *only = ptx_only_definition(reg);
    if (!only || !reg->bits || ptx_is_guarded(only) || ++search->steps > STEPS_MAX) return UNKNOWN;
    struct interval value = of_result(search, only);
    if (reg->bits < 32 && !(reg->bits == 16 && is_natural(value) && value.high <= INT16_MAX)) return UNKNOWN;
    for (size_t i = 0; i < search->condition_count; i++) {
        const struct condition *condition = &search->conditions[i];
        if (condition->reg != reg || (condition->is_signed && !is_number(value))) continue;
        bool keeps_low = condition->is_signed || is_natural(value);
        value =
            between(keeps_low ? value.low : 0, keeps_low ? lesser(value.high, condition->high) : condition->high, NULL);
    }
    return value;
}

static struct interval of_special(const struct search *search, const char *name) {
    if (strcmp(name, "%laneid") == 0) return between(0, LAST_LANE, NULL);
    if (!glob_matches("%?(n)tid.[xyz]", name)) return UNKNOWN;
    int64_t threads = search->block[name[strlen(name) - 1] - 'x'];
    return name[1] == 'n' ? between(1, threads, NULL) : between(0, threads - 1, NULL);
}

static struct interval evaluate(struct search *search, const struct ptx_operand *operand) {
    struct interval offset = between(operand->number, operand->number, NULL);
    if (operand->kind == OPERAND_TEXT) return of_special(search, operand->text);
    if (operand->kind == OPERAND_VARIABLE) offset.variable = operand->variable;
    if (operand->kind == OPERAND_VARIABLE || operand->kind == OPERAND_INTEGER) return offset;
    return sum(of_register(search, ptx_plain(operand)), offset);
}

/* Only a register that is set once in a call is sure to have the value that it was compared with. */
static void add_condition(struct search *search, const struct ptx_operand *guard, bool holds) {
    const struct ptx_instruction *test = guard->kind == OPERAND_REGISTER ? ptx_only_definition(guard->reg) : NULL;
    if (!test || ptx_is_guarded(test) || !glob_matches("setp.@([lg][te]|eq|ne).[su]32", test->opcode)) return;
    const struct ptx_register *reg = ptx_plain(ptx_operand(test, 1));
    const struct ptx_instruction *only = ptx_only_definition(reg);
    const struct ptx_operand *limit = ptx_operand(test, 2);
    if (!only || only->block->may_repeat || ptx_operand(test, 1)->number || limit->kind != OPERAND_INTEGER ||
        limit->number < 0 || limit->number >= INT32_MAX || search->condition_count == CONDITIONS_MAX) {
        return;
    }
    if (!ptx_has(test, holds != (guard->sign == '!') ? "lt le eq" : "gt ge ne")) return;
    search->conditions[search->condition_count++] =
        (struct condition){reg, limit->number - ptx_has(test, "lt ge"), ptx_has(test, "s32")};
}

struct interval intervals_of(const struct ptx_instruction *user, const struct ptx_operand *operand,
                             const uint32_t block[3]) {
    struct search search = {.block = block};
    add_condition(&search, &user->guard, true);
    for (int i = 0; i < CONDITIONS_MAX && user->block->start && !user->block->is_target; i++) {
        user -= user->position - user->block->start + 1;
        if (ptx_is(user, "bra ret exit")) add_condition(&search, &user->guard, false);
    }
    return evaluate(&search, operand);
}
