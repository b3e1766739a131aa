/* The order of all locks, which a build with CHECK_LOCKS asserts.
 *
 * A thread may block on a lock only if all that it holds have earlier ranks. It may try any lock, or wait for any
 * within a limit, since that cannot deadlock. A lock that it got that way counts as held like any other.
 *
 * A signal handler is not held to the rules, since it has no say in what the code that it interrupted holds. */
#pragma once

#include "util/base.h"

/* A check picks one of the three ranks that begin with RANK_CHECK. */
enum lock_rank {
    RANK_CHECK_CALL,  /* a check's state for the length of a call: it is held around op_next */
    RANK_CHECK_WORK,  /* a check's state while it calls CUDA, uses state/ or reports */
    RANK_STREAM,      /* the order of the work on one stream (state/streams.h) */
    RANK_OWN_CALLS,   /* the streams and contexts that our own calls use (state/own_calls.h) */
    RANK_GLOBAL,      /* all shared state that has no lock of its own (process/lock.h); its holder may take it again */
    RANK_ALLOCATIONS, /* the table of allocations (state/allocations.c) */
    RANK_EVENTS,      /* the tables of events (state/events.c) */
    RANK_HISTORY,     /* the history of one stream (state/history.h) */
    RANK_CHECK_DATA,  /* a check's state while it uses nothing of ours that takes a lock */
    RANK_PEEK,        /* the pipe through which memory is read (process/peek.c) */
    RANK_SIGNALS,     /* the actions of the signals that we watch (process/signal_watch.c) */
    RANK_COUNT,
};

#ifdef CHECK_LOCKS
#define IF_CHECKING_LOCKS(statement) statement
#else
#define IF_CHECKING_LOCKS(statement) ((void)0)
#endif

/* The global lock is held, or is not, while the thread does `what`. */
#define ASSERT_LOCKED(what) IF_CHECKING_LOCKS(lock_ranks_expect_global(true, what))
#define ASSERT_UNLOCKED(what) IF_CHECKING_LOCKS(lock_ranks_expect_global(false, what))

/* Call the rest inside IF_CHECKING_LOCKS. `file` is the one that takes the lock, and names it in a message. */
void lock_ranks_will_block(enum lock_rank rank, const char *file);
void lock_ranks_taken(enum lock_rank rank, const char *file);
void lock_ranks_released(enum lock_rank rank);
void lock_ranks_expect_global(bool is_held, const char *what);

/* A forked child holds no lock but the global one. */
void lock_ranks_forget(void);

/* Writes the message and aborts, unless this is a signal handler. */
void lock_ranks_fail(const char *format, ...) PRINTF_LIKE(1, 2);
