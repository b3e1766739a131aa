/* Return addresses: cheap to take, and turned into frames only for a new finding. */
#pragma once

#include "util/base.h"

enum { RAW_STACK_DEPTH = 64 };

struct raw_stack {
    uint64_t hash;    /* equal only for the same addresses in the same modules */
    uint64_t modules; /* of a stack that is kept: a hash of the modules that held its addresses; else 0 */
    size_t depth;
    uintptr_t addresses[RAW_STACK_DEPTH]; /* inside each call instruction, innermost first */
};

/* The calling thread's stack, without cudacheck's own frames. */
void stack_capture(struct raw_stack *stack);

/* In a signal handler: the same, from the instruction that was interrupted on. */
void stack_capture_from(struct raw_stack *stack, uintptr_t instruction);

/* stack_capture without the frames that lie below `floor` on the thread's stack, and with the place there of each
 * frame's return address: null where a signal made the frame. */
void stack_capture_slots(struct raw_stack *stack, const void *floor, const uintptr_t *slots[RAW_STACK_DEPTH]);

enum interruption { INTERRUPTED_NOTHING, INTERRUPTED_PROGRAM, INTERRUPTED_CUDA };

/* Whether the thread is in a signal handler, and if so, whether the signal came inside CUDA or cudacheck. */
enum interruption stack_interruption(void);

/* A copy that lasts, is shared between equal stacks and ends after `depth` addresses. Null if there is no room. */
const struct raw_stack *stack_keep(const struct raw_stack *stack);

/* Whether one of the stack's modules was unloaded since it was kept, so that its addresses mean nothing. */
bool stack_is_stale(const struct raw_stack *stack);
