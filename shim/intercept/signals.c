/* The C library's functions that read or set a signal's action. For one that we watch they find the program's own. */
#include "process/next.h"
#include "process/signal_watch.h"

static sighandler_t set_handler(typeof(signal) *next, int number, sighandler_t handler) {
    if (!signal_watch_covers(number)) return next(number, handler);
    sigset_t mask;
    signal_watch_step_aside(number, &mask);
    sighandler_t old = next(number, handler);
    signal_watch_step_back(number, &mask);
    return old;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler) { return set_handler(NEXT(signal), number, handler); }

/* What `signal` means to a program that is compiled as strict ISO C. */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler) {
    return set_handler(NEXT(__sysv_signal), number, handler);
}

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    typeof(sigaction) *next = NEXT(sigaction);
    if (!signal_watch_covers(number)) return next(number, action, old);
    sigset_t mask;
    signal_watch_step_aside(number, &mask);
    int result = next(number, action, old);
    signal_watch_step_back(number, &mask);
    return result;
}
