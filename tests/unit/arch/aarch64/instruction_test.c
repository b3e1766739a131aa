#include <criterion/criterion.h>

#include "arch/instruction.h"
#include "code.h"

__attribute__((used, aligned(8))) static const char names[8192] = "first";

static uintptr_t only_address_in(struct code code) {
    uintptr_t found = 0;
    for (size_t at = 0; at < code.size; at += INSTRUCTION_ALIGNMENT) {
        uintptr_t address = instruction_loaded_address(code.start, code.start + at, code.size - at);
        cr_assert(!found || !address);
        found |= address;
    }
    return found;
}

Test(instruction, calls_and_jumps_are_told_apart) {
    struct code code = CODE("1: bl 2f; b 1b; b.eq 1b; 2: ret");
    cr_assert_eq(instruction_call_target(code.start, 4), (uintptr_t)code.start + 12);
    cr_assert_eq(instruction_jump_target(code.start + 4, 4), (uintptr_t)code.start);
    cr_assert_eq(instruction_call_target(code.start + 4, 4), 0);
    cr_assert_eq(instruction_jump_target(code.start, 4), 0);
    cr_assert_eq(instruction_jump_target(code.start + 8, 4), 0);
    cr_assert_eq(instruction_call_target(code.start, 3), 0);
}

#define ANCHOR "adrp x9, names + 4096; adrp x10, names; str x9, [sp]; add x12, x9, :lo12:names + 4096; "

Test(instruction, an_address_is_followed_through_its_anchor) {
    cr_assert_eq(only_address_in(CODE(ANCHOR "str x12, [sp]")), (uintptr_t)names + 4096);
    cr_assert_eq(only_address_in(CODE(ANCHOR "add x2, sp, 8; add x13, x12, 72")), (uintptr_t)names + 4096 + 72);
    cr_assert_eq(only_address_in(CODE(ANCHOR "sub x12, x12, 160")), (uintptr_t)names + 4096 - 160);
    struct code near = CODE("nop; adr x0, 1f; 1: ret");
    cr_assert_eq(only_address_in(near), (uintptr_t)near.start + 8);
}

Test(instruction, a_register_that_has_changed_holds_no_address) {
    cr_assert_eq(only_address_in(CODE("adrp x9, names; ldr x9, [x9]; add x0, x9, 8")), 0);
    cr_assert_eq(only_address_in(CODE("adrp x9, names; ldp x8, x9, [sp]; add x0, x9, 8")), 0);
    cr_assert_eq(only_address_in(CODE("adrp x9, names; mov x9, x1; add x0, x9, 8")), 0);
}

static int32_t stored(struct code code) { return instruction_stored_constant(code.start, code.size); }

Test(instruction, a_constant_counts_once_it_is_stored_through_a_pointer) {
    cr_assert_eq(stored(CODE("mov w2, 13000; mov w0, 0; str w2, [x1]")), 13000);
    cr_assert_eq(stored(CODE("mov w2, 13000; str w2, [sp]")), 0);
    cr_assert_eq(stored(CODE("mov w2, 13000; mov w2, 0; str w2, [x1]")), 0);
    cr_assert_eq(stored(CODE("mov w2, 13000; blr x7")), 0);
}

#define STUB "adrp x16, names + 8; ldr x17, [x16, :lo12:names + 8]; add x16, x16, :lo12:names + 8; br x17"

Test(instruction, the_slots_of_a_stub_and_of_a_call_without_one) {
    cr_assert_eq(instruction_stub_slot(CODE(STUB).start), (uintptr_t)names + 8);
    cr_assert_eq(instruction_stub_slot(CODE("bti c; " STUB).start), (uintptr_t)names + 8);
    cr_assert_eq(instruction_stub_slot(CODE("stp x29, x30, [sp, -16]!; " STUB).start), 0);

    struct code call = CODE(".rept 16; nop; .endr; adrp x1, names; mov x0, 0; ldr x2, [x1, :lo12:names]; nop; blr x2");
    cr_assert_eq(instruction_call_slot(call.start + call.size), (uintptr_t)names);
    struct code method = CODE(".rept 16; nop; .endr; ldr x1, [x0]; ldr x2, [x1, 8]; blr x2");
    cr_assert_eq(instruction_call_slot(method.start + method.size), 0);
}
