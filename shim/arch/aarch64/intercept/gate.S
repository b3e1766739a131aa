/* The wrappers, for AAPCS64. They hold no policy: see arch/gate.h.
 * A thunk passes its number in x17, and a struct gate_verdict comes back in x0 and x1. Jumps go through x16, which a
 * function's landing pad accepts. */
#include <sys/syscall.h>

#include "arch/gate.h"
#include "frames.inc"

    .macro  THUNK number
    LANDING_PAD
    mov     w17, \number
    b       gate
    .endm

    .macro  FORWARD function
    LANDING_PAD
    b       \function
    .endm

#include "arch/thunks.inc"

/* Lays out a struct api_args, and x8 above it. */
    .section .text.hot, "ax", %progbits
    .balign 64
    .globl  gate
    .hidden gate
    .type   gate, %function
gate:
    .cfi_startproc
    LANDING_PAD
    mov     x16, x30
    ENTER   112
    STORE_ARGUMENTS
    stp     d0, d1, [sp, 64]
    add     x0, x29, 16
    stp     x0, x16, [sp, 80]
    str     x8, [sp, 96]
    mov     x0, x17
    mov     x1, sp
    bl      gate_on_call
    tbnz    x0, GATE_JUMP_BIT, 1f
    .cfi_remember_state
    LEAVE
    ret
    .cfi_restore_state
1:  and     x16, x0, ~(1 << GATE_JUMP_BIT)
    LOAD_ARGUMENTS sp
    ldp     d0, d1, [sp, 64]
    ldr     x8, [sp, 96]
    LEAVE
    br      x16
    .cfi_endproc
    .size   gate, . - gate
    .text

/* The real dlsym reads its return address to know what RTLD_NEXT and RTLD_DEFAULT mean, so it is reached by a jump. */
    .globl  dlsym
    .type   dlsym, %function
dlsym:
    .cfi_startproc
    LANDING_PAD
    mov     x2, x30
    ENTER   16
    stp     x0, x1, [sp]
    bl      gate_on_dlsym
    mov     x16, x1
    cbz     x16, 1f
    ldp     x0, x1, [sp]
1:  LEAVE
    cbnz    x16, 2f
    ret
2:  br      x16
    .cfi_endproc
    .size   dlsym, . - dlsym

/* It can fork, so it too is reached by a jump. */
    .globl  syscall
    .type   syscall, %function
syscall:
    .cfi_startproc
    LANDING_PAD
    adrp    x16, next_functions
    ldr     x16, [x16, :lo12:next_functions]
    cmp     w0, SYS_execve
    b.eq    1f
    cmp     w0, SYS_execveat
    b.eq    1f
    cbz     x16, 1f
    br      x16
1:  ENTER   64
    STORE_ARGUMENTS
    mov     x0, sp
    bl      gate_on_syscall
    mov     x16, x0
    LOAD_ARGUMENTS sp
    LEAVE
    br      x16
    .cfi_endproc
    .size   syscall, . - syscall

    VERSIONED children_posix_spawn, posix_spawn@@GLIBC_2.17
    VERSIONED children_posix_spawnp, posix_spawnp@@GLIBC_2.17

    .section .note.GNU-stack, "", %progbits
