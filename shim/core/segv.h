/* A look at each segmentation fault before the program's own action for it is taken. The program sees and sets its
 * action as if ours were not there. */
#pragma once

#include <signal.h>

#include "core/base.h"

/* `is_fatal` says that the program has no handler. It runs on whatever stack the program chose, which can be small. */
typedef void segv_watcher(const siginfo_t *info, const ucontext_t *context, bool is_fatal);

void segv_watch(segv_watcher *watcher);

/* Call these around a function that reads or sets the action for SIGSEGV. They are safe in a signal handler and in a
 * child of vfork, and keep errno. */
void segv_step_aside(sigset_t *saved_mask);
void segv_step_back(const sigset_t *saved_mask);

/* The sigaction that the program would have called without us. */
int segv_next_sigaction(int number, const struct sigaction *action, struct sigaction *old);
