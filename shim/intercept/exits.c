/* The ways out that run no handlers of exit. Forked workers, Python's among them, end this way. */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "checks/last_look.h"
#include "core/loader.h"
#include "report/lifetime.h"

typedef void exit_function(int status);

static exit_function *next_exit;

/* Looked up now, because _exit is called where the loader must not be: in signal handlers and after vfork. */
ON_LOAD static void find_next_exit(void) { next_exit = loader_lookup(RTLD_NEXT, "_exit"); }

static _Noreturn void leave(int status) {
    last_look_before_quick_exit();
    status = lifetime_end(status);
    if (next_exit) next_exit(status);
    for (;;) syscall(SYS_exit_group, status);
}

EXPORTED void _exit(int status) { leave(status); }

EXPORTED void _Exit(int status) { leave(status); }

static _Atomic int quick_status = EXIT_FAILURE; /* never changed by us, should a call pass us by */

EXPORTED void quick_exit(int status) {
    quick_status = status;
    exit_function *next = loader_next_in_version("quick_exit", "GLIBC_2.10", "GLIBC_2.24");
    if (next) next(status);
    leave(status);
}

/* It comes after the program's own handlers. As with exit, a second call runs those that are left. */
static void end_at_quick_exit(void) {
    last_look_before_quick_exit();
    int changed = lifetime_end(quick_status);
    if (changed != quick_status) quick_exit(changed);
}

ON_LOAD static void watch_quick_exit(void) { at_quick_exit(end_at_quick_exit); }
