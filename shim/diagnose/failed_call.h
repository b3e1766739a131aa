/* A failed call, as the explainers get it. */
#pragma once

#include "diagnose/explanation.h"

struct failed_call {
    const struct call *call;
    const char *name;
    int code;
    int runtime_version; /* or 0 */
    bool is_runtime;
    bool in_python;
    const struct gpu *gpu; /* of the thread's context, or null */
    size_t arg_count;
    struct arg args[ARGS_MAX];
};

/* The first argument whose name matches the glob: one that is a pointer, or one that is a number. Else null. */
const struct arg *failed_pointer(const struct failed_call *failed, const char *names);
const struct arg *failed_number(const struct failed_call *failed, const char *names);

static inline uint64_t value_or(const struct arg *arg, uint64_t absent) { return arg ? arg->number : absent; }

/* Its stream: null for the legacy one, or if it takes none. */
void *failed_stream(const struct failed_call *failed);

/* Names a function to call. A driver call can come from a runtime that we do not see, so it gets both names. */
struct phrase failed_advice(const struct failed_call *failed, const char *runtime_name, const char *driver_name);
