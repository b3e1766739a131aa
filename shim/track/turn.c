#include "track/turn.h"

#include <pthread.h>
#include <stdatomic.h>

#include "core/base.h"
#include "core/fork_guard.h"

static const long long NANOSECONDS = 1000000000;

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static atomic_llong taken_at; /* 0 until its holder has set it */

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME_COARSE, &time);
    return time.tv_sec * NANOSECONDS + time.tv_nsec;
}

bool turn_take(void) {
    for (;;) {
        long long since = taken_at;
        long long deadline = (since ? since : now()) + NANOSECONDS;
        if (pthread_mutex_timedlock(&turn, &(struct timespec){deadline / NANOSECONDS, deadline % NANOSECONDS}) == 0) {
            taken_at = now();
            return true;
        }
        if (since && taken_at == since) return false;
    }
}

void turn_give_back(void) {
    taken_at = 0;
    pthread_mutex_unlock(&turn);
}

static void renew(void) {
    turn = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    taken_at = 0;
}

IN_FORKED_CHILD(renew)
