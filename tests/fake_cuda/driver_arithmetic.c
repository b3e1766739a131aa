/* The fake driver: the comparisons and the integer arithmetic of PTX. */
#include <math.h>

#include "program.h"

static bool is_below(struct type type, uint64_t a, uint64_t b) {
    return type.kind == TYPE_SIGNED ? (int64_t)as_type(type, a) < (int64_t)as_type(type, b)
                                    : as_type(type, a) < as_type(type, b);
}

bool arithmetic_compare(const struct step *step, uint64_t a, uint64_t b) {
    bool is_less = is_below(step->source, a, b);
    bool is_greater = is_below(step->source, b, a);
    if (is_float(step->source)) {
        double x = floats_value(step, step->source, a);
        double y = floats_value(step, step->source, b);
        if (isunordered(x, y))
            return HAS(step, nan) || HAS(step, equ) || HAS(step, neu) || HAS(step, ltu) || HAS(step, leu) ||
                   HAS(step, gtu) || HAS(step, geu);
        is_less = x < y;
        is_greater = x > y;
    }
    if (HAS(step, eq) || HAS(step, equ)) return !is_less && !is_greater;
    if (HAS(step, ne) || HAS(step, neu)) return is_less || is_greater;
    if (HAS(step, lt) || HAS(step, lo) || HAS(step, ltu)) return is_less;
    if (HAS(step, ge) || HAS(step, hs) || HAS(step, geu)) return !is_less;
    if (HAS(step, gt) || HAS(step, hi) || HAS(step, gtu)) return is_greater;
    if (HAS(step, le) || HAS(step, ls) || HAS(step, leu)) return !is_greater;
    return HAS(step, num);
}

bool arithmetic_join(const struct step *step, bool holds, bool other) {
    return HAS(step, and) ? holds && other : HAS(step, or) ? holds || other : HAS(step, xor) ? holds != other : holds;
}

static uint64_t set_value(const struct step *step, const uint64_t operands[4]) {
    int width = step->source.parts == 2 ? 16 : step->type.bits;
    uint64_t truth = is_float(step->type) ? floats_bits(step->type, 1) : low_bits(width);
    uint64_t result = 0;
    for (int shift = 0; shift < 16 * step->source.parts; shift += 16) {
        bool holds = arithmetic_compare(step, operands[0] >> shift, operands[1] >> shift);
        if (arithmetic_join(step, holds, operands[2])) result |= truth << shift;
    }
    return result;
}

static __int128 widened(struct type type, uint64_t value) {
    return type.kind == TYPE_SIGNED ? (__int128)(int64_t)as_type(type, value) : (__int128)as_type(type, value);
}

static uint64_t saturated(struct type type, __int128 value) {
    __int128 most = low_bits(type.bits - (type.kind == TYPE_SIGNED));
    __int128 least = type.kind == TYPE_SIGNED ? -most - 1 : 0;
    return (uint64_t)(value < least ? least : value > most ? most : value);
}

static uint64_t sum(const struct step *step, uint64_t a, uint64_t b, bool *carry) {
    bool subtracts = step->opcode == OP_sub || step->opcode == OP_subc;
    bool carried = (step->opcode == OP_addc || step->opcode == OP_subc || step->opcode == OP_madc) && *carry;
    struct type type = {HAS(step, sat) ? TYPE_SIGNED : TYPE_UNSIGNED, step->type.bits << HAS(step, wide), 1};
    __int128 term = widened(type, b) + carried;
    __int128 total = widened(type, a) + (subtracts ? -term : term);
    if (HAS(step, cc)) *carry = total >> type.bits != 0;
    return HAS(step, sat) ? saturated(type, total) : (uint64_t)total;
}

static uint64_t product(const struct step *step, uint64_t a, uint64_t b) {
    bool is_short = step->opcode == OP_mul24 || step->opcode == OP_mad24;
    struct type type = {step->type.kind, is_short ? 24 : step->type.bits, 1};
    unsigned __int128 whole = (unsigned __int128)widened(type, a) * widened(type, b);
    return (uint64_t)(HAS(step, hi) ? whole >> (is_short ? 16 : type.bits) : whole);
}

