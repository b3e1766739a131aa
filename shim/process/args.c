#include "process/args.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arch/abi.h"

static const struct params_text {
#define FUNCTION(symbol, call, major, since, stack_words, params) char symbol##_##major[sizeof(params)];
#include "api/functions.def"
#undef FUNCTION
} params_text = {
#define FUNCTION(symbol, call, major, since, stack_words, params) params,
#include "api/functions.def"
#undef FUNCTION
};

static const struct signature {
    uint32_t params_at : 24, stack_words : 8;
} signatures[API_COUNT] = {
#define FUNCTION(symbol, call, major, since, stack_words, params) \
    {offsetof(struct params_text, symbol##_##major), stack_words},
#include "api/functions.def"
#undef FUNCTION
};

const char *args_params(const struct api_function *function) {
    return (const char *)&params_text + signatures[function - api_functions].params_at;
}

uint8_t args_stack_words(const struct api_function *function) {
    return signatures[function - api_functions].stack_words;
}

static const void *locate(const struct api_args *args, size_t offset) {
    const size_t stack_at = offsetof(struct api_args, stack);
    return offset < stack_at ? (const char *)args + offset : (const char *)args->stack + (offset - stack_at);
}

/* The bits of a register above a narrow argument are undefined. */
static uint64_t read_integer(const void *from, unsigned bits, bool is_signed) {
    uint64_t value = 0;
    memcpy(&value, from, bits / 8);
    bool negative = is_signed && bits < 64 && value >> (bits - 1);
    return negative ? value | UINT64_MAX << bits : value;
}

static void decode(struct arg *arg, const char *type, const void *from) {
    if (strcmp(type, "pointer") == 0) {
        arg->type = ARG_POINTER;
        arg->number = read_integer(from, 64, false);
    } else if (strcmp(type, "float") == 0) {
        arg->type = ARG_FLOAT;
        arg->real = *(const float *)from;
    } else if (strcmp(type, "dim3") == 0) {
        arg->type = ARG_DIM3;
        memcpy(arg->dim3, from, sizeof arg->dim3);
    } else if (strcmp(type, "opaque") == 0) {
        arg->type = ARG_OPAQUE;
        arg->number = (uintptr_t)from;
    } else if (type[0] == 'i' || type[0] == 'u') {
        arg->type = type[0] == 'i' ? ARG_SIGNED : ARG_UNSIGNED;
        arg->number = read_integer(from, (unsigned)strtoul(type + 1, NULL, 10), arg->type == ARG_SIGNED);
    } else {
        arg->type = ARG_SIGNED;
        arg->number = read_integer(from, 32, true);
        const char *constant = api_constant(type, (int)arg->number);
        if (constant) {
            arg->type = ARG_CONSTANT;
            arg->constant = constant;
        }
    }
}

size_t args_decode(const struct api_function *function, const struct api_args *args, struct arg out[ARGS_MAX]) {
    const char *rest = args_params(function);
    size_t count = 0;
    char type[48];
    int used;
    while (count < ARGS_MAX && sscanf(rest, " %47[^=]=%47[^@]@%n", out[count].name, type, &used) == 2) {
        char *end;
        const void *from = locate(args, strtoul(rest + used, &end, 10));
        if (*end == '>') from = *(const char *const *)from + strtoul(end + 1, &end, 10);
        decode(&out[count++], type, from);
        rest = end;
    }
    return count;
}

uint64_t args_named(const struct api_function *function, const struct api_args *args, const char *name) {
    int index = args_index(function, name);
    return index < 0 ? 0 : args_word(args, index);
}

int args_index(const struct api_function *function, const char *name) {
    const char *params = args_params(function);
    for (const char *at = params; (at = strstr(at, name)); at++) {
        if ((at > params && at[-1] != ' ') || at[strlen(name)] != '=') continue;
        size_t offset = strtoul(strchr(at, '@') + 1, NULL, 10);
        size_t floats = offset < offsetof(struct api_args, stack) ? 0 : sizeof((struct api_args *)0)->floats;
        return (int)((offset - floats) / sizeof(uint64_t));
    }
    return -1;
}

struct arg_text args_format(const struct arg *arg) {
    struct arg_text text = {"{...}"};
    const size_t size = sizeof text.chars;
    switch (arg->type) {
    case ARG_POINTER:
        snprintf(text.chars, size, "0x%" PRIx64, arg->number);
        break;
    case ARG_SIGNED:
        snprintf(text.chars, size, "%" PRId64, (int64_t)arg->number);
        break;
    case ARG_UNSIGNED:
        snprintf(text.chars, size, "%" PRIu64, arg->number);
        break;
    case ARG_FLOAT:
        snprintf(text.chars, size, "%g", arg->real);
        break;
    case ARG_CONSTANT:
        snprintf(text.chars, size, "%s", arg->constant);
        break;
    case ARG_DIM3:
        snprintf(text.chars, size, "(%u, %u, %u)", arg->dim3[0], arg->dim3[1], arg->dim3[2]);
        break;
    case ARG_OPAQUE:
        break;
    }
    return text;
}

struct arg_text args_format_extent(const uint32_t extent[3]) {
    if (extent[1] == 1 && extent[2] == 1) return args_format(&(struct arg){.type = ARG_UNSIGNED, .number = extent[0]});
    return args_format(&(struct arg){.type = ARG_DIM3, .dim3 = {extent[0], extent[1], extent[2]}});
}
