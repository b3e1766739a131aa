/* The arguments of a call: as the caller passed them, and by name. Pointers are never followed. */
#pragma once

#include "api/api.h"

enum { ARGS_INTEGER_REGISTERS = 6, ARGS_MAX = 20 };

/* Filled by arch/x86_64/gate.S. The offsets in functions.def count from its start, and go on into `stack` at 64. */
struct api_args {
    uint64_t integers[ARGS_INTEGER_REGISTERS];
    double floats[2];
    const uint64_t *stack;
    uintptr_t caller; /* the return address */
};

enum arg_type { ARG_POINTER, ARG_SIGNED, ARG_UNSIGNED, ARG_FLOAT, ARG_CONSTANT, ARG_DIM3, ARG_OPAQUE };

struct arg {
    char name[48];
    enum arg_type type;
    union {
        uint64_t number; /* also a pointer; sign-extended for ARG_SIGNED */
        double real;
        const char *constant;
        uint32_t dim3[3];
    };
};

/* The argument at `index`, for a function whose arguments up to there are all integers or pointers. */
static inline uint64_t args_word(const struct api_args *args, int index) {
    return index < ARGS_INTEGER_REGISTERS ? args->integers[index] : args->stack[index - ARGS_INTEGER_REGISTERS];
}

static inline void *args_pointer(const struct api_args *args, int index) { return (void *)args_word(args, index); }

/* Returns how many arguments it wrote to `out`. */
size_t args_decode(const struct api_function *function, const struct api_args *args, struct arg out[ARGS_MAX]);

/* args_word for the parameter of this name, or 0. The bits above a narrow one are undefined. */
uint64_t args_named(const struct api_function *function, const struct api_args *args, const char *name);

/* The index that args_word takes for the parameter of this name, or -1. */
int args_index(const struct api_function *function, const char *name);

struct arg_text {
    char chars[96];
};

struct arg_text args_format(const struct arg *arg);

/* A grid or a block as people write it: "1280" or "(32, 40, 1)". */
struct arg_text args_format_extent(const uint32_t extent[3]);
