#include "ptx/loops.h"

#include "ptx/blocks.h"
#include "ptx/hoist.h"
#include "ptx/print.h"

enum { LOOP_LENGTH_MAX = 2000, STEP_MAX = 1 << 20, TURNS_MAX = 1 << 30 };

enum degree { DEGREE_UNKNOWN, DEGREE_FIXED, DEGREE_LINEAR, DEGREE_OTHER };

struct ptx_loop {
    struct ptx_function *function;
    struct ptx_block *block;

    /* It goes on while `counter` compares so with `limit`. */
    const struct ptx_operand *counter, *limit;
    const char *comparison;
    int64_t step;
    const char *last_turn; /* its number, in 64 bits; null until it is computed */

    struct value {
        enum degree degree;
        int is_fixed; /* 0 until it is known, and negative if not */
        const char *names[TURN_COUNT];
    } * values;                   /* of the instructions */
    struct arena_map last_values; /* of the registers that count the turns, by their spellings */
};

static enum degree degree_of(struct ptx_loop *loop, const struct ptx_operand *operand);

static bool is_fixed(const struct ptx_loop *loop, const struct ptx_operand *operand) {
    if (operand->kind != OPERAND_REGISTER) return true;
    if (!operand->source) return !blocks_last_definition(loop->block, operand->reg);
    struct value *value = &loop->values[operand->source->position - loop->block->start];
    if (value->is_fixed) return value->is_fixed > 0;
    bool all_are = hoist_is_pure(operand->source);
    for (size_t i = 1; all_are && i < operand->source->operand_count; i++)
        all_are = is_fixed(loop, &operand->source->operands[i]);
    value->is_fixed = all_are ? 1 : -1;
    return all_are;
}

/* Follows sums with fixed terms back to a register as it was when the turn began, and returns that; else null.
 * `*constant` gets the total of those terms, or INT64_MIN if one is no constant. */
static const struct ptx_register *start_of_sums(const struct ptx_loop *loop, const struct ptx_operand *operand,
                                                int64_t *constant) {
    for (*constant = 0; ptx_plain(operand) && operand->source;) {
        const struct ptx_instruction *sum = operand->source;
        if (!hoist_is_pure(sum) || !ptx_is(sum, "mov add sub") || ptx_has(sum, "sat")) return NULL;
        size_t moving = ptx_is(sum, "add") && is_fixed(loop, ptx_operand(sum, 1)) ? 2 : 1;
        const struct ptx_operand *term = ptx_operand(sum, 3 - moving);
        operand = ptx_operand(sum, moving);
        if (ptx_is(sum, "mov")) continue;
        if (!is_fixed(loop, term)) return NULL;
        bool is_small = term->kind == OPERAND_INTEGER && term->number > -STEP_MAX && term->number < STEP_MAX;
        *constant = !is_small || *constant == INT64_MIN
                        ? INT64_MIN
                        : *constant + (ptx_is(sum, "sub") ? -term->number : term->number);
    }
    return ptx_plain(operand);
}

static struct ptx_operand after_turn(const struct ptx_loop *loop, struct ptx_register *reg) {
    return (struct ptx_operand){OPERAND_REGISTER, .reg = reg, .source = blocks_last_definition(loop->block, reg)};
}

static bool counts_turns(const struct ptx_loop *loop, const struct ptx_register *reg, int64_t *step) {
    struct ptx_operand last = after_turn(loop, (struct ptx_register *)reg);
    return (reg->bits == 32 || reg->bits == 64) && last.source && start_of_sums(loop, &last, step) == reg;
}

static enum degree degree_given(struct ptx_loop *loop, const struct ptx_instruction *instruction) {
    if (!hoist_is_pure(instruction) || ptx_has(instruction, "hi sat f16 bf16 f32 f64 u16 s16 b16 u8 s8"))
        return DEGREE_OTHER;
    for (size_t i = 1; i < instruction->operand_count; i++) {
        if (degree_of(loop, &instruction->operands[i]) == DEGREE_OTHER) return DEGREE_OTHER;
    }
    bool scales = is_fixed(loop, ptx_operand(instruction, 2)) ||
                  (is_fixed(loop, ptx_operand(instruction, 1)) && !ptx_is(instruction, "shl"));
    bool is_linear = ptx_is(instruction, "mov add sub neg cvt cvta") || (ptx_is(instruction, "mul mad shl") && scales);
    return is_linear ? DEGREE_LINEAR : DEGREE_OTHER;
}

