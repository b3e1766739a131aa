/* The two kinds of lock, each with a rank from process/lock_ranks.h. Neither needs a constructor to have run, and
 * CHECK_LOCKS does not change their layout. */
#pragma once

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "process/fork_guard.h"
#include "process/lock_ranks.h"

/* Zeroed, it is free and has the first rank. */
struct mutex {
    enum lock_rank rank;
    pthread_mutex_t inner;
};

/* Defines a static mutex that is free again in a forked child. */
#define STATIC_MUTEX(name, its_rank) STATIC_MUTEX_FROM(name, its_rank, PTHREAD_MUTEX_INITIALIZER)

/* The same with another of pthread's initializers. */
#define STATIC_MUTEX_FROM(name, its_rank, ...)       \
    static struct mutex name;                        \
    static void renew_##name(void) {                 \
        (name).inner = (pthread_mutex_t)__VA_ARGS__; \
        IF_CHECKING_LOCKS(lock_ranks_forget());      \
    }                                                \
    IN_FORKED_CHILD(renew_##name)                    \
    static struct mutex name = {its_rank, __VA_ARGS__}

static ALWAYS_INLINE void mutex_lock(struct mutex *mutex) {
    IF_CHECKING_LOCKS(lock_ranks_will_block(mutex->rank, __BASE_FILE__));
    pthread_mutex_lock(&mutex->inner);
    IF_CHECKING_LOCKS(lock_ranks_taken(mutex->rank, __BASE_FILE__));
}

static ALWAYS_INLINE void mutex_unlock(struct mutex *mutex) {
    IF_CHECKING_LOCKS(lock_ranks_released(mutex->rank));
    pthread_mutex_unlock(&mutex->inner);
}

static ALWAYS_INLINE bool mutex_try_lock(struct mutex *mutex) {
    if (pthread_mutex_trylock(&mutex->inner) != 0) return false;
    IF_CHECKING_LOCKS(lock_ranks_taken(mutex->rank, __BASE_FILE__));
    return true;
}

/* The deadline is by CLOCK_REALTIME. */
static inline bool mutex_lock_until(struct mutex *mutex, const struct timespec *deadline) {
    if (pthread_mutex_timedlock(&mutex->inner, deadline) != 0) return false;
    IF_CHECKING_LOCKS(lock_ranks_taken(mutex->rank, __BASE_FILE__));
    return true;
}

static inline bool mutex_lock_within(struct mutex *mutex, int seconds) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += seconds;
    return mutex_lock_until(mutex, &deadline);
}

/* For a short hold, or one in a signal handler. Zeroed, it is free. It is a single byte, so its user gives the rank. */
struct spin_lock {
    atomic_flag is_taken;
};

static ALWAYS_INLINE void spin_lock(struct spin_lock *lock, UNUSED enum lock_rank rank) {
    IF_CHECKING_LOCKS(lock_ranks_will_block(rank, __BASE_FILE__));
    while (UNLIKELY(atomic_flag_test_and_set_explicit(&lock->is_taken, memory_order_acquire))) sched_yield();
    IF_CHECKING_LOCKS(lock_ranks_taken(rank, __BASE_FILE__));
}

static ALWAYS_INLINE void spin_unlock(struct spin_lock *lock, UNUSED enum lock_rank rank) {
    IF_CHECKING_LOCKS(lock_ranks_released(rank));
    atomic_flag_clear_explicit(&lock->is_taken, memory_order_release);
}
