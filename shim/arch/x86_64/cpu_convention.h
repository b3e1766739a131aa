/* What arch/convention.h lists, for the System V x86-64 ABI. */
#pragma once

/* CUDA runs deep enough to overflow the CPU's stack of return addresses, so each frame of ours costs a misprediction:
 * the usual shapes, which include cudaLaunchKernel's and cuLaunchKernel's, do without one more. */
ALWAYS_INLINE static int args_forward(void *function, const struct api_args *args, size_t stack_words) {
    int (*real)(double, double, ...) = function;
    const uint64_t *stack = args->stack;
#define REGISTERS                                                                                                 \
    args->floats[0], args->floats[1], args->integers[0], args->integers[1], args->integers[2], args->integers[3], \
        args->integers[4], args->integers[5]
    if (stack_words == 0) return real(REGISTERS);
    if (stack_words == 2) return real(REGISTERS, stack[0], stack[1]);
    if (stack_words == 5) return real(REGISTERS, stack[0], stack[1], stack[2], stack[3], stack[4]);
#undef REGISTERS
    return call_with_args(function, args, stack_words);
}

/* The place for a large result is a first argument. */
static inline void call_with_result(void *result, void *object, int number, void *function) {
    ((void *(*)(void *, void *, int))function)(result, object, number);
}

static inline const void *entry_with_result(const void *function) { return function; }
