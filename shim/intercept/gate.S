/* The wrappers, for the System V x86-64 ABI. They hold no policy: see gate.h. */
#include "intercept/gate.h"

    .text
    .set    thunk_number, 0

    .macro  THUNK
    endbr64
    mov     $thunk_number, %r11d
    {disp32} jmp gate
    .set    thunk_number, thunk_number + 1
    .endm

    .macro  NAMED_THUNK name
    .balign GATE_THUNK_SIZE
    .globl  \name
    .type   \name, @function
\name:
    THUNK
    .size   \name, . - \name
    .endm

/* A runtime function is exported under its major's version, and not as the default one: imports bind to it, but
 * dlsym does not find it, so a process without CUDA does not seem to have it. */
    .macro  EXPORT symbol, major
    .if     \major
    NAMED_THUNK runtime_\major\()_\symbol
    .symver runtime_\major\()_\symbol, \symbol@libcudart.so.\major
    .else
    NAMED_THUNK \symbol
    .endif
    .endm

    .cfi_startproc
#define FUNCTION(symbol, call, major, ...) EXPORT symbol, major
#include "api/functions.def"

    .balign GATE_THUNK_SIZE
    .globl  gate_pool
    .hidden gate_pool
gate_pool:
    .rept   GATE_POOL_SIZE
    .balign GATE_THUNK_SIZE
    THUNK
    .endr
    .cfi_endproc

/* Lays out a struct api_args. */
    .globl  gate
    .hidden gate
    .type   gate, @function
gate:
    .cfi_startproc
    endbr64
    push    %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov     %rsp, %rbp
    .cfi_def_cfa_register %rbp
    push    8(%rbp)
    lea     16(%rbp), %rax
    push    %rax
    sub     $16, %rsp
    movq    %xmm0, (%rsp)
    movq    %xmm1, 8(%rsp)
    .irp    register, r9, r8, rcx, rdx, rsi, rdi
    push    %\register
    .endr
    mov     %r11, %rdi
    mov     %rsp, %rsi
    call    gate_on_call
    btr     $(GATE_JUMP_BIT), %rax
    jc      1f
    .cfi_remember_state
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_restore_state
1:  mov     %rax, %r11
    .irp    register, rdi, rsi, rdx, rcx, r8, r9
    pop     %\register
    .endr
    movq    (%rsp), %xmm0
    movq    8(%rsp), %xmm1
    leave
    .cfi_def_cfa %rsp, 8
    jmp     *%r11
    .cfi_endproc
    .size   gate, . - gate

/* The real dlsym reads its return address to know what RTLD_NEXT and RTLD_DEFAULT mean, so it is reached by a jump. */
    .globl  dlsym
    .type   dlsym, @function
dlsym:
    .cfi_startproc
    endbr64
    mov     (%rsp), %rdx
    .irp    register, rdi, rsi, rdx
    push    %\register
    .cfi_adjust_cfa_offset 8
    .endr
    call    gate_on_dlsym
    .irp    register, rcx, rsi, rdi
    pop     %\register
    .cfi_adjust_cfa_offset -8
    .endr
    test    %rdx, %rdx
    jnz     1f
    ret
1:  jmp     *%rdx
    .cfi_endproc
    .size   dlsym, . - dlsym

    .section .note.GNU-stack, "", @progbits
