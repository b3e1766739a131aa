#include <criterion/criterion.h>
#include <signal.h>

#include "arch/frame.h"
#include "arch/step.h"
#include "code.h"

enum { BASE = 0x10000 };

/* The instruction has faulted this far from x0 and sp. x1 is 2, and w2 is -2. */
static ucontext_t *fault_of(struct code code, long offset) {
    static ucontext_t context;
    context = (ucontext_t){
        .uc_mcontext = {
            .fault_address = BASE + offset, .regs = {BASE, 2, 0xfffffffe}, .sp = BASE, .pc = (uintptr_t)code.start}};
    return &context;
}

static ucontext_t *with_syndrome(ucontext_t *context, uint64_t syndrome) {
    struct fpsimd_context *first = (void *)context->uc_mcontext.__reserved;
    first->head = (struct _aarch64_ctx){FPSIMD_MAGIC, sizeof *first};
    *(struct esr_context *)(first + 1) = (struct esr_context){{ESR_MAGIC, sizeof(struct esr_context)}, syndrome};
    return context;
}

enum { READS, WRITES };

/* No other case is near enough to seem to make an exclusive pair with it. */
#define AMONG(before, instruction, after) \
    ((struct code){CODE(".skip 256 - 4; " before "; " instruction "; " after "; .skip 128").start + 256, 4})
#define ALONE(instruction) AMONG("nop", instruction, "nop")

#define PLAIN(instruction, direction, offset, size)                                            \
    do {                                                                                       \
        ucontext_t *context = fault_of(ALONE(instruction), offset);                            \
        cr_assert_eq(frame_faulting_access(context).writes, direction, instruction);           \
        cr_assert_eq(frame_access_size(context), size, instruction);                           \
        cr_assert(!frame_access_is_atomic(context) && step_is_possible(context), instruction); \
    } while (0)

#define ATOMIC(instruction, direction)                                                         \
    do {                                                                                       \
        ucontext_t *context = fault_of(ALONE(instruction), 0);                                 \
        cr_assert_eq(frame_faulting_access(context).writes, direction, instruction);           \
        cr_assert(frame_access_is_atomic(context) && !step_is_possible(context), instruction); \
    } while (0)

Test(frame, one_register) {
    PLAIN("ldrb w3, [x0, 5]", READS, 5, 1);
    PLAIN("ldrsh x3, [x0, 6]", READS, 6, 2);
    PLAIN("ldrsw x3, [sp, 8]", READS, 8, 4);
    PLAIN("str x3, [x0, 4096]", WRITES, 4096, 8);
    PLAIN("stur w3, [x0, -3]", WRITES, -3, 4);
    PLAIN("str x3, [x0, -16]!", WRITES, -16, 8);
    PLAIN("ldr x3, [x0], 16", READS, 0, 8);
    PLAIN("ldr w3, [x0, x1]", READS, 2, 4);
    PLAIN("str x3, [x0, x1, lsl 3]", WRITES, 16, 8);
    PLAIN("ldr w3, [x0, w2, sxtw 2]", READS, -8, 4);
    PLAIN("ldr d3, [x0, 8]", READS, 8, 8);
    PLAIN("str q3, [x0, 32]", WRITES, 32, 16);
    PLAIN("ldr q3, [x0, x1, lsl 4]", READS, 32, 16);
}

Test(frame, pairs_and_vectors) {
    PLAIN("ldp w3, w4, [x0, 8]", READS, 8, 8);
    PLAIN("ldpsw x3, x4, [x0, 8]", READS, 8, 8);
    PLAIN("stp x3, x4, [x0, -32]!", WRITES, -32, 16);
    PLAIN("ldp q3, q4, [x0], 32", READS, 0, 32);
    PLAIN("stnp d3, d4, [x0, 16]", WRITES, 16, 16);
    PLAIN("ld1 {v0.16b, v1.16b}, [x0], 32", READS, 0, 32);
    PLAIN("st4 {v0.2s - v3.2s}, [x0]", WRITES, 0, 32);
    PLAIN("st1 {v0.s}[1], [x0]", WRITES, 0, 1);
    PLAIN("ld1b z0.b, p0/z, [x0]", READS, 0, 1);
    PLAIN("ld1w z0.s, p0/z, [x0, z1.s, uxtw]", READS, 0, 1);
    PLAIN("st1d z0.d, p0, [x0]", WRITES, 0, 1);
    PLAIN("dc zva, x0", WRITES, 0, 1);
    PLAIN("dc cvau, x0", READS, 0, 1);
}

