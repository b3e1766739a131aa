/* The exports and the pool of arch/gate.h, for a gate.S that has defined the macros THUNK and FORWARD. */

    .text
    .set    thunk_number, 0

    .macro  NEXT_THUNK
    THUNK   thunk_number
    .set    thunk_number, thunk_number + 1
    .endm

/* It has no size, since the loader would copy that many bytes into a program's variable of the same name. */
    .macro  NAMED_THUNK name
    .balign GATE_THUNK_SIZE
    .globl  \name
    .type   \name, %function
\name:
    NEXT_THUNK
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
    NEXT_THUNK
    .endr
    .cfi_endproc

/* A function of ours, under one of glibc's versions. Only the one with @@ is found by dlsym. */
    .macro  VERSIONED function, symbol
    .balign GATE_THUNK_SIZE
    .globl  versioned_\function
    .type   versioned_\function, %function
    .symver versioned_\function, \symbol
versioned_\function:
    .cfi_startproc
    FORWARD \function
    .cfi_endproc
    .endm

    VERSIONED children_execveat, execveat@GLIBC_2.34
    VERSIONED children_pidfd_spawn, pidfd_spawn@GLIBC_2.39
    VERSIONED children_pidfd_spawnp, pidfd_spawnp@GLIBC_2.39
    VERSIONED descriptors_closefrom, closefrom@GLIBC_2.34
    VERSIONED descriptors_close_range, close_range@GLIBC_2.34
