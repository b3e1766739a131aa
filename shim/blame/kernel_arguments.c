#include "blame/kernel_arguments.h"

#include "util/scratch.h"

#define SIGNED "@(?(signed )char|short|int|long?( long))"
#define UNSIGNED "@(bool|unsigned @(char|short|int|long?( long)))"

static struct arg decode(const char *type, const char *bytes, size_t size) {
    struct arg arg = {.type = size > sizeof arg.number ? ARG_OPAQUE : ARG_POINTER};
    if (arg.type == ARG_OPAQUE || size == 0) return arg;
    memcpy(&arg.number, bytes, size);
    if (glob_matches(UNSIGNED, type)) {
        arg.type = ARG_UNSIGNED;
    } else if (glob_matches(SIGNED, type)) {
        unsigned unused_bits = 64 - 8 * size;
        arg.type = ARG_SIGNED;
        arg.number = (uint64_t)((int64_t)(arg.number << unused_bits) >> unused_bits);
    } else if (glob_matches("@(float|double)", type)) {
        float narrow;
        memcpy(&narrow, &arg.number, sizeof narrow);
        arg.type = ARG_FLOAT;
        if (size == sizeof narrow) arg.real = narrow;
    }
    return arg;
}

const struct arg *kernel_arguments_decode(const struct kernel *kernel, const char *bytes, size_t *count) {
    const char *types[PARAMETERS_MAX];
    kernel_parameter_types(kernel, types);
    struct arg *args = scratch_alloc(kernel->parameter_count * sizeof *args);
    *count = args ? kernel->parameter_count : 0;
    for (size_t i = 0; i < *count; i++) {
        args[i] = decode(types[i], bytes + kernel->parameters[i].offset, kernel->parameters[i].size);
    }
    return args;
}
