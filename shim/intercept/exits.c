/* The ways out that run no exit handlers. Forked workers, Python's among them, end this way. */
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

static _Noreturn void leave(exit_function *next, int status) {
    last_look_before_quick_exit();
    status = lifetime_end(status);
    if (next) next(status);
    for (;;) syscall(SYS_exit_group, status);
}

EXPORTED void _exit(int status) { leave(next_exit, status); }

EXPORTED void _Exit(int status) { leave(next_exit, status); }

EXPORTED void quick_exit(int status) {
    leave(loader_next_in_version("quick_exit", "GLIBC_2.10", "GLIBC_2.24"), status);
}
