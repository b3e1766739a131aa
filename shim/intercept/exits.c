/* The ways out that run no handlers of exit. Forked workers, Python's among them, end this way. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "process/next.h"
#include "report/lifetime.h"
#include "state/notices.h"

static _Noreturn void leave(int status) {
    notices_send(NOTICE_QUICK_EXIT, NULL);
    status = lifetime_exit(status);
    NEXT(_exit)(status);
    for (;;) syscall(SYS_exit_group, status);
}

EXPORTED void _exit(int status) { leave(status); }

EXPORTED void _Exit(int status) { leave(status); }

static _Atomic int quick_status = EXIT_FAILURE; /* never changed by us, should a call pass us by */

EXPORTED void quick_exit(int status) {
    quick_status = status;
    NEXT(quick_exit)(status);
    leave(status);
}

/* It comes after the program's own handlers. As with exit, a second call runs those that are left. */
static void end_at_quick_exit(void) {
    notices_send(NOTICE_QUICK_EXIT, NULL);
    int changed = lifetime_exit(quick_status);
    if (changed != quick_status) quick_exit(changed);
}

ON_LOAD static void watch_quick_exit(void) { at_quick_exit(end_at_quick_exit); }
