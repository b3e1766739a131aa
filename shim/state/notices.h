/* What the checks hear of besides operations. Anyone may send one, but never under the lock, unless it says so. */
#pragma once

#include <stdatomic.h>

#include "process/call.h"

/* Each names the fields that it has. */
enum notice_kind {
    NOTICE_RESULT,        /* call, code, has_failed: the program's call did not succeed, or its thread is followed */
    NOTICE_DRIVER_LOGGED, /* function, code, log_length: a call underneath the program's failed, and the driver logged
                           */
    NOTICE_FIRST_WORK,    /* see notices_announce_work */
    NOTICE_FIRST_COPY,    /* see notices_announce_copy */
    NOTICE_SYNCHRONIZED,  /* call: we have waited for work, and met no fault */
    NOTICE_STALLED,       /* context, reason: work does not end, as after a fault; the reason says when that was seen */
    NOTICE_MARKS_REFUSED, /* reason; it can come under any lock, as can the next */
    NOTICE_PROGRESS_LOST, /* reason */
    NOTICE_NEW_STREAM,    /* stream, context: no other thread uses the record yet; under the lock */
    NOTICE_CONTEXT_ENDING, /* call, context, start: the call may be about to end it */
    NOTICE_CONTEXT_ENDED,  /* call, context: its allocations and streams are still known */
    NOTICE_UNLOADING,      /* call, module: its handles are about to mean nothing */
    NOTICE_UNLOADED,       /* call, module */
    NOTICE_BLAMING, /* call, code: a fault or a stray write is about to be reported. After a fault, call no CUDA. It can
                       come under a check's lock */
    NOTICE_PIECE_BORN,  /* piece, watch: a place for one check's pointer, or null if the piece is not kept */
    NOTICE_PIECE_ENDED, /* piece, watch: only for one that has such a pointer. The piece is null unless it was freed */
    NOTICE_FINAL_SYNC,  /* the process or a test is about to end, or to exec, and we have waited for its work */
    NOTICE_ABORTING,    /* under streamcheck, the program calls abort, outside CUDA and any signal handler */
    NOTICE_QUICK_EXIT,  /* these three can come in a signal handler, and after vfork */
    NOTICE_EXEC,
    NOTICE_EXEC_FAILED,
    NOTICE_COUNT,
};

struct notice {
    const struct call *call;
    struct context *context;
    struct stream *stream;
    const struct module_code *module;
    const struct api_function *function;
    const struct piece *piece;
    void *_Atomic *watch;
    const char *reason;
    int code;
    bool has_failed; /* and did not merely answer a query */
    size_t log_length;
    double start; /* by seconds_now: the waits of one call share a limit */
};

typedef void notice_handler(const struct notice *notice);

/* Call it under the lock. Handlers run in the order in which they were added, and none twice. */
void notices_listen(enum notice_kind kind, notice_handler *handler);

/* `notice` is null for a kind without fields. */
void notices_send(enum notice_kind kind, const struct notice *notice);

/* Whoever clears one gets its notice again. */
extern atomic_bool work_is_announced, copy_is_announced;

/* Call it after each launch, and whatever else lets the GPU write behind the program's back. */
static inline void notices_announce_work(void) {
    if (UNLIKELY(!work_is_announced) && !atomic_exchange(&work_is_announced, true))
        notices_send(NOTICE_FIRST_WORK, NULL);
}

/* Call it after each copy, memset or the like. */
static inline void notices_announce_copy(void) {
    if (UNLIKELY(!copy_is_announced) && !atomic_exchange(&copy_is_announced, true))
        notices_send(NOTICE_FIRST_COPY, NULL);
}
