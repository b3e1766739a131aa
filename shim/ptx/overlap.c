#include "ptx/overlap.h"

#include <stdlib.h>

enum { DEPTH_MAX = 12, TERM_MAX = 1 << 20, AXES = 3 };

/* The last term is the constant. */
struct affine {
    bool is_known;
    int64_t terms[AXES + 1];
};

static bool is_constant(struct affine a) { return a.is_known && !a.terms[0] && !a.terms[1] && !a.terms[2]; }

/* Gives a + factor * b. */
static struct affine add_scaled(struct affine a, int64_t factor, struct affine b) {
    a.is_known &= b.is_known;
    for (size_t i = 0; a.is_known && i <= AXES; i++) {
        a.terms[i] += factor * b.terms[i];
        a.is_known = llabs(a.terms[i]) < TERM_MAX;
    }
    return a;
}

static struct affine constant(int64_t value) {
    return (struct affine){value > -TERM_MAX && value < TERM_MAX, {[AXES] = value}};
}

static struct affine product(struct affine a, struct affine b) {
    if (!is_constant(a) && !is_constant(b)) return (struct affine){0};
    return is_constant(a) ? add_scaled(constant(0), a.terms[AXES], b) : add_scaled(constant(0), b.terms[AXES], a);
}

static struct affine evaluate(const struct ptx_operand *operand, int depth);

static struct affine of_result(const struct ptx_instruction *instruction, int depth) {
    if (!ptx_is(instruction, "mov cvt cvta add sub mul.lo mul.wide mad.lo mad.wide shl")) return (struct affine){0};
    struct affine a = evaluate(ptx_operand(instruction, 1), depth);
    if (!a.is_known || ptx_is(instruction, "mov cvt cvta")) return a;
    struct affine b = evaluate(ptx_operand(instruction, 2), depth);
    if (ptx_is(instruction, "add sub")) return add_scaled(a, ptx_is(instruction, "add") ? 1 : -1, b);
    if (ptx_is(instruction, "shl"))
        return is_constant(b) && b.terms[AXES] >= 0 && b.terms[AXES] < 32
                   ? product(a, constant(INT64_C(1) << b.terms[AXES]))
                   : (struct affine){0};
    if (ptx_is(instruction, "mul")) return product(a, b);
    return add_scaled(product(a, b), 1, evaluate(ptx_operand(instruction, 3), depth));
}

/* It is only asked about an address whose interval is known, so no value is a float or wraps around. */
static struct affine evaluate(const struct ptx_operand *operand, int depth) {
    struct affine value = constant(operand->number);
    if (operand->kind == OPERAND_INTEGER || operand->kind == OPERAND_VARIABLE) return value;
    if (operand->kind == OPERAND_TEXT && glob_matches("%tid.[xyz]", operand->text)) {
        value.terms[operand->text[strlen("%tid.")] - 'x'] = 1;
        return value;
    }
    const struct ptx_instruction *only = ptx_only_definition(ptx_plain(operand));
    bool is_followed = only && !ptx_is_guarded(only) && depth < DEPTH_MAX;
    return is_followed ? add_scaled(value, 1, of_result(only, depth + 1)) : (struct affine){0};
}

struct spread overlap_spread(const struct ptx_access *access, const uint32_t block[3]) {
    struct spread spread = {intervals_of(access->instruction, access->address, block), .size = access->size};
    spread.place.is_known &= spread.place.variable && !access->count;
    struct affine address = spread.place.is_known ? evaluate(access->address, 0) : (struct affine){0};
    spread.is_affine = address.is_known && !access->lines.count;
    spread.offset = address.terms[AXES];
    memcpy(spread.steps, address.terms, sizeof spread.steps);
    return spread;
}

/* The step along each axis must clear all that the axes with smaller steps cover. */
static bool keeps_threads_apart(const int64_t steps[AXES], int64_t extent, const uint32_t block[AXES]) {
    for (size_t axis = 0; axis < AXES; axis++) {
        int64_t covered = extent;
        for (size_t other = 0; other < AXES; other++) {
            if (other != axis && llabs(steps[other]) <= llabs(steps[axis]))
                covered += llabs(steps[other]) * (block[other] - 1);
        }
        if (block[axis] > 1 && llabs(steps[axis]) < covered) return false;
    }
    return true;
}

bool overlap_is_possible(const struct spread *a, const struct spread *b, const uint32_t block[3]) {
    if (!a->place.is_known || !b->place.is_known || a->place.variable != b->place.variable) return true;
    if (a->place.high + a->size <= b->place.low || b->place.high + b->size <= a->place.low) return false;
    if (!a->is_affine || !b->is_affine || memcmp(a->steps, b->steps, sizeof a->steps) != 0) return true;
    int64_t first = a->offset < b->offset ? a->offset : b->offset;
    int64_t extent = (int64_t)max_u64(a->offset - first + a->size, b->offset - first + b->size);
    return !keeps_threads_apart(a->steps, extent, block);
}
