/* The fake driver: the arithmetic of PTX, as far as the tests' kernels need it. */
#include <stdio.h>
#include <stdlib.h>

#include "interpreter.h"

void interpret_fail(const char *what) {
    fprintf(stderr, "the fake driver cannot run %s\n", what);
    abort();
}

const char *interpret_type(const struct ptx_instruction *instruction, int index) {
    for (const char *dot = instruction->opcode; (dot = strchr(dot, '.')); dot++) {
        if ((ptx_type_size(dot + 1, strcspn(dot + 1, ".")) || starts_with(dot, ".pred")) && index-- == 0)
            return dot + 1;
    }
    interpret_fail(instruction->opcode);
}

static int bits_of(const char *type) { return type[0] == 'p' ? 1 : (int)strtol(type + 1, NULL, 10); }

uint64_t interpret_as(const char *type, uint64_t value) {
    int unused = 64 - bits_of(type);
    return type[0] == 's' ? (uint64_t)((int64_t)(value << unused) >> unused) : value << unused >> unused;
}

static double real_of(const char *type, uint64_t value) {
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } number = {value};
    return type[0] == 's'        ? (double)(int64_t)value
           : type[0] != 'f'      ? (double)value
           : bits_of(type) == 32 ? number.narrow
                                 : number.wide;
}

static uint64_t from_real(const char *type, double real) {
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } number = {0};
    if (type[0] != 'f') return (uint64_t)(int64_t)real;
    if (bits_of(type) == 32) number.narrow = (float)real;
    if (bits_of(type) == 64) number.wide = real;
    return number.bits;
}

static int order_of(const char *type, uint64_t a, uint64_t b) {
    if (type[0] == 'f') return (real_of(type, a) > real_of(type, b)) - (real_of(type, a) < real_of(type, b));
    return type[0] == 's' ? ((int64_t)a > (int64_t)b) - ((int64_t)a < (int64_t)b) : (a > b) - (a < b);
}

static uint64_t compare(const struct ptx_instruction *instruction, int order, bool other) {
    bool holds = ptx_has(instruction, order < 0   ? "lt le ne lo ls ltu leu neu"
                                      : order > 0 ? "gt ge ne hi hs gtu geu neu"
                                                  : "eq le ge ls hs equ leu geu");
    return ptx_has(instruction, "and") ? holds && other : ptx_has(instruction, "or") ? holds || other : holds;
}

#define IS(opcodes) ptx_is(instruction, opcodes)

static uint64_t compute_real(const struct ptx_instruction *instruction, const char *type, const uint64_t operands[4]) {
    double a = real_of(type, operands[0]);
    double b = real_of(type, operands[1]);
    if (!IS("add sub mul div fma neg")) interpret_fail(instruction->opcode);
    return from_real(type, IS("add")   ? a + b
                           : IS("sub") ? a - b
                           : IS("mul") ? a * b
                           : IS("div") ? a / b
                           : IS("neg") ? -a
                                       : a * b + real_of(type, operands[2]));
}

static uint64_t compute_integer(const struct ptx_instruction *instruction, const char *type, uint64_t a, uint64_t b,
                                const uint64_t operands[4]) {
    bool is_signed = type[0] == 's';
    uint32_t shift = (uint32_t)operands[1];
    if (IS("add sub")) return IS("add") ? a + b : a - b;
    if (IS("mul.hi"))
        return (uint64_t)((is_signed ? (__int128)(int64_t)a * (int64_t)b : (__int128)((unsigned __int128)a * b)) >>
                          bits_of(type));
    if (IS("mul mad")) return a * b + operands[2];
    if (IS("div") && b) return is_signed ? (uint64_t)((int64_t)a / (int64_t)b) : a / b;
    if (IS("rem") && b) return is_signed ? (uint64_t)((int64_t)a % (int64_t)b) : a % b;
    if (IS("and or xor")) return IS("and") ? a & b : IS("or") ? a | b : a ^ b;
    if (IS("not neg")) return IS("not") ? ~a : -a;
    if (IS("shl")) return shift < 64 ? a << shift : 0;
    if (IS("shr")) return is_signed ? (uint64_t)((int64_t)a >> min_u64(shift, 63)) : shift < 64 ? a >> shift : 0;
    if (IS("activemask shfl")) return IS("shfl") ? a : 1;
    if (IS("bfind")) return a ? 63 - (uint64_t)__builtin_clzll(a) : UINT64_MAX;
    if (!IS("bfi")) interpret_fail(instruction->opcode);
    uint64_t mask = ((UINT64_C(1) << operands[3]) - 1) << operands[2];
    return (a << operands[2] & mask) | (b & ~mask);
}

uint64_t interpret_arithmetic(const struct ptx_instruction *instruction, const uint64_t operands[4]) {
    const char *type = interpret_type(instruction, IS("cvt"));
    uint64_t a = interpret_as(type, operands[0]);
    uint64_t b = interpret_as(type, operands[1]);
    if (IS("cvt")) {
        const char *result = interpret_type(instruction, 0);
        return interpret_as(result, type[0] == 'f' || result[0] == 'f' ? from_real(result, real_of(type, a)) : a);
    }
    if (IS("mov selp")) return IS("mov") || operands[2] ? a : b;
    if (IS("setp")) return compare(instruction, order_of(type, a, b), operands[2]);
    if (IS("min max")) return (order_of(type, a, b) < 0) == IS("min") ? a : b;
    uint64_t result = (type[0] == 'f' ? compute_real(instruction, type, operands)
                                      : compute_integer(instruction, type, a, b, operands));
    return ptx_has(instruction, "wide") ? result : interpret_as(type, result);
}
