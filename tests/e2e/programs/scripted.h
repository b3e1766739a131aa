/* Calls that the fake driver fails on demand. A comment "// says CAUSE: GLOB" is about the finding from the next line:
 * its cause, or "none", and a part of its message and hint. "likely" before the cause is its likelihood. The codes are
 * those that the real driver gives in tests/gpu/cases_causes_*.cu. */
#pragma once

#include "api/memory_abi.h"
#include "kernels.h"

typedef int any_function();

static inline any_function *scripted(const char *name, int code) {
    void *function = NULL;
    DRIVER(cuGetProcAddress_v2)(name, &function, 13000, FAKE_SCRIPTED, NULL);
    DRIVER(fake_will_return)(code);
    return (any_function *)function;
}

#define RETURNS(code, name, ...) scripted(#name, code)(__VA_ARGS__)
#define RUNTIME_RETURNS(code, name, ...) (fake_runtime_will_return(code), name(__VA_ARGS__))

/* The handle that the call writes to its first argument. */
#define MAKE(name, ...)                                       \
    ({                                                        \
        void *made;                                           \
        RETURNS(FAKE_MAKES_HANDLE, name, &made, __VA_ARGS__); \
        made;                                                 \
    })

#define RESULT (&(uint64_t){0})

static inline char *allocated(size_t size) {
    void *block = NULL;
    cudaMalloc(&block, size);
    return block;
}
