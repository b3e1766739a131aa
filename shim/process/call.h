/* A CUDA call in progress. */
#pragma once

#include <errno.h>

#include "process/args.h"
#include "util/base.h"

struct call;
struct op;

/* Does what a function needs beyond checking its result. It makes the real call with call_real. */
typedef int call_handler(struct call *call);

/* A check's part in an operation; see checks/op.h. */
typedef int op_handler(struct op *op);

/* Functions of the runtime that a hook belongs to, which leave its last error alone. Either can be null. */
struct runtime_queries {
    const char *(*error_text)(int code);
    int (*version)(int *version);
};

/* One real function, with what is known of it. */
struct hook {
    const struct api_function *function;
    void *real;
    bool transparent; /* jump to `real` and check nothing */
    bool is_plain;    /* it has no handler and no stack words, and is not traced */
    uint8_t stack_words;
    bool per_thread;          /* stream 0 means the calling thread's own stream */
    int8_t stream_index;      /* of the argument that is a stream, or -1 */
    uint8_t variant;          /* tells apart the functions that share a tracker */
    uint8_t op, form;         /* an enum op_kind, and how this function spells it */
    call_handler *handler;    /* the tracker, or what runs the chain; or null */
    op_handler *const *chain; /* of the checks that watch it; or null */
    call_handler *tracker;    /* of state/; or null */
    struct runtime_queries runtime;
};

struct call {
    const struct hook *hook;
    const struct api_args *args;
    struct call *outermost; /* the call that the program made; this one, unless the runtime made it underneath */
    int saved_errno;        /* while a handler runs */

    /* What the calls underneath tell the outermost one. */
    int fault;                     /* a sticky code that one of them returned */
    bool found_error;              /* its handler reported one, though the call may have succeeded */
    const struct refusal *refusal; /* see state/refusals.h; or null */
};

ALWAYS_INLINE static int hook_forward(const struct hook *hook, const struct api_args *args, size_t stack_words) {
    return args_forward(hook->real, args, stack_words);
}

/* Makes the real call. errno passes to it and back as if we were not there. */
static inline int call_real(struct call *call) {
    errno = call->saved_errno;
    int code = hook_forward(call->hook, call->args, call->hook->stack_words);
    call->saved_errno = errno;
    return code;
}

/* A copy of the arguments of a call that takes only integers and pointers. */
struct changed_args {
    struct api_args args;
    uint64_t stack[ARGS_MAX];
};

static inline void call_copy_args(const struct call *call, struct changed_args *changed) {
    changed->args = *call->args;
    changed->args.stack = memcpy(changed->stack, call->args->stack, call->hook->stack_words * sizeof(uint64_t));
}

static inline void call_change_arg(struct changed_args *changed, int index, uint64_t word) {
    *(index < ARGS_INTEGER_REGISTERS ? &changed->args.integers[index]
                                     : &changed->stack[index - ARGS_INTEGER_REGISTERS]) = word;
}

static inline int call_real_changed(struct call *call, const struct changed_args *changed) {
    errno = call->saved_errno;
    int code = hook_forward(call->hook, &changed->args, call->hook->stack_words);
    call->saved_errno = errno;
    return code;
}

/* The real call with one argument replaced. */
static inline int call_real_with(struct call *call, int index, uint64_t word) {
    struct changed_args changed;
    call_copy_args(call, &changed);
    call_change_arg(&changed, index, word);
    return call_real_changed(call, &changed);
}

static inline const char *call_name(const struct call *call) { return api_call(call->hook->function); }
static inline bool call_reads_last_error(const struct call *call) {
    return strcmp(call_name(call), "cudaGetLastError") == 0 || strcmp(call_name(call), "cudaPeekAtLastError") == 0;
}

static inline uint64_t call_word(const struct call *call, int index) { return args_word(call->args, index); }
static inline void *call_pointer(const struct call *call, int index) { return args_pointer(call->args, index); }
