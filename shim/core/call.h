/* A CUDA call in progress. */
#pragma once

#include <errno.h>

#include "api/args.h"
#include "core/base.h"

struct call;

/* Does what a function needs beyond checking its result. It makes the real call with call_real. */
typedef int call_handler(struct call *call);

typedef const char *error_text_function(int code);

/* One real function, with what is known of it. */
struct hook {
    const struct api_function *function;
    void *real;
    bool transparent;                /* jump to `real` and check nothing */
    bool per_thread;                 /* stream 0 means the calling thread's own stream */
    int8_t stream_index;             /* of the argument that is a stream, or -1 */
    uint8_t variant;                 /* tells apart the functions that share a handler */
    call_handler *handler;           /* or null */
    error_text_function *error_text; /* that runtime's cudaGetErrorString, or null */
};

struct call {
    const struct hook *hook;
    const struct api_args *args;
    struct call *outermost; /* the call that the program made; this one, unless the runtime made it underneath */
    int saved_errno;        /* while a handler runs */

    /* What the calls underneath tell the outermost one. */
    int fault;           /* a sticky code that one of them returned */
    bool found_error;    /* its handler reported one, though the call may have succeeded */
    void *failed_kernel; /* the handle of the kernel that could not be launched */
};

int call_with_args(void *function, const struct api_args *args, size_t stack_words); /* invoke.S */

/* Makes the real call. errno passes to it and back as if we were not there. */
static inline int call_real(struct call *call) {
    errno = call->saved_errno;
    int code = call_with_args(call->hook->real, call->args, call->hook->function->stack_words);
    call->saved_errno = errno;
    return code;
}

static inline const char *call_name(const struct call *call) { return api_call(call->hook->function); }
static inline uint64_t call_word(const struct call *call, int index) { return args_word(call->args, index); }
static inline void *call_pointer(const struct call *call, int index) { return args_pointer(call->args, index); }
