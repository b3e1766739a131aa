#include "checks/aborts.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "checks/fault.h"
#include "core/driver.h"
#include "core/dump_variables.h"
#include "core/imports.h"
#include "core/lock.h"
#include "core/options.h"
#include "core/scratch.h"
#include "dump/arming.h"
#include "dump/keeping.h"
#include "report/lifetime.h"

enum { LOCK_SECONDS = 10, FIRST_CODE = CODE_ILLEGAL_ADDRESS, CODES = 20 };

/* How long a dump may take to begin, or to grow. */
static const double PATIENCE_SECONDS = 3;
static const double NAP_SECONDS = 0.01;

static _Atomic pid_t aborting; /* a forked child inherits it */

struct ending {
    char path[PATH_MAX];
    bool has_path;
    const char *texts[CODES];
    bool is_fault;
};

static const char *absolute(const char *path) {
    char *whole = scratch_alloc(PATH_MAX);
    return whole ? realpath(path, whole) : NULL;
}

static void report(void *data) {
    struct ending *ending = data;
    struct dump dump = {.note.problem = "the dump went to a command, as " DUMP_FILE " asks"};
    struct stat status;
    if (ending->has_path) dump = dump_read(ending->path);
    if (dump.is_whole && !dump.note.exception && dump_variable_is_on(DUMP_ON_REQUEST)) return;
    ending->is_fault = true;
    bool is_there = ending->has_path && stat(ending->path, &status) == 0 && S_ISREG(status.st_mode);
    if (is_there) dump.note.file = arming_is_a_wrappers() ? keeping_place(getpid()) : absolute(ending->path);
    dump.note.has_aborted = true;
    fault_report_dump(&dump, dump.code ? ending->texts[dump.code - FIRST_CODE] : NULL);
    if (is_there && arming_is_a_wrappers()) keeping_put_away(ending->path, dump.note.file);
}

/* cuGetErrorString is a look-up in a table, and so the one call that is safe here. */
static _Noreturn void drivers_abort(void) {
    static struct ending ending;
    if (atomic_exchange(&aborting, getpid()) == getpid()) aborts_give_way(false);
    ending.has_path = arming_find_dump(ending.path);
    for (int i = 0; i < CODES; i++) DRIVER(cuGetErrorString, FIRST_CODE + i, &ending.texts[i]);
    if (lock_acquire_within(LOCK_SECONDS)) {
        lock_run(report, &ending);
        lock_release();
    }
    if (ending.is_fault && lifetime_should_halt()) lifetime_halt_at_once();
    lifetime_end(0);
    if (ftrylockfile(stdout) == 0) fflush(stdout);
    if (getenv(ARMED_VARIABLE) && !dump_variable_is_on(DUMP_CPU_TOO)) prctl(PR_SET_DUMPABLE, 0);
    abort();
}

static uintptr_t through_us(const struct module *module, const struct import *import) {
    (void)module;
    return strcmp(import->name, "abort") == 0 ? (uintptr_t)drivers_abort : import->value;
}

void aborts_listen(void) {
    struct module module;
    lock_acquire();
    if (module_named(module_is_driver, 0, &module)) imports_rebind(&module, through_us);
    lock_release();
}

OUT_OF_LINE static bool dump_is_growing(void) {
    char path[PATH_MAX];
    struct stat status;
    return arming_find_dump(path) && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           difftime(time(NULL), status.st_mtime) <= PATIENCE_SECONDS;
}

void aborts_give_way(bool is_expected) {
    if (!arming_is_on) return;
    double until = is_expected ? seconds_now() + PATIENCE_SECONDS : 0;
    while (aborting == getpid() || seconds_now() < until || dump_is_growing()) sleep_for(NAP_SECONDS);
}
