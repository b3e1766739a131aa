#include <criterion/criterion.h>
#include <stdarg.h>

#include "arch/convention.h"

/* How many of its arguments are their own numbers. */
static int count_in_order(float first, float second, long count, ...) {
    va_list rest;
    va_start(rest, count);
    int found = 1;
    while (found < count && va_arg(rest, long) == found) found++;
    va_end(rest);
    bool is_aligned = (uintptr_t)__builtin_frame_address(0) % 16 == 0;
    return first == 1.5F && second == -2.0F && is_aligned ? found : 0;
}

Test(convention, any_number_of_words_on_the_stack_is_passed_on) {
    uint64_t words[ARGS_INTEGER_REGISTERS + 9];
    for (size_t i = 0; i < COUNT_OF(words); i++) words[i] = i;
    struct api_args args = {.stack = words + ARGS_INTEGER_REGISTERS};
    memcpy(args.integers, words, sizeof args.integers);
    memcpy(&args.floats[0], &(float){1.5F}, sizeof(float));
    memcpy(&args.floats[1], &(float){-2.0F}, sizeof(float));
    for (size_t on_stack = 0; on_stack <= 9; on_stack++) {
        args.integers[0] = ARGS_INTEGER_REGISTERS + on_stack;
        cr_assert_eq(args_forward(count_in_order, &args, on_stack), args.integers[0]);
        cr_assert_eq(call_with_args(count_in_order, &args, on_stack), args.integers[0]);
    }
}
