#include "report/lifetime.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "process/fork_guard.h"
#include "process/lock.h"
#include "process/settings.h"
#include "report/attempts.h"
#include "report/backlog.h"
#include "report/findings.h"
#include "report/process_records.h"

enum { LAST_WAIT_SECONDS = 5 };

static _Atomic pid_t process; /* 0 before the first CUDA call */

static struct {
    atomic_bool ended;
    atomic_bool halting;
} state;

static void (*_Atomic check_at_exit)(void);

static void begin(void *unused) {
    (void)unused;
    if (process) return;
    process_write_start();
    process = getpid();
}

void lifetime_begin(void) {
    if (process) return;
    int saved_errno = errno;
    lock_run(begin, NULL);
    errno = saved_errno;
}

/* A child of vfork shares its parent's state. */
static bool has_begun(void) { return process && process == getpid(); }

bool lifetime_is_running(void) { return has_begun() && !state.ended && !state.halting; }

/* A wrapper's --exitcode=0 must not make a process that was cut short look as if it had passed. */
static int error_status(void) {
    int status = options_error_status(settings());
    return status == 0 && settings_collect_paths() ? STATUS_ERRORS : status;
}

static void end(void *unused) {
    (void)unused;
    if (state.ended) return;
    state.ended = true;
    findings_stop_notes();
    attempts_settle_all();
    process_write_summary();
}

int lifetime_end(int status) {
    if (!has_begun()) return status;
    if (lock_acquire_within(LAST_WAIT_SECONDS)) {
        lock_run(end, NULL);
        lock_release();
    }
    backlog_finish();
    if ((status & 0xff) != 0 || findings_distinct(SEVERITY_ERROR) == 0) return status;
    bool exit_code_is_ours = settings()->exit_code != STATUS_UNSET && !settings_collect_paths();
    return settings()->halt != HALT_NEVER || exit_code_is_ours ? error_status() : status;
}

bool lifetime_should_halt(void) { return settings()->halt != HALT_NEVER && findings_error_events(); }

void lifetime_halt(void) {
    if (atomic_exchange(&state.halting, true)) return;
    if (settings()->halt == HALT_EXIT) exit(error_status());
    lifetime_end(0);
    abort();
}

/* The thread that is stuck may hold the lock of a stream. */
void lifetime_halt_at_once(void) {
    if (atomic_exchange(&state.halting, true)) return;
    lifetime_end(0);
    if (settings()->halt == HALT_ABORT) abort();
    if (ftrylockfile(stdout) == 0) fflush(stdout);
    _exit(error_status());
}

int lifetime_exit(int status) {
    bool was_running = lifetime_is_running();
    int changed = lifetime_end(status);
    if (was_running && settings()->halt == HALT_ABORT && lifetime_should_halt()) abort(); /* no retry has come */
    return changed;
}

static void note_exec(void *has_failed) {
    if (settings()->halt != HALT_NEVER) attempts_settle_all();
    attempts_release_all();
    process_write_exec(*(bool *)has_failed);
}

void lifetime_at_exec(bool has_failed) {
    if (!lifetime_is_running()) return;
    int saved_errno = errno;
    if (lock_acquire_within(LAST_WAIT_SECONDS)) {
        lock_run(note_exec, &has_failed);
        lock_release();
    }
    if (!has_failed) backlog_finish();
    if (lifetime_should_halt()) lifetime_halt_at_once();
    errno = saved_errno;
}

void lifetime_call_at_exit(void (*last_check)(void)) { check_at_exit = last_check; }

/* glibc lets a handler call exit again: the remaining handlers run, streams are flushed, and the last status counts. */
static void end_at_exit(int status, void *unused) {
    (void)unused;
    if (check_at_exit && lifetime_is_running()) check_at_exit();
    int changed = lifetime_exit(status);
    if (changed != status) exit(changed);
}

static void start_afresh(void) {
    process = 0;
    memset(&state, 0, sizeof state);
}

IN_FORKED_CHILD(start_afresh)

/* Handlers run last to first, and the one that runs all destructors is registered after every library's constructor.
 * So ours comes after them, and sees the CUDA calls that they make. */
ON_LOAD static void watch_for_the_end(void) { on_exit(end_at_exit, NULL); }
