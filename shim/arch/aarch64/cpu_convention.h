/* What arch/convention.h lists, for AAPCS64. */
#pragma once

/* The usual shapes, which include cudaLaunchKernel's and cuLaunchKernel's, take no frame of their own. */
ALWAYS_INLINE static int args_forward(void *function, const struct api_args *args, size_t stack_words) {
    int (*real)(double, double, ...) = function;
    const uint64_t *stack = args->stack;
#define REGISTERS                                                                                                 \
    args->floats[0], args->floats[1], args->integers[0], args->integers[1], args->integers[2], args->integers[3], \
        args->integers[4], args->integers[5], args->integers[6], args->integers[7]
    if (stack_words == 0) return real(REGISTERS);
    if (stack_words == 3) return real(REGISTERS, stack[0], stack[1], stack[2]);
#undef REGISTERS
    return call_with_args(function, args, stack_words);
}

/* The place for a large result comes in x8. */
void call_with_result(void *result, void *object, int number, void *function);

extern const char put_result_first[];
static inline const void *entry_with_result(UNUSED const void *function) { return put_result_first; }
