/* The two calls that C cannot express, for the System V x86-64 ABI. */

    .macro  BEGIN name
    .globl  \name
    .hidden \name
    .type   \name, @function
\name:
    .cfi_startproc
    push    %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov     %rsp, %rbp
    .cfi_def_cfa_register %rbp
    .endm

    .macro  END name
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
    .size   \name, . - \name
    .endm

    .text

/* int call_with_args(void *function, const struct api_args *args, size_t stack_words) */
    BEGIN   call_with_args
    mov     %rdi, %r11
    mov     %rsi, %r10
    mov     64(%r10), %rax
    test    $1, %dl
    jz      2f
    push    $0                      /* keeps the stack aligned to 16 bytes */
1:  push    -8(%rax, %rdx, 8)
    dec     %rdx
2:  test    %rdx, %rdx
    jnz     1b
    mov     0(%r10), %rdi
    mov     8(%r10), %rsi
    mov     16(%r10), %rdx
    mov     24(%r10), %rcx
    mov     32(%r10), %r8
    mov     40(%r10), %r9
    movq    48(%r10), %xmm0
    movq    56(%r10), %xmm1
    call    *%r11
    END     call_with_args

/* void call_on_stack(void (*work)(void *), void *data, void *stack_top) */
    BEGIN   call_on_stack
    mov     %rdx, %rsp
    mov     %rdi, %rax
    mov     %rsi, %rdi
    call    *%rax
    END     call_on_stack

    .section .note.GNU-stack, "", @progbits
