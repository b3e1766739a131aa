/* The calls that C cannot express, for AAPCS64. */
#include "arch/abi.h"
#include "frames.inc"

    .macro  BEGIN name
    .balign 4
    .globl  \name
    .hidden \name
    .type   \name, %function
\name:
    .cfi_startproc
    .endm

    .macro  END name
    .cfi_endproc
    .size   \name, . - \name
    .endm

    .text

/* int call_with_args(void *function, const struct api_args *args, size_t stack_words) */
    BEGIN   call_with_args
    ENTER   0
    mov     x16, x0
    mov     x17, x1
    sub     x3, sp, x2, lsl 3
    and     sp, x3, -16
    ldr     x3, [x17, 80]
    cbz     x2, 2f
1:  sub     x2, x2, 1
    ldr     x4, [x3, x2, lsl 3]
    str     x4, [sp, x2, lsl 3]
    cbnz    x2, 1b
2:  LOAD_ARGUMENTS x17
    ldp     d0, d1, [x17, 64]
    blr     x16
    LEAVE
    ret
    END     call_with_args

/* void call_on_stack(void (*work)(void *), void *data, void *stack_top) */
    BEGIN   call_on_stack
    ENTER   0
    and     sp, x2, -16
    mov     x16, x0
    mov     x0, x1
    blr     x16
    LEAVE
    ret
    END     call_on_stack

/* void call_with_result(void *result, void *object, int number, void *function) */
    BEGIN   call_with_result
    LANDING_PAD
    mov     x8, x0
    mov     x0, x1
    mov     x1, x2
    mov     x16, x3
    br      x16
    END     call_with_result

/* The reverse. The function is in x17, where a far jump puts its number. */
    BEGIN   put_result_first
    LANDING_PAD
    mov     x2, x1
    mov     x1, x0
    mov     x0, x8
    br      x17
    END     put_result_first

    .section .note.GNU-stack, "", %progbits
