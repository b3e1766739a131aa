#include "cli/run.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/fail.h"

/* How long processes that the program left behind get to finish. A daemon must not hold up the job for good. */
static const double GRACE_SECONDS = 3;

static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGABRT, SIGXCPU};

struct signal_state {
    sigset_t mask;
    struct sigaction on_child;
};

static _Noreturn void become_program(char **command, const struct signal_state *inherited, int error_pipe) {
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that cannot be passed on */
    sigaction(SIGCHLD, &inherited->on_child, NULL);
    sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
    execvp(command[0], command);
    int error = errno;
    _exit(write(error_pipe, &error, sizeof error) < 0 ? STATUS_WRAPPER_FAILED : STATUS_CANNOT_RUN);
}

/* Returns the child, and in `error` why its exec failed. */
static pid_t start(char **command, const struct signal_state *inherited, int *error) {
    int error_pipe[2];
    pid_t child = pipe2(error_pipe, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) fail("cannot start a process: %s", strerror(errno));
    if (child == 0) become_program(command, inherited, error_pipe[1]);
    close(error_pipe[1]);
    if (read(error_pipe[0], error, sizeof *error) <= 0) *error = 0;
    close(error_pipe[0]);
    return child;
}

/* The terminal sends Ctrl-C to the whole group, so the program has it already. */
static bool came_from_keyboard(const siginfo_t *info) {
    return info->si_code == SI_KERNEL && (info->si_signo == SIGINT || info->si_signo == SIGQUIT);
}

static int wait_for(pid_t child, const sigset_t *watched) {
    for (;;) {
        int status;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
            if (ended == child) return status;
        }
        siginfo_t info;
        int signal = sigwaitinfo(watched, &info);
        if (signal > 0 && signal != SIGCHLD && !came_from_keyboard(&info)) kill(child, signal);
    }
}

static void wait_for_orphans(const sigset_t *watched) {
    const double deadline = seconds_now() + GRACE_SECONDS;
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0 && seconds_now() < deadline;) {
        if (ended > 0) continue;
        int signal = sigtimedwait(watched, NULL, &(struct timespec){.tv_nsec = 100000000});
        if (signal > 0 && signal != SIGCHLD) return;
    }
}

struct outcome run_program(char **command) {
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++) sigaddset(&watched, passed_on[i]);
    struct signal_state inherited;
    sigprocmask(SIG_BLOCK, &watched, &inherited.mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited.on_child);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    int error;
    pid_t child = start(command, &inherited, &error);
    signal(SIGPIPE, SIG_IGN); /* a closed stderr must not change the status */
    int status = wait_for(child, &watched);
    if (error) {
        say("error: cannot run %s: %s", command[0], strerror(error));
        return (struct outcome){.status = error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN};
    }
    wait_for_orphans(&watched);
    if (WIFSIGNALED(status)) return (struct outcome){true, STATUS_SIGNALED + WTERMSIG(status), WTERMSIG(status)};
    return (struct outcome){true, WEXITSTATUS(status), 0};
}
