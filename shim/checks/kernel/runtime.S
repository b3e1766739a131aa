/* The files of PTX as C strings. */
#include "arch/abi.h"

    .section .rodata
    .irp name, mailbox, report, runtime, footprint, shadow, shadow_kernels, small_cells, clock, slots, cells
    .globl \name\()_ptx
    .hidden \name\()_ptx
\name\()_ptx:
    .incbin "shim/checks/kernel/\name\().ptx"
    .byte 0
    .endr

    .section .note.GNU-stack, "", @progbits
