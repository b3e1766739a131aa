/* A thread's stack can be just large enough for CUDA alone. Its calls then run on a spare one. */
#pragma once

#include "core/base.h"

enum { SPARE_STACK_BYTES = 256 << 10 };

/* The thread's spare stack, or null. */
extern THREAD_LOCAL void *spare_stack;

/* Below this address the thread's stack may be short. */
extern THREAD_LOCAL uintptr_t spare_stack_limit;

static inline bool spare_stack_may_be_needed(const void *frame) { return (uintptr_t)frame < spare_stack_limit; }

static inline bool spare_stack_holds(const void *frame) {
    return spare_stack && (uintptr_t)frame - (uintptr_t)spare_stack < SPARE_STACK_BYTES;
}

/* The top of the thread's spare stack. Null if the frame has room below it, is on some other stack, or memory ran out.
 */
RARE void *spare_stack_for(const void *frame);
