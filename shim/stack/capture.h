/* Return addresses: cheap to take, and turned into frames only for a new finding. */
#pragma once

#include "core/base.h"

enum { RAW_STACK_DEPTH = 64 };

struct raw_stack {
    uint64_t hash; /* equal only for the same addresses in the same modules */
    size_t depth;
    uintptr_t addresses[RAW_STACK_DEPTH]; /* inside each call instruction, innermost first */
};

/* The calling thread's stack, without cudacheck's own frames. */
void stack_capture(struct raw_stack *stack);

/* The same, in memory that lasts and is shared between equal stacks. Null if memory ran out. */
const struct raw_stack *stack_capture_lasting(void);
