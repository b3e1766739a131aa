/* The arguments of a call: as the caller passed them, and by name. The program's pointers are never followed. */
#pragma once

#include "api/api.h"
#include "arch/convention.h"

enum { ARGS_MAX = 20 };

enum arg_type { ARG_POINTER, ARG_SIGNED, ARG_UNSIGNED, ARG_FLOAT, ARG_CONSTANT, ARG_DIM3, ARG_OPAQUE };

struct arg {
    char name[48];
    enum arg_type type;
    union {
        uint64_t number; /* also a pointer; sign-extended for ARG_SIGNED; where an opaque one lies during the call */
        double real;
        const char *constant;
        uint32_t dim3[3];
    };
};

/* The columns of functions.def, for this processor. */
const char *args_params(const struct api_function *function);
uint8_t args_stack_words(const struct api_function *function);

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
