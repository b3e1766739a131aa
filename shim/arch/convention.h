/* The calling convention. The processor's folder defines:
 *
 *   args_forward       call_with_args, inline for the usual shapes
 *   call_with_result   calls a method that takes an int and returns a large struct, whose size need not be known
 *   entry_with_result  for a function that takes the place for such a result first and returns it: where to jump in
 *                      place of that method, with the function as the far jump's number
 */
#pragma once

#include "arch/abi.h"
#include "util/base.h"

/* A call's arguments as the gate keeps them. The offsets in functions.def count from its start, and go on into the
 * stack at the offset of `stack`. gate.S, invoke.S and scripts/generate_api.py count on this layout. */
struct api_args {
    uint64_t integers[ARGS_INTEGER_REGISTERS];
    double floats[2];
    const uint64_t *stack;
    uintptr_t caller; /* the return address */
};

int call_with_args(void *function, const struct api_args *args, size_t stack_words);
void call_on_stack(void (*work)(void *), void *data, void *stack_top);

#include "cpu_convention.h"

/* The argument at `index`, for a function whose arguments up to there are all integers or pointers. */
static inline uint64_t args_word(const struct api_args *args, int index) {
    return index < ARGS_INTEGER_REGISTERS ? args->integers[index] : args->stack[index - ARGS_INTEGER_REGISTERS];
}

static inline void *args_pointer(const struct api_args *args, int index) { return (void *)args_word(args, index); }
