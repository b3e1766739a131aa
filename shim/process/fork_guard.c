#include "process/fork_guard.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "util/base.h"

static const double FORK_SECONDS = 2;
static const double HANDLERS_SECONDS = 0.01;
static const double WORK_SECONDS = 10;
static const double TURN_SECONDS = 0.1;
static const double NAP_SECONDS = 100e-6;

static struct child_step *child_steps;
static _Atomic double turn_ends_at;
static atomic_int threads_inside, threads_waiting, forks;
static atomic_int forks_in_our_hands; /* they wait for us or copy the process, and run no other library's handler */
static THREAD_LOCAL unsigned depth;
static THREAD_LOCAL bool is_counted;

/* A cancellation here would leave the counts wrong. */
static void nap(void) {
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    sleep_for(NAP_SECONDS);
    pthread_setcancelstate(cancel_state, NULL);
}

COLD static void give_way(void) {
    double start = seconds_now();
    double now = start;
    threads_waiting++;
    for (double last_in_our_hands = start; forks > 0 && now - start < FORK_SECONDS; now = seconds_now()) {
        if (forks_in_our_hands > 0) last_in_our_hands = now;
        if (now - last_in_our_hands > HANDLERS_SECONDS) break;
        threads_inside--;
        nap();
        threads_inside++;
    }
    turn_ends_at = now + (now - start < TURN_SECONDS ? now - start : TURN_SECONDS);
    threads_waiting--;
}

/* Forks that overlap would shut the other threads out for good. So those get about as long as they have waited. */
static void let_others_take_a_turn(void) {
    for (double start = seconds_now(), now = start; now - start < FORK_SECONDS; now = seconds_now()) {
        if (threads_waiting <= 0 && now >= turn_ends_at) return;
        nap();
    }
}

void fork_guard_enter(void) {
    if (depth++ > 0) return;
    threads_inside++;
    if (forks > 0) give_way();
    is_counted = true;
}

void fork_guard_leave(void) {
    if (depth == 1) {
        is_counted = false;
        threads_inside--;
    }
    depth--;
}

void fork_guard_atexit(void (*handler)(void)) {
    fork_guard_enter();
    atexit(handler);
    fork_guard_leave();
}

/* A signal handler can fork while its own thread is inside, or on its way in or out. */
static void wait_for_others(double seconds) {
    int itself = depth > 1;
    forks_in_our_hands++;
    for (double start = seconds_now(); threads_inside > itself && seconds_now() - start < seconds;) nap();
}

/* Here our work can still end: an allocator's handler has not taken its locks. The forking thread's own calls, from
 * other handlers, do not wait. */
static void before_other_handlers(void) {
    if (depth++ == 0) let_others_take_a_turn();
    forks++;
    wait_for_others(WORK_SECONDS);
    forks_in_our_hands--;
}

static void after_other_handlers(void) { wait_for_others(FORK_SECONDS); }

static void in_parent(void) {
    forks_in_our_hands--;
    forks--;
    depth--;
}

static void first_in_child(void) {
    threads_inside = is_counted;
    threads_waiting = forks = forks_in_our_hands = 0;
    for (const struct child_step *step = child_steps; step; step = step->next) step->run();
}

static void in_child(void) { depth--; }

void fork_guard_add_step(struct child_step *step) {
    step->next = child_steps;
    child_steps = step;
}

/* Handlers prepare a fork from the newest to the oldest, and run in the child from the oldest to the newest. */
void fork_guard_come_first(void) {
    static bool has_come;
    if (!has_come) pthread_atfork(after_other_handlers, NULL, first_in_child);
    has_come = true;
}

ON_LOAD static void watch_forks(void) {
    fork_guard_come_first();
    pthread_atfork(before_other_handlers, in_parent, in_child);
}
