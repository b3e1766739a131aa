/* The C library's functions that read or set a signal's action. For SIGSEGV they find the program's own. */
#include <dlfcn.h>

#include "core/loader.h"
#include "core/segv.h"

typedef sighandler_t signal_function(int number, sighandler_t handler);

enum style { STYLE_BSD, STYLE_SYSTEM_V };

static signal_function *_Atomic next_signal[2];

/* At load, because these are called where the loader must not be. */
ON_LOAD static void find_next_signal(void) {
    next_signal[STYLE_BSD] = loader_lookup(RTLD_NEXT, "signal");
    next_signal[STYLE_SYSTEM_V] = loader_lookup(RTLD_NEXT, "__sysv_signal");
}

static sighandler_t set_handler(enum style style, int number, sighandler_t handler) {
    if (!next_signal[style]) find_next_signal();
    if (number != SIGSEGV) return next_signal[style](number, handler);
    sigset_t mask;
    segv_step_aside(&mask);
    sighandler_t old = next_signal[style](number, handler);
    segv_step_back(&mask);
    return old;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler) { return set_handler(STYLE_BSD, number, handler); }

/* What `signal` means to a program that is compiled as strict ISO C. */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler) {
    return set_handler(STYLE_SYSTEM_V, number, handler);
}

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    if (number != SIGSEGV) return segv_next_sigaction(number, action, old);
    sigset_t mask;
    segv_step_aside(&mask);
    int result = segv_next_sigaction(number, action, old);
    segv_step_back(&mask);
    return result;
}
