#include <criterion/criterion.h>

#include "process/args.h"

Test(args, the_upper_half_of_a_register_is_ignored) {
    struct arg args[ARGS_MAX];
    args_decode(api_find_symbol("cudaSetDevice", 13), &(struct api_args){.integers = {0x12345678fffffffe}}, args);
    cr_assert_str_eq(args_format(&args[0]).chars, "-2");
}

Test(args, structs_span_registers_and_later_arguments_are_on_the_stack) {
    const uint64_t words[] = {0, 2ULL << 32 | 1, 3, 5ULL << 32 | 4, 6, 0, 48, 0xabc};
    struct api_args raw = {.stack = words + ARGS_INTEGER_REGISTERS};
    memcpy(raw.integers, words, sizeof raw.integers);
    const struct api_function *launch = api_find_symbol("cudaLaunchKernel", 12);
    struct arg args[ARGS_MAX];
    args_decode(launch, &raw, args);
    cr_assert_str_eq(args_format(&args[2]).chars, "(4, 5, 6)");
    cr_assert_eq(args_named(launch, &raw, "sharedMem"), 48);
    cr_assert_str_eq(args_format(&args[5]).chars, "0xabc");
}