static enum degree degree_of(struct ptx_loop *loop, const struct ptx_operand *operand) {
    if (is_fixed(loop, operand)) return DEGREE_FIXED;
    if (!ptx_plain(operand)) return DEGREE_OTHER;
    if (!operand->source) return counts_turns(loop, operand->reg, &(int64_t){0}) ? DEGREE_LINEAR : DEGREE_OTHER;
    struct value *value = &loop->values[operand->source->position - loop->block->start];
    if (value->degree == DEGREE_UNKNOWN) value->degree = degree_given(loop, operand->source);
    return value->degree;
}

bool loop_is_linear(struct ptx_loop *loop, const struct ptx_operand *operand) {
    return degree_of(loop, operand) != DEGREE_OTHER;
}

#define COMPUTE(loop, kind, opcode, ...) ptx_compute((loop)->function, &(loop)->block->test, kind, opcode, __VA_ARGS__)

static const char *typed(const struct ptx_loop *loop, const char *opcode, unsigned bits) {
    return arena_printf(loop->function->arena, "%s%u", opcode, bits);
}

static const char *last_turn(struct ptx_loop *loop) {
    if (loop->last_turn) return loop->last_turn;
    unsigned bits = loop->counter->reg->bits;
    enum temporary_kind kind = ptx_kind_for(bits);
    const char *first = loop_value(loop, loop->counter, TURN_FIRST);
    const char *limit = loop_value(loop, loop->limit, TURN_FIRST);
    const char *goes_on = COMPUTE(loop, TEMPORARY_PREDICATE, loop->comparison, "%s, %s", first, limit);
    bool rises = loop->step > 0;
    bool reaches_limit = glob_matches("setp.[lg]e*", loop->comparison);
    const char *way =
        COMPUTE(loop, kind, typed(loop, "sub.s", bits), "%s, %s", rises ? limit : first, rises ? first : limit);
    way = COMPUTE(loop, kind, typed(loop, "sub.s", bits), "%s, %d", way, !reaches_limit);
    unsigned step = (unsigned)(rises ? loop->step : -loop->step);
    const char *turn = step & (step - 1)
                           ? COMPUTE(loop, kind, typed(loop, "div.u", bits), "%s, %u", way, step)
                           : COMPUTE(loop, kind, typed(loop, "shr.u", bits), "%s, %d", way, __builtin_ctz(step));
    if (bits == 32) turn = COMPUTE(loop, TEMPORARY_64, "cvt.u64.u32", "%s", turn);
    turn = COMPUTE(loop, TEMPORARY_64, "add.s64", "%s, 1", turn);
    return loop->last_turn = COMPUTE(loop, TEMPORARY_64, "selp.b64", "%s, 0, %s", turn, goes_on);
}

static const char *in_last_turn(struct ptx_loop *loop, struct ptx_register *reg) {
    const char *value = arena_map_get(&loop->last_values, reg->spelling, strlen(reg->spelling));
    if (value) return value;
    enum temporary_kind kind = ptx_kind_for(reg->bits);
    struct ptx_operand next = after_turn(loop, reg);
    const char *second = loop_value(loop, &next, TURN_FIRST);
    const char *step = COMPUTE(loop, kind, typed(loop, "sub.s", reg->bits), "%s, %s", second, reg->spelling);
    const char *turns = last_turn(loop);
    if (reg->bits == 32) turns = COMPUTE(loop, kind, "cvt.u32.u64", "%s", turns);
    value = COMPUTE(loop, kind, typed(loop, "mad.lo.s", reg->bits), "%s, %s, %s", step, turns, reg->spelling);
    arena_map_put(loop->function->arena, &loop->last_values, reg->spelling, (void *)value);
    return value;
}

static const char *spell_first(void *loop, const struct ptx_operand *operand) {
    return loop_value(loop, operand, TURN_FIRST);
}
static const char *spell_last(void *loop, const struct ptx_operand *operand) {
    return loop_value(loop, operand, TURN_LAST);
}

const char *loop_value(struct ptx_loop *loop, const struct ptx_operand *operand, enum turn turn) {
    if (is_fixed(loop, operand)) turn = TURN_FIRST;
    if (operand->kind != OPERAND_REGISTER || !operand->source)
        return ptx_spelled(loop->function, operand, turn == TURN_LAST ? in_last_turn(loop, operand->reg) : NULL);
    const char **name = &loop->values[operand->source->position - loop->block->start].names[turn];
    if (!*name)
        *name = hoist_copy(loop->function, &loop->block->test, operand->source,
                           turn == TURN_FIRST ? spell_first : spell_last, loop);
    return ptx_spelled(loop->function, operand, *name);
}

