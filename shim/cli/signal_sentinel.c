#include "cli/signal_sentinel.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/fail.h"

/* `timeout` and job schedulers signal us first and the others a moment later. */
static const struct timespec TIMEOUT = {.tv_nsec = 50000000};

static _Noreturn void answer_questions(int socket) {
    /* Under our name, `pkill cudacheck` would look like a signal to the group. */
    prctl(PR_SET_NAME, "sentinel");
    memset(program_invocation_name, ' ', strlen(program_invocation_name));
    for (int signal; recv(socket, &signal, sizeof signal, 0) > 0;) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, signal);
        bool got = sigtimedwait(&wanted, NULL, &TIMEOUT) == signal;
        send(socket, &got, sizeof got, MSG_NOSIGNAL);
    }
    _exit(0);
}

struct sentinel signal_sentinel_start(void) {
    int sockets[2];
    pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 ? fork() : -1;
    if (pid < 0) fail("cannot start a process: %s", strerror(errno));
    close(sockets[pid == 0 ? 0 : 1]);
    if (pid == 0) answer_questions(sockets[1]);
    return (struct sentinel){pid, sockets[0]};
}

bool signal_sentinel_also_got(struct sentinel sentinel, int signal) {
    bool got = false;
    if (send(sentinel.socket, &signal, sizeof signal, MSG_NOSIGNAL) > 0) recv(sentinel.socket, &got, sizeof got, 0);
    return got;
}

void signal_sentinel_stop(struct sentinel sentinel) {
    close(sentinel.socket);
    waitpid(sentinel.pid, NULL, 0);
}
