/* A look at a signal before the program's own action for it is taken. The program sees and sets its actions as if ours
 * were not there. Watchers run on whatever stack the program chose, which can be small. */
#pragma once

#include <signal.h>

#include "util/base.h"

/* `is_fatal` says that the program has no handler. */
typedef void segv_watcher(const siginfo_t *info, const ucontext_t *context, bool is_fatal);

/* For each segmentation fault. */
void signal_watch_segv(segv_watcher *watcher);

enum signal_owner {
    SIGNAL_OURS, /* nothing else gets it */
    SIGNAL_THEIRS,
    SIGNAL_THEIRS_UNBLOCKED, /* the program's handler runs with SIGSEGV and SIGTRAP unblocked */
};

typedef enum signal_owner signal_filter(int number, const siginfo_t *info, ucontext_t *context);

/* For each SIGSEGV and SIGTRAP, before any watcher. The second says whether no handler has displaced it. */
void signal_watch_filter(signal_filter *filter);
bool signal_watch_filters(void);

/* Returns the signal that is to end the process. Without `is_certain`, the process may yet go on. */
typedef int end_watcher(int number, bool is_certain);

/* For each signal that is about to end the process. The watcher runs with all signals blocked. */
void signal_watch_end(end_watcher *watcher);

/* Call these around a function that reads or sets a signal's action. They are safe in a signal handler and in a child
 * of vfork, and keep errno. */
void signal_watch_step_aside(int number, sigset_t *saved_mask);
void signal_watch_step_back(int number, const sigset_t *saved_mask);

/* Whether those two are needed for this signal. */
bool signal_watch_covers(int number);
