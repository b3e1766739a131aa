#include <criterion/criterion.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arch/prologue.h"
#include "code.h"

static size_t movable(struct code code) { return prologue_movable(code.start, code.size); }
static bool only_jumps(struct code code) { return prologue_only_jumps(code.start, code.size); }

Test(prologue, finds_room_for_a_long_jump_or_else_for_a_short_one) {
    cr_assert_eq(movable(CODE("paciasp; stp x29, x30, [sp, -32]!; mov x29, sp; ret")), 12);
    cr_assert_eq(movable(CODE("stp x29, x30, [sp, -32]!; mov x29, sp; bl abort; ret")), 12);
    cr_assert_eq(movable(CODE("stp x29, x30, [sp, -32]!; bl abort; nop; ret")), 4);
    cr_assert_eq(movable(CODE("nop; nop; 1: sub x0, x0, 1; cbnz x0, 1b; ret")), 4);
    cr_assert_eq(movable(CODE("nop; mov x16, 8192; sub sp, sp, x16; ret")), 4);
    cr_assert_eq(movable(CODE("nop; ldp x15, x16, [x0]; nop; ret")), 4);
    cr_assert_eq(movable(CODE("mov w0, 0; ret")), 4);
    cr_assert_lt(prologue_reach(4), 128 << 20);
    cr_assert_gt(prologue_reach(12), 1 << 30);
}

Test(prologue, refuses_what_cannot_run_elsewhere_or_is_cut_short) {
    cr_assert_eq(movable(CODE("b abort")), 0);
    cr_assert_eq(movable(CODE("bl abort; nop; nop")), 0);
    cr_assert_eq(movable(CODE("ret; nop; nop")), 0);
    cr_assert_eq(movable(CODE("ldr x0, 1f; ret; 1: .quad 0")), 0);
    cr_assert_eq(movable(CODE("ldxr x1, [x0]; stxr w2, x1, [x0]; ret")), 0);
    cr_assert_eq(movable(CODE("1: subs x0, x0, 1; nop; nop; b.ne 1b; ret")), 0);
    cr_assert_eq(prologue_movable(CODE("nop").start, 3), 0);
}

Test(prologue, knows_a_function_that_only_passes_its_call_on) {
    cr_assert(only_jumps(CODE("b abort")));
    cr_assert(only_jumps(CODE("sub sp, sp, 32; mov w4, w4; add sp, sp, 32; b abort")));
    cr_assert_not(only_jumps(CODE("stp x29, x30, [sp, -16]!; bl abort; b abort")));
    cr_assert_not(only_jumps(CODE("b 1f; 1: ret")));
}

typedef long function(long);

static function *original;
static long add_1000(long value) { return original(value) + 1000; }

static uint8_t *map_at_about(uintptr_t wanted, int protection) {
    for (wanted &= -(uintptr_t)getpagesize();; wanted -= 1 << 20) {
        void *got = mmap((void *)wanted, 1, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        cr_assert_neq(got, MAP_FAILED);
        if (got == (void *)wanted) return got;
        munmap(got, 1);
    }
}

static void protect(uint8_t *start, size_t size, int protection) {
    size_t before = (uintptr_t)start % getpagesize();
    cr_assert_eq(mprotect(start - before, before + size, protection), 0);
}

static void redirect(struct code code, size_t distance) {
    uint8_t *trampoline = map_at_about((uintptr_t)code.start - distance, PROT_READ | PROT_WRITE | PROT_EXEC);
    uint8_t *moved = trampoline + PROLOGUE_FAR_JUMP_SIZE;
    cr_assert_eq(movable(code), PROLOGUE_MAX);
    prologue_write_far_jump(trampoline, add_1000, 0);
    prologue_move(moved, code.start, PROLOGUE_MAX);
    cr_assert_eq(moved[PROLOGUE_MOVED_SIZE], 0);
    original = (function *)moved;
    protect(code.start, code.size, PROT_READ | PROT_WRITE | PROT_EXEC);
    prologue_write_jump(code.start, trampoline);
}

static void assert_each_still_works(size_t distance) {
    const struct code cases[] = {
        CODE("paciasp; stp x29, x30, [sp, -16]!; mov x29, sp; add x0, x0, 7; ldp x29, x30, [sp], 16; autiasp; ret"),
        CODE("adrp x1, 1f; add x1, x1, :lo12:1f; ldr w1, [x1]; add x0, x0, x1; ret; 1: .long 40"),
        CODE("adr x1, 1f; adr x2, 1f + 4; adr x3, 1f + 8; add x1, x1, x2; sub x1, x1, x3; ldr w1, [x1, 4];"
             "add x0, x0, x1; ret; 1: .long 41"),
        CODE("cbz x0, 1f; tbnz x0, 1, 2f; cbnz x0, 3f; brk 0; 1: mov x0, 50; ret; 2: mov x0, 60; 3: ret"),
        CODE("cmp x0, 1; b.eq 1f; b.hi 2f; mov x0, 5; ret; 1: mov x0, 70; 2: ret"),
        CODE("stp x29, x30, [sp, -16]!; mov x29, sp; bl 1f; ldp x29, x30, [sp], 16; ret; 1: lsl x0, x0, 3; ret"),
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        function *run = (function *)cases[i].start;
        const long before[] = {run(0), run(1), run(2)};
        redirect(cases[i], distance);
        for (long value = 0; value < 3; value++) cr_assert_eq(run(value), before[value] + 1000, "case %zu", i);
    }
}

Test(prologue, moved_instructions_do_the_same_nearby) { assert_each_still_works(1 << 20); }
Test(prologue, so_they_do_where_the_short_jump_ends) { assert_each_still_works(125 << 20); }
Test(prologue, so_they_do_beyond_its_reach) { assert_each_still_works(1 << 30); }

static struct code on_a_page_with_bti(struct code code) {
    if (!(getauxval(AT_HWCAP2) & HWCAP2_BTI)) cr_skip_test("this processor has no BTI");
    uint8_t *page = map_at_about((uintptr_t)code.start - (1 << 20), PROT_READ | PROT_WRITE);
    __builtin___clear_cache(page, mempcpy(page, code.start, code.size));
    protect(page, code.size, PROT_READ | PROT_EXEC | PROT_BTI);
    return (struct code){page, code.size};
}

Test(prologue, a_function_that_needed_its_landing_pad_can_still_be_called) {
    struct code code = on_a_page_with_bti(CODE("bti c; add x0, x0, 1; nop; ret"));
    redirect(code, 1 << 30);
    cr_assert_eq(((function *)code.start)(1), 1002);
}

Test(prologue, as_a_control_one_without_a_landing_pad_cannot, .signal = SIGILL) {
    ((function *)on_a_page_with_bti(CODE("add x0, x0, 1; ret")).start)(1);
}
