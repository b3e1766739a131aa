/* runtime.ptx as a C string. */
    .section .rodata
    .globl runtime_ptx
    .hidden runtime_ptx
runtime_ptx:
    .incbin "shim/checks/kernel/runtime.ptx"
    .byte 0

    .section .note.GNU-stack, "", @progbits
