/* A failed call, as the explainers get it. */
#pragma once

#include "diagnose/explanation.h"

struct failed_call {
    const struct call *call;
    const char *name;
    int code;
    const struct raw_stack *stack;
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

/* The argument of any type whose name matches the glob, or null. */
const struct arg *failed_argument(const struct failed_call *failed, const char *names);

/* The number behind an argument, even if that is an enum's constant. */
uint64_t failed_value(const struct failed_call *failed, const struct arg *arg);

/* The same for the first whose name matches, or 0. */
uint64_t failed_word(const struct failed_call *failed, const char *names);

/* Copies what that argument points to. False if it cannot be read. */
bool failed_read(const struct failed_call *failed, const char *names, void *to, size_t size);

static inline bool failed_is(const struct failed_call *failed, const char *calls) {
    return glob_matches(calls, failed->name);
}

/* Names a constant or a field, which the caller can only have written in the way of its own API. */
static inline const char *failed_spelling(const struct failed_call *failed, const char *in_runtime,
                                          const char *in_driver) {
    return failed->is_runtime ? in_runtime : in_driver;
}
