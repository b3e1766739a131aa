/* The wrappers, for the System V x86-64 ABI. They hold no policy: see arch/gate.h.
 * A thunk passes its number in r11, and a struct gate_verdict comes back in rax and rdx. */
#include <sys/syscall.h>

#include "arch/gate.h"

    .macro  THUNK number
    endbr64
    mov     $\number, %r11d
    {disp32} jmp gate
    .endm

    .macro  FORWARD function
    endbr64
    jmp     \function
    .endm

#include "arch/thunks.inc"

/* Lays out a struct api_args. */
    .section .text.hot, "ax", @progbits
    .balign 64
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
    .text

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

/* It can fork, and can have an argument on the stack, so it too is reached by a jump. */
    .globl  syscall
    .type   syscall, @function
syscall:
    .cfi_startproc
    endbr64
    mov     next_functions(%rip), %rax
    cmp     $SYS_execve, %edi
    je      1f
    cmp     $SYS_execveat, %edi
    je      1f
    test    %rax, %rax
    jz      1f
    jmp     *%rax
1:  .irp    register, rax, r9, r8, rcx, rdx, rsi, rdi
    push    %\register
    .cfi_adjust_cfa_offset 8
    .endr
    mov     %rsp, %rdi
    call    gate_on_syscall
    .irp    register, rdi, rsi, rdx, rcx, r8, r9, r11
    pop     %\register
    .cfi_adjust_cfa_offset -8
    .endr
    jmp     *%rax
    .cfi_endproc
    .size   syscall, . - syscall

    VERSIONED children_posix_spawn, posix_spawn@@GLIBC_2.15
    VERSIONED children_posix_spawnp, posix_spawnp@@GLIBC_2.15
    VERSIONED children_old_posix_spawn, posix_spawn@GLIBC_2.2.5
    VERSIONED children_old_posix_spawnp, posix_spawnp@GLIBC_2.2.5

    .section .note.GNU-stack, "", @progbits
