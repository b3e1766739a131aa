/* The fake driver: the floats of PTX. It computes in doubles and then rounds, so its approximations are too good. */
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <stdlib.h>

#include "program.h"

union number {
    uint64_t bits;
    float narrow;
    double wide;
};

static int fraction_bits(struct type type) {
    return type.bits == 64 ? 52 : type.bits == 32 ? 23 : type.kind == TYPE_BFLOAT ? 7 : 10;
}

static uint64_t sign_bit(struct type type) { return UINT64_C(1) << (type.bits - 1); }

static uint64_t infinity(struct type type) { return (sign_bit(type) - 1) & ~low_bits(fraction_bits(type)); }

static uint64_t magnitude(struct type type, uint64_t bits) { return bits & (sign_bit(type) - 1); }

/* A subnormal half is a multiple of 2 to this power. */
static int least_exponent(struct type type) { return type.kind == TYPE_BFLOAT ? -133 : -24; }

/* In a conversion, only singles are flushed. */
static uint64_t flushed(const struct step *step, struct type type, uint64_t bits) {
    bool flushes = HAS(step, ftz) && (step->opcode != OP_cvt || type.bits == 32);
    return flushes && !(bits & infinity(type)) ? bits & sign_bit(type) : bits;
}

static double half_value(struct type type, uint64_t bits) {
    int width = fraction_bits(type);
    uint64_t size = magnitude(type, bits);
    int exponent = size >> width ? (int)(size >> width) - 1 : 0;
    double value = size > infinity(type) ? NAN
                   : size == infinity(type)
                       ? INFINITY
                       : ldexp((double)(size - (exponent << width)), exponent + least_exponent(type));
    return bits & sign_bit(type) ? -value : value;
}

double floats_value(const struct step *step, struct type type, uint64_t bits) {
    union number number = {flushed(step, type, bits)};
    return type.bits == 64 ? number.wide : type.bits == 32 ? number.narrow : half_value(type, number.bits);
}

static uint64_t half_bits(struct type type, double value) {
    int width = fraction_bits(type);
    uint64_t sign = signbit(value) ? sign_bit(type) : 0;
    if (isinf(value) || value == 0) return sign | (value == 0 ? 0 : infinity(type));
    int unit = ilogb(value) - width > least_exponent(type) ? ilogb(value) - width : least_exponent(type);
    uint64_t size = ((uint64_t)(unit - least_exponent(type)) << width) + llabs(llrint(ldexp(value, -unit)));
    bool overflows = fegetround() == FE_TONEAREST || fegetround() == (sign ? FE_DOWNWARD : FE_UPWARD);
    return sign | min_u64(size, infinity(type) - !overflows);
}

/* It rounds in the current mode. Only a double keeps the payload of a NaN. */
uint64_t floats_bits(struct type type, double value) {
    union number number = {0};
    if (type.bits < 64 && isnan(value)) return sign_bit(type) - 1;
    if (type.bits == 16) return half_bits(type, value);
    if (type.bits == 32) number.narrow = (float)value;
    if (type.bits == 64) number.wide = value;
    return number.bits;
}

static uint64_t result_bits(const struct step *step, double value) {
    struct type type = step->type;
    if (HAS(step, sat)) value = value > 0 ? fmin(value, 1) : 0;
    if (HAS(step, relu) && value < 0) value = 0;
    uint64_t bits = flushed(step, type, floats_bits(type, value));
    if (type.kind == TYPE_TENSOR_FLOAT && isfinite(value)) return (bits + (1 << 12)) & ~low_bits(13);
    return HAS(step, satfinite) && magnitude(type, bits) == infinity(type) ? bits - 1 : bits;
}

static uint64_t to_integer(const struct step *step, double value) {
    struct type type = step->type;
    bool is_signed = type.kind == TYPE_SIGNED;
    if (isnan(value)) return type.bits == 64 || step->source.bits == 64 ? sign_bit(type) : 0;
    double limit = ldexp(1, type.bits - is_signed);
    if (value >= limit) return low_bits(type.bits - is_signed);
    return is_signed ? (uint64_t)(int64_t)fmax(value, -limit) : (uint64_t)fmax(value, 0);
}

