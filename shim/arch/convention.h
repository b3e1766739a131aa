/* The calling convention. The processor's folder defines:
 *
 *   struct api_args  a call's arguments as the gate keeps them: ARGS_INTEGER_REGISTERS `integers`, then `floats`, a
 *                    pointer to those on the `stack`, and the return address, `caller`. The offsets in functions.def
 *                    count from its start, and go on into the stack at the offset of `stack`.
 *   RESULT_ADDRESS_IS_FIRST  whether the place for a large result is passed as a first argument, and returned
 *   args_forward     call_with_args, inline for the usual shapes
 */
#pragma once

#include "util/base.h"

struct api_args;

int call_with_args(void *function, const struct api_args *args, size_t stack_words);
void call_on_stack(void (*work)(void *), void *data, void *stack_top);

#include "cpu_convention.h"

/* The argument at `index`, for a function whose arguments up to there are all integers or pointers. */
static inline uint64_t args_word(const struct api_args *args, int index) {
    return index < ARGS_INTEGER_REGISTERS ? args->integers[index] : args->stack[index - ARGS_INTEGER_REGISTERS];
}

static inline void *args_pointer(const struct api_args *args, int index) { return (void *)args_word(args, index); }
