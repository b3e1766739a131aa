/* A signal can come while its thread holds a lock of the driver's or of malloc's. So a handler only waits, within a
 * limit. The keeper, a thread of ours, starts another for the final sync, and waits for that and for the dump. */
#include "checks/fault/dump_hold.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

#include "checks/fault/driver_abort.h"
#include "checks/fault/dump_config.h"
#include "checks/fault/final_sync.h"
#include "coredump/dump_files.h"
#include "process/coverage.h"
#include "process/fork_guard.h"
#include "process/lock.h"
#include "process/own_thread.h"
#include "process/settings.h"
#include "process/signal_watch.h"
#include "report/lifetime.h"
#include "report/record.h"
#include "stack/capture.h"

/* The first two come on top of the final sync's own limit. */
enum { SYNC_SECONDS = 2, HOLD_SECONDS = 60, LOCK_SECONDS = 1 };

static const double NAP_SECONDS = 200e-6;

static _Atomic pid_t kept_process; /* a forked child has no keeper */
static sem_t wanted;
static atomic_uint requests, answers;
static atomic_bool is_syncing, is_for_exec;
static atomic_int fatal_signal;
static THREAD_LOCAL bool is_our_thread;

static void write_state(void *is_possible) {
    json_t *record = record_new("dump");
    record_set(record, "possible", json_boolean(*(bool *)is_possible));
    record_collect(record);
}

static void tell_wrappers(bool is_dump_possible) {
    if (!settings_collect_paths() || !lock_acquire_within(LOCK_SECONDS)) return;
    lock_run(write_state, &is_dump_possible);
    lock_release();
}

static void *synchronize(void *unused) {
    is_our_thread = true;
    (is_for_exec ? final_sync_before_exec : final_sync_before_quick_exit)();
    is_syncing = false;
    return unused;
}

/* A sync that is stuck, or could not start, stays the last. */
static void *keep(void *unused) {
    is_our_thread = true;
    for (;;) {
        if (sem_wait(&wanted) != 0) continue;
        unsigned request = requests;
        if (!atomic_exchange(&is_syncing, true) && own_thread_start(synchronize, NULL)) {
            double deadline = seconds_now() + final_sync_time_limit() + SYNC_SECONDS;
            while (is_syncing && seconds_now() < deadline) sleep_for(NAP_SECONDS);
        }
        driver_abort_give_way(false);
        if (!is_syncing) tell_wrappers(false);
        answers = request;
    }
    return unused;
}

/* The driver's own abort comes here too, once the process's summary is written. */
static void hold(void) {
    if (!lifetime_is_running()) return;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    unsigned request = ++requests;
    sem_post(&wanted);
    double deadline = seconds_now() + final_sync_time_limit() + HOLD_SECONDS;
    while (answers < request && seconds_now() < deadline) sleep_for(NAP_SECONDS);
    pthread_setcancelstate(cancel_state, NULL);
}

/* The signal that came first ends the process, as it would have without the hold. */
static int on_fatal_signal(int number, bool is_certain) {
    if (is_certain) atomic_compare_exchange_strong(&fatal_signal, &(int){0}, number);
    if (!is_our_thread) hold();
    return fatal_signal ? fatal_signal : number;
}

/* Without the hold, this thread would have ended with the process, and not given it another status. */
static void yield_to_signal(void) {
    while (fatal_signal && kept_process == getpid() && !is_our_thread) sleep_for(DUMP_NAP_SECONDS);
}

void dump_hold_arm(void) {
    if (!dump_config_is_on) return;
    tell_wrappers(true);
    if (kept_process == getpid()) return;
    sem_init(&wanted, 0, 0);
    if (!own_thread_start(keep, NULL)) return;
    kept_process = getpid();
    fork_guard_atexit(yield_to_signal);
    signal_watch_end(on_fatal_signal);
}

static bool is_in_handler(void) { return kept_process == getpid() && stack_interruption() != INTERRUPTED_NOTHING; }

void dump_hold_before_exec(void) {
    if (!lifetime_is_running()) return;
    int saved_errno = errno;
    yield_to_signal();
    if (is_in_handler()) {
        is_for_exec = true;
        hold();
        is_for_exec = false;
    } else {
        final_sync_before_exec();
        tell_wrappers(false);
    }
    errno = saved_errno;
}

void dump_hold_after_failed_exec(void) {
    if (kept_process == getpid()) tell_wrappers(true);
}

void dump_hold_before_quick_exit(void) {
    int saved_errno = errno;
    yield_to_signal();
    if (!is_our_thread && is_in_handler()) {
        hold();
        if (is_syncing && lock_acquire_within(LOCK_SECONDS)) {
            coverage_add_gap("the process exited from a signal handler", "a fault of the last launches");
            lock_release();
        }
    }
    errno = saved_errno;
}
