#include "cli/run.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/fail.h"
#include "cli/signal_sentinel.h"

/* How long processes that the program left behind get to finish. A daemon must not hold up the job for good. */
static const double GRACE_SECONDS = 3;

static const double LINGER_SECONDS = 1;
static const struct timespec TICK = {.tv_nsec = 100000000};

static const struct {
    int signal;
    bool asks_to_stop;
} passed_on[] = {{SIGHUP, true},   {SIGINT, true},   {SIGQUIT, true},  {SIGTERM, true}, {SIGUSR1, false},
                 {SIGUSR2, false}, {SIGALRM, false}, {SIGABRT, false}, {SIGXCPU, false}};

/* A closed stderr must not change the status. */
static const struct {
    int signal;
    sighandler_t handler;
} changed[] = {{SIGCHLD, SIG_DFL}, {SIGPIPE, SIG_IGN}, {SIGXFSZ, SIG_IGN}};

struct signal_state {
    sigset_t mask;
    struct sigaction actions[COUNT_OF(changed)];
};

static _Noreturn void become_program(char **command, const struct signal_state *inherited, int parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that cannot be passed on */
    if (recv(parent, &(char){0}, 1, 0) != 1) _exit(STATUS_WRAPPER_FAILED);
    for (size_t i = 0; i < COUNT_OF(changed); i++) sigaction(changed[i].signal, &inherited->actions[i], NULL);
    sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
    execvp(command[0], command);
    send(parent, &(int){errno}, sizeof(int), MSG_NOSIGNAL);
    _exit(STATUS_CANNOT_RUN);
}

struct job {
    pid_t child;
    int exec_error;
    struct sentinel sentinel;
    int stop;
};

/* The sentinel starts after the child and before the program: a signal to the group reaches both, or the child alone.
 */
static struct job start(char **command, const struct signal_state *inherited) {
    int sockets[2];
    struct job job = {.child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 ? fork() : -1};
    if (job.child < 0) fail("cannot start a process: %s", strerror(errno));
    close(sockets[job.child == 0 ? 0 : 1]);
    if (job.child == 0) become_program(command, inherited, sockets[1]);
    job.sentinel = signal_sentinel_start();
    send(sockets[0], "", 1, MSG_NOSIGNAL);
    recv(sockets[0], &job.exec_error, sizeof job.exec_error, 0);
    close(sockets[0]);
    return job;
}

static void pass_on(int signal, pid_t child, struct sentinel sentinel) {
    if (signal_sentinel_also_got(sentinel, signal)) {
        sigset_t same; /* one sender can address both us and our group */
        sigemptyset(&same);
        sigaddset(&same, signal);
        sigtimedwait(&same, NULL, &(struct timespec){0});
        if (getpgid(child) == getpgrp()) return;
    }
    kill(child, signal);
}

static int wait_for(struct job *job, const sigset_t *watched, run_lingering *on_lingering) {
    double stop_time = 0;
    for (;;) {
        int status;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
            if (ended == job->child) return status;
        }
        if (job->stop && on_lingering && seconds_now() > stop_time + LINGER_SECONDS) {
            on_lingering(
                (struct outcome){.status = STATUS_SIGNALED + job->stop, .signal = job->stop, .is_running = true});
            on_lingering = NULL;
        }
        int signal = sigtimedwait(watched, NULL, job->stop && on_lingering ? &TICK : NULL);
        if (signal > 0 && signal != SIGCHLD) pass_on(signal, job->child, job->sentinel);
        if (!job->stop && (signal == SIGINT || signal == SIGTERM)) {
            job->stop = signal;
            stop_time = seconds_now();
        }
    }
}

static void wait_for_orphans(const sigset_t *watched, double seconds) {
    const double deadline = seconds_now() + seconds;
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0 && seconds_now() < deadline;) {
        if (ended > 0) continue;
        int signal = sigtimedwait(watched, NULL, &TICK);
        if (signal > 0 && signal != SIGCHLD) return;
    }
}

static struct outcome run_once(char **command, const struct signal_state *inherited, const sigset_t *watched,
                               run_lingering *on_lingering) {
    struct job job = start(command, inherited);
    int status = wait_for(&job, watched, on_lingering);
    signal_sentinel_stop(job.sentinel);
    if (job.exec_error) {
        return (struct outcome){.status = job.exec_error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN,
                                .start_error = job.exec_error};
    }
    if (WIFSIGNALED(status))
        return (struct outcome){STATUS_SIGNALED + WTERMSIG(status), .signal = WTERMSIG(status), .stop = job.stop};
    return (struct outcome){.status = WEXITSTATUS(status), .stop = job.stop};
}

static bool was_told_to_stop(struct outcome outcome) {
    for (size_t i = 0; i < COUNT_OF(passed_on); i++) {
        if (passed_on[i].signal == outcome.signal && passed_on[i].asks_to_stop) return true;
    }
    return outcome.stop || outcome.signal == SIGKILL;
}

struct outcome run_program(char **command, run_lingering *on_lingering, run_again *wants_again) {
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++) sigaddset(&watched, passed_on[i].signal);
    struct signal_state inherited;
    sigprocmask(SIG_BLOCK, &watched, &inherited.mask);
    for (size_t i = 0; i < COUNT_OF(changed); i++)
        sigaction(changed[i].signal, &(struct sigaction){.sa_handler = changed[i].handler}, &inherited.actions[i]);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    struct outcome outcome = run_once(command, &inherited, &watched, on_lingering);
    while (!was_told_to_stop(outcome) && wants_again()) outcome = run_once(command, &inherited, &watched, on_lingering);
    if (!outcome.start_error) wait_for_orphans(&watched, outcome.signal ? LINGER_SECONDS : GRACE_SECONDS);
    return outcome;
}
