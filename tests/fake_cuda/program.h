/* Within the fake driver: a kernel and the functions that it calls, decoded so that running them reads no text. */
#pragma once

#include "interpreter.h"

#pragma GCC visibility push(hidden)

/* clang-format off */
#define OPCODES(X)                                                                                                     \
    X(bra) X(brx) X(call) X(ret) X(exit) X(trap) X(nanosleep) X(ld) X(ldu) X(st) X(atom) X(red) X(cp) X(cvta)          \
    X(isspacep) X(bar) X(barrier) X(mbarrier) X(activemask) X(shfl) X(vote) X(match) X(redux) X(elect) X(mov) X(selp)  \
    X(slct) X(set) X(setp) X(cvt) X(add) X(addc) X(sub) X(subc) X(mul) X(mad) X(madc) X(mul24) X(mad24) X(div) X(rem)  \
    X(abs) X(neg) X(min) X(max) X(sad) X(dp4a) X(and) X(or) X(xor) X(not) X(cnot) X(lop3) X(shl) X(shr) X(shf) X(popc) \
    X(clz) X(brev) X(bfind) X(fns) X(bfe) X(bfi) X(bmsk) X(szext) X(prmt) X(fma) X(sqrt) X(rsqrt) X(rcp) X(ex2) X(lg2) \
    X(sin) X(cos) X(tanh) X(copysign) X(testp)

#define MODIFIERS(X)                                                                                                   \
    X(eq) X(ne) X(lt) X(le) X(gt) X(ge) X(lo) X(ls) X(hi) X(hs) X(equ) X(neu) X(ltu) X(leu) X(gtu) X(geu) X(num)       \
    X(nan) X(and) X(or) X(xor) X(add) X(min) X(max) X(inc) X(dec) X(exch) X(cas) X(popc) X(wide) X(cc) X(sat)          \
    X(satfinite) X(relu) X(ftz) X(NaN) X(xorsign) X(rz) X(rm) X(rp) X(rni) X(rzi) X(rmi) X(rpi) X(l) X(clamp)          \
    X(shiftamt) X(finite) X(infinite) X(number) X(notanumber) X(normal) X(to) X(volatile) X(relaxed) X(acquire)        \
    X(warp) X(arrive) X(red) X(up) X(down) X(bfly) X(all) X(any) X(ballot) X(init) X(inval) X(arrive_drop)             \
    X(expect_tx) X(complete_tx) X(test_wait) X(try_wait) X(parity) X(pending_count) X(noinc) X(mbarrier) X(bulk)

#define SPECIALS(X)                                                                                                    \
    X(tid) X(ntid) X(ctaid) X(nctaid) X(laneid) X(warpid) X(nwarpid) X(smid) X(nsmid) X(lanemask_eq) X(lanemask_lt)    \
    X(lanemask_le) X(lanemask_gt) X(lanemask_ge) X(clock) X(clock64) X(globaltimer) X(globaltimer_lo)                  \
    X(globaltimer_hi) X(dynamic_smem_size) X(total_smem_size) X(gridid) X(cluster_ctarank) X(cluster_nctarank)         \
    X(reserved_smem_offset_1)
/* clang-format on */

#define X(name) OP_##name,
enum opcode { OPCODES(X) OP_UNKNOWN, OP_NOTHING };
#undef X
#define X(name) MODIFIER_##name,
enum modifier { MODIFIERS(X) MODIFIER_COUNT };
#undef X
#define X(name) SPECIAL_##name,
enum special { SPECIALS(X) SPECIAL_COUNT };
#undef X

enum { SHARED_START = 0x400, WARP = 32 };

struct type {
    enum { TYPE_UNSIGNED, TYPE_SIGNED, TYPE_FLOAT, TYPE_BFLOAT, TYPE_TENSOR_FLOAT } kind : 8;
    uint8_t bits, parts; /* f16x2 has two parts of 16 bits, and a predicate has one bit */
};

struct operand {
    enum {
        IS_CONSTANT,
        IS_REGISTER,
        IS_NEGATED, /* a predicate */
        IS_IN_FRAME,
        IS_DYNAMIC_SHARED,
        IS_GLOBAL,
        IS_SPECIAL,
        IS_LIST,
        IS_UNKNOWN,
    } kind;
    uint32_t index;  /* of a register or a special one; the size of a variable in the frame; the length of a list */
    uint64_t number; /* a constant, an offset or an axis. A label is a position, and a function is its routine */
    union {
        const struct ptx_variable *variable;
        struct operand *items;
        const char *text; /* of an unknown one */
    };
};

struct step {
    enum opcode opcode;
    struct type type, source; /* its first type and its last */
    uint8_t spaces[2];
    uint16_t operand_count;
    uint64_t modifiers[2];
    struct operand guard, *operands; /* an address stands without its brackets */
    const struct ptx_instruction *instruction;
};

struct routine {
    struct routine *next;
    const struct ptx_symbol *symbol;
    const struct ptx_function *function; /* null if the driver provides it */
    struct step *steps;
    struct operand *parameters, *results;
    uint64_t frame_size, alignment, locals_start, locals_end;
};

struct program {
    struct fake_module *module;
    struct routine *routines; /* the kernel is the first */
    uint64_t dynamic_start;
};

#define HAS(step, name) ((bool)((step)->modifiers[MODIFIER_##name / 64] >> MODIFIER_##name % 64 & 1))

/* The constant 0 where there is no such operand. */
static inline const struct operand *operand_at(const struct step *step, size_t index) {
    static const struct operand none;
    return index < step->operand_count ? &step->operands[index] : &none;
}

/* What is no list is its own only item. */
static inline size_t item_count(const struct operand *operand) { return operand->kind == IS_LIST ? operand->index : 1; }

static inline const struct operand *item_at(const struct operand *operand, size_t index) {
    return operand->kind == IS_LIST ? &operand->items[index] : operand;
}

static inline bool is_float(struct type type) { return type.kind >= TYPE_FLOAT; }

static inline uint64_t low_bits(uint64_t count) { return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX; }

/* One part of the type's width, with the sign that the type has. */
static inline uint64_t as_type(struct type type, uint64_t value) {
    int unused = -type.bits & 63;
    return type.kind == TYPE_SIGNED ? (uint64_t)((int64_t)(value << unused) >> unused) : value << unused >> unused;
}

_Noreturn void interpret_fail(const char *what);

/* What an instruction that only computes gives for these operands. `carry` is the thread's flag. */
uint64_t arithmetic_compute(const struct step *step, const uint64_t operands[4], bool *carry);

/* What the operation among the modifiers of an atomic or a reduction makes of two values. */
uint64_t arithmetic_combine(const struct step *step, uint64_t old, uint64_t given);

/* The comparison of set or setp, and the result after their logical operation with a predicate. */
bool arithmetic_compare(const struct step *step, uint64_t a, uint64_t b);
bool arithmetic_join(const struct step *step, bool holds, bool other);

/* These take one part of each operand. */
uint64_t floats_compute(const struct step *step, const uint64_t operands[4]);
double floats_value(const struct step *step, struct type type, uint64_t bits);
uint64_t floats_bits(struct type type, double value);

#pragma GCC visibility pop
