#include "process/signal_watch.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "process/fork_guard.h"
#include "process/mutex.h"
#include "process/next.h"

static struct spin_lock changing;
static segv_watcher *_Atomic watching_segv;
static end_watcher *_Atomic watching_end;
static signal_filter *_Atomic filtering;
static _Atomic pid_t watched_process;
static struct sigaction theirs[NSIG];
static bool is_taken[NSIG];
static const struct sigaction by_default = {.sa_handler = SIG_DFL};
static bool is_displaced; /* by a handler that came in unseen. It may call ours, which must then not call it */

static bool ends_by_default(int number) {
    static const int others[] = {SIGKILL, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGCHLD, SIGURG, SIGWINCH};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (number == others[i]) return false;
    }
    return number > 0 && number < NSIG;
}

static bool is_filtered(int number) { return filtering && (number == SIGSEGV || number == SIGTRAP); }

bool signal_watch_covers(int number) {
    return number == SIGSEGV || is_filtered(number) || (watching_end && ends_by_default(number));
}

static void block_all(sigset_t *saved_mask) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, saved_mask);
}

static int tell_of_end(int number, bool is_certain) {
    if (!watching_end || watched_process != getpid()) return number;
    sigset_t mask;
    block_all(&mask);
    number = watching_end(number, is_certain);
    if (!is_certain) pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return number;
}

/* With the default action back, a fault happens again as the handler returns, and so ends the process where it was. */
static void take_default_action(int number, bool recurs) {
    int last = tell_of_end(number, true);
    NEXT(sigaction)(last, &by_default, NULL);
    if (recurs && last == number) return;
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, last);
    raise(last);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
}

/* Sets the program's action, if one is given, and puts ours in front. */
static void renew_watch(int number, const struct sigaction *action) {
    sigset_t mask;
    signal_watch_step_aside(number, &mask);
    if (action) NEXT(sigaction)(number, action, NULL);
    signal_watch_step_back(number, &mask);
}

/* The kernel has reset our action, and not the program's. */
static void reset_handler(int number) {
    struct sigaction action = theirs[number];
    action.sa_handler = SIG_DFL;
    renew_watch(number, &action);
}

/* The filter runs with all signals blocked, and the program's handler with the mask that it has asked for. */
static bool is_ours(int number, const siginfo_t *info, ucontext_t *context) {
    enum signal_owner owner = filtering(number, info, context);
    if (owner == SIGNAL_OURS) return true;
    sigset_t mask;
    sigemptyset(&mask);
    memcpy(&mask, &context->uc_sigmask, NSIG / 8);
    sigorset(&mask, &mask, &theirs[number].sa_mask);
    if (!(theirs[number].sa_flags & SA_NODEFER)) sigaddset(&mask, number);
    if (owner == SIGNAL_THEIRS_UNBLOCKED) {
        sigdelset(&mask, SIGSEGV);
        sigdelset(&mask, SIGTRAP);
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return false;
}

/* When a handler of SIGABRT returns to abort, that takes the default action by a way that passes us by. */
static void on_signal(int number, siginfo_t *info, void *context) {
    int saved_errno = errno;
    if (is_filtered(number) && is_ours(number, info, context)) {
        errno = saved_errno;
        return;
    }
    void (*handler)(int, siginfo_t *, void *) = theirs[number].sa_sigaction; /* it can change while we report */
    bool is_fault = (number == SIGSEGV || number == SIGILL || number == SIGFPE) && info->si_code > 0;
    bool is_ignored = (void *)handler == (void *)SIG_IGN;
    if (is_ignored && info->si_code <= 0) return; /* the kernel lets no instruction's own signal be ignored */
    bool is_fatal = (void *)handler == (void *)SIG_DFL || is_ignored;
    if (is_fault && number == SIGSEGV && watching_segv) watching_segv(info, context, is_fatal);
    if (is_fatal) take_default_action(number, is_fault);
    if (!is_fatal && theirs[number].sa_flags & SA_RESETHAND) reset_handler(number);
    errno = saved_errno;
    if (is_fatal) return;
    handler(number, info, context); /* one of one parameter does not see the others */
    saved_errno = errno;
    if (number == SIGABRT) tell_of_end(number, false);
    errno = saved_errno;
}

void signal_watch_step_aside(int number, sigset_t *saved_mask) {
    int saved_errno = errno;
    block_all(saved_mask);
    spin_lock(&changing, RANK_SIGNALS);
    struct sigaction now = by_default;
    if (watched_process) NEXT(sigaction)(number, NULL, &now);
    if (now.sa_sigaction == on_signal) NEXT(sigaction)(number, &theirs[number], NULL);
    bool has_handler = now.sa_handler != SIG_DFL && now.sa_handler != SIG_IGN;
    is_displaced = is_taken[number] && has_handler && now.sa_sigaction != on_signal;
    errno = saved_errno;
}

/* An ignored signal stays so, since exec passes that on and resets a handler. Of the program's handlers, those matter
 * after which the default action comes back unseen. */
static bool is_wanted(int number, const struct sigaction *action) {
    if (is_filtered(number)) return true;
    if (action->sa_handler == SIG_IGN) return false;
    if (number == SIGSEGV && watching_segv) return true;
    return watching_end && (action->sa_handler == SIG_DFL || action->sa_flags & SA_RESETHAND || number == SIGABRT);
}

static void take_over(int number) {
    struct sigaction action;
    if (NEXT(sigaction)(number, NULL, &action) != 0 || action.sa_sigaction == on_signal) return;
    is_taken[number] = is_wanted(number, &action);
    if (!is_taken[number]) return;
    theirs[number] = action;
    if (action.sa_handler == SIG_DFL) action.sa_flags = SA_RESTART;
    action.sa_sigaction = on_signal;
    action.sa_flags |= SA_SIGINFO;
    if (is_filtered(number)) {
        action.sa_flags &= (int)~SA_RESETHAND;
        sigfillset(&action.sa_mask);
    }
    NEXT(sigaction)(number, &action, NULL);
}

void signal_watch_step_back(int number, const sigset_t *saved_mask) {
    int saved_errno = errno;
    if (!is_displaced && watched_process == getpid()) take_over(number);
    spin_unlock(&changing, RANK_SIGNALS);
    pthread_sigmask(SIG_SETMASK, saved_mask, NULL);
    errno = saved_errno;
}

void signal_watch_segv(segv_watcher *watcher) {
    watching_segv = watcher;
    watched_process = getpid();
    renew_watch(SIGSEGV, NULL);
}

void signal_watch_filter(signal_filter *filter) {
    filtering = filter;
    watched_process = getpid();
    renew_watch(SIGSEGV, NULL);
    renew_watch(SIGTRAP, NULL);
}

static bool is_in_front(int number) {
    struct sigaction action;
    return NEXT(sigaction)(number, NULL, &action) == 0 && action.sa_sigaction == on_signal;
}

bool signal_watch_filters(void) { return is_in_front(SIGSEGV) && is_in_front(SIGTRAP); }

/* The first process of a container is not ended by a signal for which it has no handler. */
void signal_watch_end(end_watcher *watcher) {
    if (getpid() == 1) return;
    watching_end = watcher;
    watched_process = getpid();
    for (int number = 1; number < NSIG; number++) {
        if (ends_by_default(number)) renew_watch(number, NULL);
    }
}

static void release(void) { spin_unlock(&changing, RANK_SIGNALS); }

IN_FORKED_CHILD(release)
