#include "checks/sync/launch_lock.h"

#include <stdatomic.h>

#include "process/fork_guard.h"
#include "process/mutex.h"
#include "util/base.h"

static const long long NANOSECONDS = 1000000000;

STATIC_MUTEX(mutex, RANK_CHECK_CALL);
static atomic_llong taken_at; /* 0 until its holder has set it */

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME_COARSE, &time);
    return time.tv_sec * NANOSECONDS + time.tv_nsec;
}

bool launch_lock_acquire(void) {
    for (;;) {
        long long since = taken_at;
        long long deadline = (since ? since : now()) + NANOSECONDS;
        if (mutex_lock_until(&mutex, &(struct timespec){deadline / NANOSECONDS, deadline % NANOSECONDS})) {
            taken_at = now();
            return true;
        }
        if (since && taken_at == since) return false;
    }
}

void launch_lock_release(void) {
    taken_at = 0;
    mutex_unlock(&mutex);
}

static void forget(void) { taken_at = 0; }

IN_FORKED_CHILD(forget)
