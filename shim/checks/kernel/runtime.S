/* runtime.ptx and footprint.ptx as C strings. */
    .section .rodata
    .irp name, runtime, footprint
    .globl \name\()_ptx
    .hidden \name\()_ptx
    .endr
runtime_ptx:
    .incbin "shim/checks/kernel/runtime.ptx"
    .byte 0
footprint_ptx:
    .incbin "shim/checks/kernel/footprint.ptx"
    .byte 0

    .section .note.GNU-stack, "", @progbits
