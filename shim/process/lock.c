#include "process/lock.h"

#include "arch/convention.h"
#include "process/fork_guard.h"
#include "util/base.h"
#include "util/scratch.h"

static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static THREAD_LOCAL unsigned depth;
static THREAD_LOCAL bool running;
static THREAD_LOCAL void (*after_release)(void);
static int saved_cancel_state;
static _Alignas(16) char work_stack[1 << 20];

static void entered(void) {
    if (depth++ == 0) pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved_cancel_state);
}

void lock_acquire(void) {
    fork_guard_enter();
    pthread_mutex_lock(&mutex);
    entered();
}

bool lock_mutex_within(pthread_mutex_t *any, int seconds) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += seconds;
    return pthread_mutex_timedlock(any, &deadline) == 0;
}

bool lock_acquire_within(int seconds) {
    fork_guard_enter();
    bool is_taken = lock_mutex_within(&mutex, seconds);
    (is_taken ? entered : fork_guard_leave)();
    return is_taken;
}

void lock_release(void) {
    if (--depth == 0) pthread_setcancelstate(saved_cancel_state, NULL);
    pthread_mutex_unlock(&mutex);
    fork_guard_leave();
    if (!after_release || depth > 0) return;
    void (*work)(void) = after_release;
    after_release = NULL;
    work();
}

bool lock_after_release(void (*work)(void)) {
    if (depth > 0) after_release = work;
    return depth > 0;
}

void lock_run(void (*work)(void *), void *data) {
    lock_acquire();
    if (running) {
        work(data);
    } else {
        running = true;
        call_on_stack(work, data, work_stack + sizeof work_stack);
        scratch_reset();
        running = false;
    }
    lock_release();
}

/* The child's thread has another id than the owner's, so it cannot unlock. */
static void renew_in_child(void) {
    mutex = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    for (unsigned i = 0; i < depth; i++) pthread_mutex_lock(&mutex);
}

IN_FORKED_CHILD(renew_in_child)
