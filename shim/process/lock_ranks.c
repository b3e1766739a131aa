#include "process/lock_ranks.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <unwind.h>

static THREAD_LOCAL struct held {
    unsigned count;
    const char *file; /* of the first */
} held[RANK_COUNT];

void lock_ranks_will_block(enum lock_rank rank, const char *file) {
    if (rank == RANK_GLOBAL && held[rank].count) return;
    for (enum lock_rank other = rank; other < RANK_COUNT; other++) {
        if (!held[other].count) continue;
        lock_ranks_fail("the lock of %s (rank %d) is taken under the lock of %s (rank %d)", file, rank,
                        held[other].file, other);
    }
}

void lock_ranks_taken(enum lock_rank rank, const char *file) {
    if (held[rank].count++ == 0) held[rank].file = file;
}

/* A forked child can release a lock that was forgotten. */
void lock_ranks_released(enum lock_rank rank) {
    if (held[rank].count) held[rank].count--;
}

void lock_ranks_expect_global(bool is_held, const char *what) {
    if (is_held != (held[RANK_GLOBAL].count > 0))
        lock_ranks_fail("%s is called %s the global lock", what, is_held ? "without" : "under");
}

void lock_ranks_forget(void) {
    for (enum lock_rank rank = 0; rank < RANK_COUNT; rank++) {
        if (rank != RANK_GLOBAL) held[rank].count = 0;
    }
}

static _Unwind_Reason_Code find_signal(struct _Unwind_Context *context, void *is_interrupted) {
    _Unwind_GetIPInfo(context, is_interrupted);
    return *(int *)is_interrupted ? _URC_END_OF_STACK : _URC_NO_REASON;
}

__attribute__((weak)) void __tsan_init(void);

/* TSan puts a signal off and then calls its handler as a plain function, with all signals blocked. */
static bool is_in_signal_handler(void) {
    sigset_t mask;
    if (__tsan_init && pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, SIGTERM)) return true;
    int is_interrupted = 0;
    _Unwind_Backtrace(find_signal, &is_interrupted);
    return is_interrupted;
}

void lock_ranks_fail(const char *format, ...) {
    if (is_in_signal_handler()) return;
    char text[512];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    dprintf(STDERR_FILENO, "cudacheck: internal error: %s\n", text);
    abort();
}
