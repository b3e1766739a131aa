#include "core/segv.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "core/fork_guard.h"
#include "core/loader.h"

static atomic_flag changing;
static segv_watcher *watching;
static pid_t watched_process;
static struct sigaction theirs;
static const struct sigaction by_default = {.sa_handler = SIG_DFL};
static bool is_displaced; /* by a handler that came in unseen. It may call ours, which must then not call it */
static typeof(sigaction) *_Atomic next_sigaction;

/* At load, because sigaction is called where the loader must not be. */
ON_LOAD static void find_next_sigaction(void) { next_sigaction = loader_lookup(RTLD_NEXT, "sigaction"); }

int segv_next_sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    if (!next_sigaction) find_next_sigaction();
    return next_sigaction(number, action, old);
}

/* With the default action back, a fault happens again as this returns, and so ends the process where it was. */
static void on_segv(int number, siginfo_t *info, void *context) {
    int saved_errno = errno;
    void (*handler)(int, siginfo_t *, void *) = theirs.sa_sigaction; /* it can change while we report */
    bool is_fault = info->si_code > 0;
    bool is_fatal = (void *)handler == (void *)SIG_DFL;
    if (is_fault) watching(info, context, is_fatal);
    if (is_fatal) segv_next_sigaction(SIGSEGV, &by_default, NULL);
    if (is_fatal && !is_fault) raise(number);
    errno = saved_errno;
    if (!is_fatal) handler(number, info, context); /* one of one parameter does not see the others */
}

void segv_step_aside(sigset_t *saved_mask) {
    int saved_errno = errno;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, saved_mask);
    while (atomic_flag_test_and_set(&changing)) sched_yield();
    struct sigaction now = by_default;
    if (watching) segv_next_sigaction(SIGSEGV, NULL, &now);
    if (now.sa_sigaction == on_segv) segv_next_sigaction(SIGSEGV, &theirs, NULL);
    is_displaced = now.sa_sigaction != on_segv && now.sa_handler != SIG_DFL && now.sa_handler != SIG_IGN;
    errno = saved_errno;
}

/* An ignored signal stays so, since exec passes that on and resets a handler. */
static void take_over(void) {
    struct sigaction action;
    if (segv_next_sigaction(SIGSEGV, NULL, &action) != 0) return;
    if (action.sa_handler == SIG_IGN || action.sa_sigaction == on_segv) return;
    theirs = action;
    action.sa_sigaction = on_segv;
    action.sa_flags |= SA_SIGINFO;
    segv_next_sigaction(SIGSEGV, &action, NULL);
}

void segv_step_back(const sigset_t *saved_mask) {
    int saved_errno = errno;
    if (watching && !is_displaced && watched_process == getpid()) take_over();
    atomic_flag_clear(&changing);
    pthread_sigmask(SIG_SETMASK, saved_mask, NULL);
    errno = saved_errno;
}

void segv_watch(segv_watcher *watcher) {
    sigset_t mask;
    segv_step_aside(&mask);
    watching = watcher;
    watched_process = getpid();
    segv_step_back(&mask);
}

static void release(void) { atomic_flag_clear(&changing); }

IN_FORKED_CHILD(release)
