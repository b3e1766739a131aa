#include "process/lock.h"

#include "arch/convention.h"
#include "process/fork_guard.h"
#include "process/mutex.h"
#include "util/scratch.h"

static struct mutex mutex = {RANK_GLOBAL, PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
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
    mutex_lock(&mutex);
    entered();
}

bool lock_acquire_within(int seconds) {
    fork_guard_enter();
    bool is_taken = mutex_lock_within(&mutex, seconds);
    (is_taken ? entered : fork_guard_leave)();
    return is_taken;
}

void lock_release(void) {
    if (--depth == 0) pthread_setcancelstate(saved_cancel_state, NULL);
    mutex_unlock(&mutex);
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

#ifdef CHECK_LOCKS
static bool has_run; /* in this process: a forked child can inherit the scratch memory of another thread */

static void expect_no_scratch(void) {
    struct scratch_mark mark = scratch_mark();
    if (has_run && (mark.first_used || mark.mapping)) lock_ranks_fail("scratch memory was taken outside lock_run");
    has_run = true;
}
#endif

void lock_run(void (*work)(void *), void *data) {
    lock_acquire();
    if (running) {
        work(data);
    } else {
        IF_CHECKING_LOCKS(expect_no_scratch());
        running = true;
        call_on_stack(work, data, work_stack + sizeof work_stack);
        scratch_reset();
        running = false;
    }
    lock_release();
}

/* The child's thread has another id than the owner's, so it cannot unlock. */
static void renew_in_child(void) {
    mutex.inner = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    for (unsigned i = 0; i < depth; i++) pthread_mutex_lock(&mutex.inner);
    IF_CHECKING_LOCKS(has_run = false);
}

IN_FORKED_CHILD(renew_in_child)
