#include <criterion/criterion.h>

#include "arch/prologue.h"

#define MOVABLE(code) prologue_movable((const uint8_t *)(code), sizeof(code) - 1)

Test(prologue, moves_whole_instructions) {
    cr_assert_eq(MOVABLE("\x55\x48\x89\xe5\x41\x57\x41\x56"), 6);      /* push, mov, push */
    cr_assert_eq(MOVABLE("\x55\x48\x89\xe5\x5d\xe9\0\0\0\0"), 5);      /* push, mov, pop, then a jump that stays */
    cr_assert_eq(MOVABLE("\xf3\x0f\x1e\xfa\x48\x81\xec\0\1\0\0"), 11); /* endbr64, sub */
}

Test(prologue, refuses_what_depends_on_its_address_or_is_cut_short) {
    cr_assert_eq(MOVABLE("\x55\x48\x8b\x05\0\0\0\0"), 0); /* a load relative to rip */
    cr_assert_eq(MOVABLE("\x55\xe8\0\0\0\0"), 0);         /* call */
    cr_assert_eq(MOVABLE("\x55\x5d\xc3\x90\x90"), 0);     /* ret */
    cr_assert_eq(MOVABLE("\x55\x48\x81\xec\0"), 0);
    cr_assert_eq(MOVABLE("\x55\x48\x8d\xbc\x56\0\0\0"), 0);
}

Test(prologue, moves_a_lea_unless_it_is_relative_to_rip) {
    cr_assert_eq(MOVABLE("\x41\x57\x48\x8d\x86\xff\1\0\0"), 9);
    cr_assert_eq(MOVABLE("\x48\x8d\x44\x24\x10\x55"), 5);
    cr_assert_eq(MOVABLE("\x55\x48\x8d\x05\0\0\0\0"), 0);
}