static uint64_t quotient(const struct step *step, uint64_t a, uint64_t b) {
    if (!b) return UINT64_MAX;
    __int128 x = widened(step->type, a);
    __int128 y = widened(step->type, b);
    return (uint64_t)(step->opcode == OP_div ? x / y : x % y);
}

static uint64_t dot_product(const struct step *step, uint64_t a, uint64_t b) {
    uint64_t total = 0;
    for (int shift = 0; shift < 32; shift += 8)
        total += as_type((struct type){step->type.kind, 8, 1}, a >> shift) *
                 as_type((struct type){step->source.kind, 8, 1}, b >> shift);
    return total;
}

static uint64_t by_truth_table(uint64_t a, uint64_t b, uint64_t c, uint64_t table) {
    uint64_t result = 0;
    for (int row = 0; row < 8; row++) {
        if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    }
    return result;
}

static uint64_t permuted(uint64_t bytes, uint64_t selectors) {
    uint64_t result = 0;
    for (int i = 0; i < 4; i++, selectors >>= 4) {
        uint64_t byte = bytes >> 8 * (selectors & 7) & 0xff;
        result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
}

static uint64_t reversed(uint64_t value, int bits) {
    uint64_t result = 0;
    for (int i = 0; i < bits; i++) result = result << 1 | (value >> i & 1);
    return result;
}

static uint64_t highest_bit(const struct step *step, uint64_t value) {
    if (step->type.kind == TYPE_SIGNED && (int64_t)value < 0) value = ~value;
    if (!value) return UINT32_MAX;
    int position = 63 - __builtin_clzll(value);
    return HAS(step, shiftamt) ? step->type.bits - 1 - position : position;
}

static uint64_t nth_set_bit(uint32_t mask, uint32_t base, int32_t offset) {
    if (!offset) return base < 32 && mask >> base & 1 ? base : UINT32_MAX;
    for (int direction = offset < 0 ? -1 : 1; base < 32; base += direction) {
        if (mask >> base & 1 && !(offset -= direction)) return base;
    }
    return UINT32_MAX;
}

/* The value has its type's sign above its width. */
static uint64_t shifted_right(struct type type, uint64_t value, uint32_t count) {
    if (type.kind == TYPE_SIGNED) return (uint64_t)((int64_t)value >> min_u64(count, 63));
    return count < 64 ? value >> count : 0;
}

static uint64_t shifted_left(uint64_t value, uint32_t count) { return count < 64 ? value << count : 0; }

static uint64_t field(struct type type, uint64_t value, uint8_t position, uint8_t length) {
    return length ? as_type((struct type){type.kind, min_u64(length, 64), 1}, shifted_right(type, value, position)) : 0;
}

static uint32_t bit_count(const struct step *step, uint32_t count) {
    return HAS(step, clamp) ? min_u64(count, 32) : count % 32;
}

static uint64_t compute_bits(const struct step *step, uint64_t a, uint64_t b, const uint64_t operands[4]) {
    uint64_t c = operands[2];
    switch (step->opcode) {
    case OP_and:
        return a & b;
    case OP_or:
        return a | b;
    case OP_xor:
        return a ^ b;
    case OP_not:
        return ~a;
    case OP_cnot:
        return !a;
    case OP_lop3:
        return by_truth_table(a, b, c, operands[3]);
    case OP_shl:
        return shifted_left(a, operands[1]);
    case OP_shr:
        return shifted_right(step->type, a, operands[1]);
    case OP_shf:
        return (b << 32 | a) >> (HAS(step, l) ? 32 - bit_count(step, c) : bit_count(step, c));
    case OP_popc:
        return __builtin_popcountll(a);
    case OP_clz:
        return step->type.bits - (a ? 64 - __builtin_clzll(a) : 0);
    case OP_brev:
        return reversed(a, step->type.bits);
    case OP_bfind:
        return highest_bit(step, a);
    case OP_fns:
        return nth_set_bit(a, b, (int32_t)c);
    case OP_bfe:
        return field(step->type, a, b, c);
    case OP_bfi:
        return b ^ ((b ^ shifted_left(a, (uint8_t)c)) & shifted_left(low_bits((uint8_t)operands[3]), (uint8_t)c));
    case OP_bmsk:
        return low_bits(bit_count(step, b)) << bit_count(step, a);
    case OP_szext:
        return field(step->type, a, 0, bit_count(step, b));
    case OP_prmt:
        return permuted(b << 32 | a, c);
    default:
        interpret_fail(step->instruction->opcode);
    }
}

static uint64_t compute_integer(const struct step *step, const uint64_t operands[4], bool *carry) {
    struct type type = step->type;
    uint64_t a = as_type(type, operands[0]);
    uint64_t b = as_type(type, operands[1]);
    switch (step->opcode) {
    case OP_cvt:
        return HAS(step, sat) ? saturated(type, widened(step->source, operands[0]))
                              : as_type(step->source, operands[0]);
    case OP_add:
    case OP_addc:
    case OP_sub:
    case OP_subc:
        return sum(step, a, b, carry);
    case OP_mul:
    case OP_mul24:
        return product(step, a, b);
    case OP_mad:
    case OP_madc:
    case OP_mad24:
        return sum(step, product(step, a, b), operands[2], carry);
    case OP_div:
    case OP_rem:
        return quotient(step, a, b);
    case OP_abs:
        return (int64_t)a < 0 ? -a : a;
    case OP_neg:
        return -a;
    case OP_min:
    case OP_max:
        a = is_below(type, a, b) == (step->opcode == OP_min) ? a : b;
        return HAS(step, relu) && (int64_t)a < 0 ? 0 : a;
    case OP_sad:
        return (is_below(type, a, b) ? b - a : a - b) + operands[2];
    case OP_dp4a:
        return dot_product(step, a, b) + operands[2];
    default:
        return compute_bits(step, a, b, operands);
    }
}

static uint64_t compute_part(const struct step *step, const uint64_t operands[4], bool *carry) {
    if (is_float(step->type) || is_float(step->source)) return floats_compute(step, operands);
    uint64_t result = compute_integer(step, operands, carry);
    return HAS(step, wide) ? result : as_type(step->type, result);
}

static bool is_at_least_zero(const struct step *step, uint64_t value) {
    return is_float(step->source) ? floats_value(step, step->source, value) >= 0 : (int32_t)value >= 0;
}

uint64_t arithmetic_compute(const struct step *step, const uint64_t operands[4], bool *carry) {
    if (step->opcode == OP_selp) return operands[!operands[2]];
    if (step->opcode == OP_slct) return operands[!is_at_least_zero(step, operands[2])];
    if (step->opcode == OP_set) return set_value(step, operands);
    if (step->type.parts == 1) return compute_part(step, operands, carry);
    int bits = step->type.bits;
    bool packs = step->opcode == OP_cvt;
    uint64_t low = compute_part(step, packs ? (uint64_t[4]){operands[1]} : operands, carry);
    uint64_t high = compute_part(
        step, packs ? operands : (uint64_t[4]){operands[0] >> bits, operands[1] >> bits, operands[2] >> bits}, carry);
    return (low & low_bits(bits)) | (high & low_bits(bits)) << bits;
}

uint64_t arithmetic_combine(const struct step *step, uint64_t old, uint64_t given) {
    if (HAS(step, exch)) return given;
    if (HAS(step, inc)) return old >= given ? 0 : old + 1;
    if (HAS(step, dec)) return !old || old > given ? given : old - 1;
    struct step plain = {HAS(step, add)   ? OP_add
                         : HAS(step, min) ? OP_min
                         : HAS(step, max) ? OP_max
                         : HAS(step, and) ? OP_and
                         : HAS(step, or)  ? OP_or
                                          : OP_xor,
                         step->type, step->source, .instruction = step->instruction};
    return arithmetic_compute(&plain, (uint64_t[4]){old, given}, &(bool){false});
}