const char *loop_may_wrap(struct ptx_loop *loop, const char *earlier) {
    const char *counter = loop_value(loop, loop->counter, TURN_LAST);
    const char *goes_on = COMPUTE(loop, TEMPORARY_PREDICATE, loop->comparison, "%s, %s", counter,
                                  loop_value(loop, loop->limit, TURN_FIRST));
    const char *is_long =
        COMPUTE(loop, TEMPORARY_PREDICATE, "setp.gt.or.u64", "%s, %d, %s", last_turn(loop), TURNS_MAX, earlier);
    return COMPUTE(loop, TEMPORARY_PREDICATE, "or.pred", "%s, %s", goes_on, is_long);
}

/* In each row: a comparison, the same with its operands swapped, and its opposite. */
static const char comparisons[][3][3] = {{"lt", "gt", "ge"}, {"le", "ge", "gt"}, {"gt", "lt", "le"},
                                         {"ge", "le", "lt"}, {"ne", "ne", "eq"}, {"eq", "eq", "ne"}};

static const char *related(const char *comparison, size_t column) {
    for (size_t i = 0; comparison && i < COUNT_OF(comparisons); i++) {
        if (strncmp(comparisons[i][0], comparison, 2) == 0) return comparisons[i][column];
    }
    return NULL;
}

static bool find_counter(struct ptx_loop *loop, const struct ptx_instruction *test, bool leaves_if_true) {
    if (!test || !hoist_is_pure(test) || !glob_matches("setp.??.[sub]@(32|64)", test->opcode)) return false;
    bool is_swapped = is_fixed(loop, ptx_operand(test, 1));
    loop->counter = ptx_operand(test, is_swapped ? 2 : 1);
    loop->limit = ptx_operand(test, is_swapped ? 1 : 2);
    const char *comparison = related(related(test->opcode + strlen("setp."), is_swapped), leaves_if_true ? 2 : 0);
    const struct ptx_register *counted = start_of_sums(loop, loop->counter, &(int64_t){0});
    if (!comparison || !counted || !is_fixed(loop, loop->limit) || !counts_turns(loop, counted, &loop->step))
        return false;
    loop->comparison = arena_printf(loop->function->arena, "setp.%s%s", comparison, strrchr(test->opcode, '.'));
    return loop->step != INT64_MIN && loop->step != 0 && loop->counter->reg->bits == counted->bits &&
           (comparison[0] == 'n' || comparison[0] == (loop->step > 0 ? 'l' : 'g'));
}

/* Threads that wait for each other must be at the same instruction. A loop that is not to be unrolled is mostly the
 * short rest of one that was. */
static bool can_be_copied(const struct ptx_function *function, const struct ptx_block *block) {
    for (size_t at = block->start; at < block->end; at++) {
        const struct ptx_instruction *instruction = &function->instructions[at];
        if (instruction->opcode[0] == '.' || ptx_is(instruction, "bar barrier activemask vote shfl mbarrier wgmma") ||
            ptx_has(instruction, "sync aligned volatile")) {
            return false;
        }
    }
    return block->end - block->start <= LOOP_LENGTH_MAX;
}

/* It ends with a jump back, or with a jump out that a jump back follows. */
struct ptx_loop *loop_at(struct ptx_function *function, struct ptx_block *block) {
    const struct ptx_instruction *jump = &function->instructions[block->end - 1];
    if (blocks_target(jump) == SIZE_MAX || !ptx_is_guarded(jump) || !can_be_copied(function, block)) return NULL;
    bool jumps_out = blocks_target(jump) != block->start;
    if (jumps_out && (blocks_target(jump + 1) != block->start || ptx_is_guarded(jump + 1) || jump[1].block->is_target))
        return NULL;
    struct ptx_loop *loop =
        ARENA_COPY(function->arena, struct ptx_loop, function, block,
                   .values = arena_alloc(function->arena, block->end - block->start, sizeof(struct value)));
    block->loop_end = block->end + jumps_out;
    return find_counter(loop, jump->guard.source, jumps_out != (jump->guard.sign == '!')) ? loop : NULL;
}
