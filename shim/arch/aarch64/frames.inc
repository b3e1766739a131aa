/* A frame of the assembly's, with a signed return address. The hints do nothing on a processor that lacks them. */

#define LANDING_PAD hint 34 /* bti c */

/* The frame record is at the top, above `size` bytes. */
    .macro  ENTER size
    hint    25                      /* paciasp, which is a landing pad too */
    .cfi_window_save
    stp     x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov     x29, sp
    .cfi_def_cfa_register x29
    .if     \size
    sub     sp, sp, \size
    .endif
    .endm

    .macro  LEAVE
    mov     sp, x29
    .cfi_def_cfa_register sp
    ldp     x29, x30, [sp], 16
    .cfi_restore x29
    .cfi_restore x30
    .cfi_def_cfa_offset 0
    hint    29                      /* autiasp */
    .cfi_window_save
    .endm

    .macro  STORE_ARGUMENTS
    stp     x0, x1, [sp]
    stp     x2, x3, [sp, 16]
    stp     x4, x5, [sp, 32]
    stp     x6, x7, [sp, 48]
    .endm

    .macro  LOAD_ARGUMENTS from
    ldp     x0, x1, [\from]
    ldp     x2, x3, [\from, 16]
    ldp     x4, x5, [\from, 32]
    ldp     x6, x7, [\from, 48]
    .endm
