/* An operation: what a driver call asks for, whichever of its many spellings the program used. */
#pragma once

#include "diagnose/transfer.h"
#include "state/allocations.h"
#include "state/contexts.h"
#include "state/launch.h"

enum op_kind {
    OP_INIT,
    OP_CREATE_CONTEXT, /* or retain a primary one */
    OP_LOAD_MODULE,
    OP_ALLOCATE,
    OP_FREE,
    OP_COPY,
    OP_MEMSET,
    OP_LAUNCH,      /* of a kernel or a graph */
    OP_INSTANTIATE, /* a graph */
    OP_RECORD,      /* an event */
    OP_WAIT,        /* a stream waits for an event */
    OP_SYNCHRONIZE, /* the host waits, or asks whether it would have to */
    OP_COUNT,
    OP_OTHER = OP_COUNT,
};

enum free_kind { FREE_DEVICE, FREE_HOST, FREE_IPC, FREE_MAPPING };

enum sync_scope { SYNC_CONTEXT, SYNC_STREAM, SYNC_EVENT };

/* What is marked as a result is set once op_next has succeeded. */
struct op {
    struct call *call;
    op_handler *const *next;
    void *stream;  /* resolved; the default stream, for a call that takes none. A launch has its own */
    bool is_async; /* the call takes a stream */
    union {
        struct {
            enum context_kind kind;
            void *handle; /* result */
        } context;
        struct {
            const void *image; /* or the path of its file */
            bool is_path;
        } module;
        struct allocation allocation; /* its kind and site; the rest is a result */
        struct {
            enum free_kind kind;
            uintptr_t address;
        } free;
        struct {
            struct launch *items;
            size_t count; /* 1, but for a launch on several devices */
        } launches;
        void *executable; /* result of OP_INSTANTIATE */
        void *event;      /* of OP_RECORD and OP_WAIT */
        struct {
            enum sync_scope scope;
            bool is_query;
            void *event; /* or null */
        } sync;
    };
};

/* Passes the operation on to the remaining checks, to state/ and to the driver, and returns its code. A handler may
 * call it again to retry. One that serves the operation without it must tell state/ itself. */
static inline int op_next(struct op *op) {
    op_handler *const *next = op->next++;
    int code = (*next)(op);
    op->next = next;
    return code;
}

/* The same with other arguments. */
static inline int op_next_changed(struct op *op, struct changed_args *changed) {
    struct call *call = op->call;
    struct call other = *call;
    other.args = &changed->args;
    op->call = &other;
    int code = op_next(op);
    op->call = call;
    call->saved_errno = other.saved_errno;
    return code;
}

/* The same with one argument replaced. */
static inline int op_next_with(struct op *op, int index, const void *pointer) {
    struct changed_args changed;
    call_copy_args(op->call, &changed);
    call_change_arg(&changed, index, (uintptr_t)pointer);
    return op_next_changed(op, &changed);
}

/* The `index`th transfer of a copy or a memset: only a batch has more than one. False if there is none. */
static inline bool op_transfer(const struct op *op, size_t index, struct transfer *transfer) {
    return transfer_of_call(op->call, op->call->hook->form, index, transfer);
}
