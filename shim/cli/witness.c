#include "cli/witness.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/fail.h"

/* `timeout` and job schedulers signal us first and the others a moment later. */
static const struct timespec PATIENCE = {.tv_nsec = 50000000};

static _Noreturn void answer_questions(int socket) {
    /* Under our name, `pkill cudacheck` would look like a signal to the group. */
    prctl(PR_SET_NAME, "witness");
    memset(program_invocation_name, ' ', strlen(program_invocation_name));
    for (int signal; recv(socket, &signal, sizeof signal, 0) > 0;) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, signal);
        bool got = sigtimedwait(&wanted, NULL, &PATIENCE) == signal;
        send(socket, &got, sizeof got, MSG_NOSIGNAL);
    }
    _exit(0);
}

struct witness witness_start(void) {
    int sockets[2];
    pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 ? fork() : -1;
    if (pid < 0) fail("cannot start a process: %s", strerror(errno));
    close(sockets[pid == 0 ? 0 : 1]);
    if (pid == 0) answer_questions(sockets[1]);
    return (struct witness){pid, sockets[0]};
}

bool witness_also_got(struct witness witness, int signal) {
    bool got = false;
    if (send(witness.socket, &signal, sizeof signal, MSG_NOSIGNAL) > 0) recv(witness.socket, &got, sizeof got, 0);
    return got;
}

void witness_stop(struct witness witness) {
    close(witness.socket);
    waitpid(witness.pid, NULL, 0);
}
