/* kernels.ptx as a C string. */
#include "arch/abi.h"

    .section .rodata
    .globl scanner_ptx
    .hidden scanner_ptx
scanner_ptx:
    .incbin "shim/checks/memory/kernels.ptx"
    .byte 0

    .section .note.GNU-stack, "", @progbits
