#include "checks/fault/driver_abort.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "checks/fault/dump_config.h"
#include "checks/fault/dump_takeover.h"
#include "checks/fault/fault.h"
#include "coredump/dump_files.h"
#include "process/coverage.h"
#include "process/driver.h"
#include "process/dump_variables.h"
#include "process/imports.h"
#include "process/lock.h"
#include "process/options.h"
#include "report/lifetime.h"
#include "state/notices.h"
#include "util/scratch.h"

enum { LOCK_SECONDS = 10, FIRST_CODE = CODE_ILLEGAL_ADDRESS, CODES = 22 };

static _Atomic pid_t aborting; /* a forked child inherits it */
static _Atomic double aborted_at;
static THREAD_LOCAL bool is_aborting;

struct ending {
    char path[PATH_MAX];
    const char *why_no_path;
    const char *texts[CODES];
    bool is_fault;
};

static const char *absolute(const char *path) {
    char *whole = scratch_alloc(PATH_MAX);
    return whole ? realpath(path, whole) : NULL;
}

static void report(void *data) {
    struct ending *ending = data;
    struct dump dump =
        ending->why_no_path ? (struct dump){.note.problem = ending->why_no_path} : dump_read(ending->path);
    struct stat status;
    bool is_there = !ending->why_no_path && stat(ending->path, &status) == 0 && S_ISREG(status.st_mode);
    if (is_there) dump.note.file = dump_config_is_a_wrappers() ? dump_files_place(getpid()) : absolute(ending->path);
    dump.note.has_aborted = true;
    ending->is_fault = !dump_shows_no_fault(&dump) || !dump_config_takes_requests() || fault_is_held();
    if (ending->is_fault) {
        fault_report_dump(&dump, dump.code ? ending->texts[dump.code - FIRST_CODE] : NULL);
    } else {
        coverage_add_gap("it shows no exception, and is taken for one that was asked for",
                         "the cause of a GPU core dump");
    }
    if (is_there && dump_config_is_a_wrappers()) dump_files_put_away(ending->path, dump.note.file);
}

/* cuGetErrorString is a look-up in a table, and so the one call that is safe here. */
static void end_process(void) {
    static struct ending ending;
    ending.why_no_path = dump_config_find_dump(ending.path);
    for (int i = 0; i < CODES; i++) DRIVER(cuGetErrorString, FIRST_CODE + i, &ending.texts[i]);
    notices_send(NOTICE_BLAMING, &(struct notice){.code = CODE_ILLEGAL_ADDRESS});
    if (lock_acquire_within(LOCK_SECONDS)) {
        lock_run(report, &ending);
        lock_release();
    }
    if (ending.is_fault && lifetime_should_halt()) lifetime_halt_at_once();
    lifetime_end(0);
    if (ftrylockfile(stdout) == 0) {
        fflush(stdout);
        funlockfile(stdout);
    }
    if (getenv(ARMED_VARIABLE) && !dump_takeover_program_wants_dumps() && !dump_variable_is_on(DUMP_CPU_TOO))
        prctl(PR_SET_DUMPABLE, 0);
}

static _Noreturn void drivers_abort(void) {
    if (!dump_config_is_on) abort();
    if (atomic_exchange(&aborting, getpid()) == getpid()) {
        driver_abort_give_way(false);
    } else {
        is_aborting = true;
        end_process();
        aborted_at = seconds_now();
    }
    abort();
}

void driver_abort_listen(void) { imports_replace_drivers("abort", drivers_abort); }

NOINLINE static bool dump_is_growing(void) {
    static struct growth growth;
    char path[PATH_MAX];
    return !dump_config_find_dump(path) && growth_goes_on(&growth, path);
}

/* The program's handler of SIGABRT may be waiting for this thread. */
static bool must_wait(double until) {
    if (aborting != getpid()) return seconds_now() < until || dump_is_growing();
    return aborted_at == 0 || seconds_now() < aborted_at + DUMP_TIMEOUT_SECONDS;
}

void driver_abort_give_way(bool is_expected) {
    if (!dump_config_is_on || is_aborting) return;
    double until = is_expected ? seconds_now() + DUMP_TIMEOUT_SECONDS : 0;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    while (must_wait(until)) sleep_for(DUMP_NAP_SECONDS);
    pthread_setcancelstate(cancel_state, NULL);
}