static uint64_t convert(const struct step *step, uint64_t bits) {
    if (!is_float(step->source)) {
        bits = as_type(step->source, bits);
        long double exact = step->source.kind == TYPE_SIGNED ? (long double)(int64_t)bits : (long double)bits;
        return result_bits(step, step->type.bits == 32 ? (float)exact : (double)exact);
    }
    double value = floats_value(step, step->source, bits);
    value = HAS(step, rni)   ? nearbyint(value)
            : HAS(step, rzi) ? trunc(value)
            : HAS(step, rmi) ? floor(value)
            : HAS(step, rpi) ? ceil(value)
                             : value;
    return is_float(step->type) ? result_bits(step, value) : as_type(step->type, to_integer(step, value));
}

/* Zero counts as normal. */
static bool is_in_class(const struct step *step, uint64_t bits) {
    uint64_t size = magnitude(step->type, bits);
    uint64_t limit = infinity(step->type);
    bool is_subnormal = size && !(size & limit);
    return HAS(step, finite)       ? size < limit
           : HAS(step, infinite)   ? size == limit
           : HAS(step, number)     ? size <= limit
           : HAS(step, notanumber) ? size > limit
           : HAS(step, normal)     ? size < limit && !is_subnormal
                                   : is_subnormal;
}

static double extreme(const struct step *step, double a, double b) {
    if (isunordered(a, b) && HAS(step, NaN)) return NAN;
    double sign = !signbit(a) == !signbit(b) ? 1 : -1;
    if (HAS(step, xorsign)) return sign * (step->opcode == OP_min ? fmin : fmax)(fabs(a), fabs(b));
    if (isunordered(a, b)) return isnan(a) ? b : a;
    return (a < b || (a == b && signbit(a))) == (step->opcode == OP_min) ? a : b;
}

static double compute_real(const struct step *step, double a, double b, double c) {
    switch (step->opcode) {
    case OP_add:
        return a + b;
    case OP_sub:
        return a - b;
    case OP_mul:
        return a * b;
    case OP_div:
        return a / b;
    case OP_fma:
    case OP_mad:
        return step->type.bits == 32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
    case OP_min:
    case OP_max:
        return extreme(step, a, b);
    case OP_sqrt:
        return sqrt(a);
    case OP_rsqrt:
        return 1 / sqrt(a);
    case OP_rcp:
        return 1 / a;
    case OP_ex2:
        return exp2(a);
    case OP_lg2:
        return log2(a);
    case OP_sin:
        return sin(a);
    case OP_cos:
        return cos(a);
    case OP_tanh:
        return tanh(a);
    default:
        interpret_fail(step->instruction->opcode);
    }
}

/* A NaN that a GPU makes of numbers has its sign set. The host's need not. */
static double compute_as_gpu(const struct step *step, double a, double b, double c) {
    double result = compute_real(step, a, b, c);
    return isnan(result) && !isunordered(a, b) && !isnan(c) ? copysign(result, -1) : result;
}

/* It is not inlined, so that the compiler moves none of it past a change of the rounding mode. */
static NOINLINE uint64_t compute(const struct step *step, const uint64_t operands[4]) {
    struct type type = step->type;
    switch (step->opcode) {
    case OP_cvt:
        return convert(step, operands[0]);
    case OP_testp:
        return is_in_class(step, operands[0]);
    case OP_abs:
        return magnitude(type, flushed(step, type, operands[0]));
    case OP_neg:
        return as_type(type, flushed(step, type, operands[0]) ^ sign_bit(type));
    case OP_copysign:
        return (operands[0] & sign_bit(type)) | magnitude(type, operands[1]);
    default:
        return result_bits(
            step, compute_as_gpu(step, floats_value(step, type, operands[0]), floats_value(step, type, operands[1]),
                                 floats_value(step, type, operands[2])));
    }
}

/* The thread that runs it is the program's, so errno and the rounding mode are put back. */
uint64_t floats_compute(const struct step *step, const uint64_t operands[4]) {
    int mode = HAS(step, rz) ? FE_TOWARDZERO : HAS(step, rm) ? FE_DOWNWARD : HAS(step, rp) ? FE_UPWARD : FE_TONEAREST;
    int own_mode = fegetround();
    int own_errno = errno;
    if (mode != own_mode) fesetround(mode);
    uint64_t result = compute(step, operands);
    if (mode != own_mode) fesetround(own_mode);
    errno = own_errno;
    return result;
}
