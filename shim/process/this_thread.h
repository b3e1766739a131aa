/* What every call needs to know of its thread. A framework runs enough code between two calls to empty the caches, so
 * it lies side by side, though each field belongs to the file that it names. */
#pragma once

#include "util/base.h"

extern THREAD_LOCAL struct this_thread {
    struct position {
        struct call *call;
        const struct api_args *args; /* null outside a call */
    } innermost;                     /* intercept/gate.c */
    uintptr_t stack_limit;           /* process/spare_stack.c: below this address the stack may be short */
    void *spare_stack;               /* process/spare_stack.c; or null */
    _Atomic uint64_t *counts;        /* process/counters.c: its own, from its first call on; or null */
    size_t log_length;               /* state/driver_log.c */
    uint32_t followers;              /* the bits of the checks that want NOTICE_RESULT for each of its calls */
    bool is_in_own_call; /* process/driver.h: what the driver logs now explains nothing that the program did */
} this_thread;