Test(frame, a_size_counts_from_the_byte_that_faulted) {
    PLAIN("stp q3, q4, [x0]", WRITES, 16, 16);
    PLAIN("ldr x3, [x0]", READS, 64, 1);
    ucontext_t *tagged = fault_of(CODE("ldr x3, [x0]"), 0);
    tagged->uc_mcontext.regs[0] |= UINT64_C(0x2a) << 56;
    cr_assert_eq(frame_access_size(tagged), 8);
}

Test(frame, atomics_are_never_stepped) {
    ATOMIC("ldxr x3, [x0]", READS);
    ATOMIC("ldaxp x3, x4, [x0]", READS);
    ATOMIC("stlxrb w4, w3, [x0]", WRITES);
    ATOMIC("ldar w3, [x0]", READS);
    ATOMIC("ldapr w3, [x0]", READS);
    ATOMIC("ldapur w3, [x0, 4]", READS);
    ATOMIC("stlr x3, [x0]", WRITES);
    ATOMIC("stlur x3, [x0, 8]", WRITES);
    ATOMIC("casal w3, w4, [x0]", WRITES);
    ATOMIC("caspa x2, x3, x4, x5, [x0]", WRITES);
    ATOMIC("ldaddal w3, w4, [x0]", WRITES);
    ATOMIC("swp x3, x4, [x0]", WRITES);
}

Test(frame, nor_is_what_a_signal_would_keep_from_ending_or_what_depends_on_its_place) {
    cr_assert_not(step_is_possible(fault_of(AMONG("ldaxr x3, [x4]", "ldr x5, [x0]", "nop"), 0)));
    cr_assert_not(step_is_possible(fault_of(AMONG("nop", "ldr x5, [x0]", "stxr w6, x3, [x4]"), 0)));
    cr_assert(step_is_possible(fault_of(AMONG("stxr w6, x3, [x4]", "ldr x5, [x0]", "ldaxr x3, [x4]"), 0)));
    cr_assert_not(step_is_possible(fault_of(ALONE("ldr x3, 8b"), 0)));
    cr_assert_not(step_is_possible(fault_of(ALONE(".inst 0x1d410440"), 0))); /* cpym [x0]!, [x1]!, x2! */
}

Test(frame, the_kernels_syndrome_comes_before_the_instruction) {
    const uint64_t data = 0x92000000;
    const uint64_t writes = 1 << 6;
    cr_assert(frame_faulting_access(with_syndrome(fault_of(CODE("nop"), 0), data | writes)).writes);
    cr_assert_not(frame_faulting_access(with_syndrome(fault_of(CODE("str x3, [x0]"), 0), data)).writes);
    cr_assert_not(
        frame_faulting_access(with_syndrome(fault_of(CODE("dc cvau, x0"), 0), data | writes | 1 << 8)).writes);
    cr_assert_not(frame_faulting_access(with_syndrome(fault_of(CODE("nop"), 0), data)).executes);
    cr_assert(frame_faulting_access(with_syndrome(fault_of(CODE("nop"), 0), 0x82000000)).executes);
}

Test(frame, a_jump_to_nowhere_reads_no_instruction) {
    cr_assert(frame_faulting_access(&(ucontext_t){.uc_mcontext = {.fault_address = 8, .pc = 8}}).executes);
}

Test(frame, a_signed_return_address_is_stripped) {
    struct code sign = CODE("mov x17, x0; mov x16, sp; pacia1716; mov x0, x17; ret");
    uintptr_t slot = ((uintptr_t(*)(void *))sign.start)(sign.start);
    cr_assert_eq(frame_return_address(&slot), (uintptr_t)sign.start);
}

static _Unwind_Reason_Code count_slot(struct _Unwind_Context *context, void *data) {
    int *count = data;
    const uintptr_t *slot = frame_return_slot(context);
    if (!slot || frame_return_address(slot) != _Unwind_GetIP(context)) return _URC_END_OF_STACK;
    return ++*count < 4 ? _URC_NO_REASON : _URC_END_OF_STACK;
}

__attribute__((noinline, target("branch-protection=pac-ret"))) static void descend(size_t depth, int *count) {
    volatile char room[1 + 100 * depth];
    room[0] = 0;
    if (depth) descend(depth - 1, count);
    if (!depth) _Unwind_Backtrace(count_slot, count);
    room[0]++;
}

Test(frame, the_unwinder_tells_where_each_return_address_lies) {
    int count = 0;
    descend(3, &count);
    cr_assert_eq(count, 4);
}
