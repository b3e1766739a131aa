/* A thread's stack can be just large enough for CUDA alone. Its calls then run on a spare one. */
#pragma once

#include "process/this_thread.h"

enum { SPARE_STACK_BYTES = 256 << 10 };

static inline bool spare_stack_may_be_needed(const void *frame) { return (uintptr_t)frame < this_thread.stack_limit; }

static inline bool spare_stack_holds(const void *frame) {
    return this_thread.spare_stack && (uintptr_t)frame - (uintptr_t)this_thread.spare_stack < SPARE_STACK_BYTES;
}

/* The top of the thread's spare stack. Null if the frame has room below it, is on some other stack, or memory ran out.
 */
COLD void *spare_stack_for(const void *frame);
