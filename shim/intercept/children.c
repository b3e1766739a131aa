/* The ways to start a program. The C library's functions do not reach each other through us, so each is wrapped. */
#include <errno.h>
#include <stdarg.h>
#include <sys/syscall.h>

#include "arch/gate.h"
#include "intercept/newer.h"
#include "intercept/unchecked.h"
#include "process/next.h"
#include "process/preloadable.h"
#include "report/lifetime.h"
#include "state/notices.h"

static THREAD_LOCAL bool is_announced; /* the exec in progress */

static void announce(void) {
    notices_send(NOTICE_EXEC, NULL);
    lifetime_at_exec(false);
}

static int after_exec(int result) {
    if (!is_announced) return result;
    int saved_errno = errno;
    notices_send(NOTICE_EXEC_FAILED, NULL);
    lifetime_at_exec(true);
    errno = saved_errno;
    return result;
}

/* A search of PATH, such as Python's, tries many files that are not there. Those calls do not wait for the GPU. */
static void before_exec(const char *name, unsigned how, char *const environment[]) {
    is_announced = lifetime_is_running() && name && preloadable_exists(name, how & START_SEARCHES);
    if (is_announced) announce();
    unchecked_note_program(name, how, environment);
}

static void before_exec_at(int fd, const char *name, char *const environment[]) {
    is_announced = true;
    announce();
    unchecked_note_program_at(fd, name, environment);
}

EXPORTED int execve(const char *path, char *const argv[], char *const envp[]) {
    before_exec(path, START_BY_PATH, envp);
    return after_exec(NEXT(execve)(path, argv, envp));
}

EXPORTED int execvpe(const char *file, char *const argv[], char *const envp[]) {
    before_exec(file, START_SEARCHES, envp);
    return after_exec(NEXT(execvpe)(file, argv, envp));
}

EXPORTED int execv(const char *path, char *const argv[]) {
    before_exec(path, START_BY_PATH, environ);
    return after_exec(NEXT(execv)(path, argv));
}

EXPORTED int execvp(const char *file, char *const argv[]) {
    before_exec(file, START_SEARCHES, environ);
    return after_exec(NEXT(execvp)(file, argv));
}

EXPORTED int fexecve(int fd, char *const argv[], char *const envp[]) {
    before_exec_at(fd, "", envp);
    return after_exec(NEXT(fexecve)(fd, argv, envp));
}

static int exec_list(const char *name, unsigned how, bool has_environment, const char *first, va_list rest) {
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    while (va_arg(counted, char *)) count++;
    va_end(counted);
    char *argv[count + 1];
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++) argv[i] = va_arg(rest, char *);
    char *const *environment = has_environment ? va_arg(rest, char *const *) : environ;
    before_exec(name, how, environment);
    return after_exec((how & START_SEARCHES ? NEXT(execvpe) : NEXT(execve))(name, argv, environment));
}

#define EXEC_LIST(name, how, has_environment, first)                     \
    ({                                                                   \
        va_list rest;                                                    \
        va_start(rest, first);                                           \
        int result = exec_list(name, how, has_environment, first, rest); \
        va_end(rest);                                                    \
        result;                                                          \
    })

EXPORTED int execl(const char *path, const char *arg, ...) { return EXEC_LIST(path, START_BY_PATH, false, arg); }

EXPORTED int execle(const char *path, const char *arg, ...) { return EXEC_LIST(path, START_BY_PATH, true, arg); }

EXPORTED int execlp(const char *file, const char *arg, ...) { return EXEC_LIST(file, START_SEARCHES, false, arg); }

EXPORTED int system(const char *command) {
    unchecked_note_command(command);
    return NEXT(system)(command);
}

EXPORTED FILE *popen(const char *command, const char *modes) {
    FILE *stream = NEXT(popen)(command, modes);
    if (stream) unchecked_note_command(command);
    return stream;
}

EXPORTED int wordexp(const char *words, wordexp_t *pwordexp, int flags) {
    if (!(flags & WRDE_NOCMD) && glob_matches("*@(`|$\\([!(])*", words)) unchecked_note_command(words);
    return NEXT(wordexp)(words, pwordexp, flags);
}

/* gate.S exports these. */

execveat_function children_execveat;
int children_execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags) {
    before_exec_at(fd, path, envp);
    return after_exec(NEWER(execveat)(fd, path, argv, envp, flags));
}

#define SPAWN(name, next, how)                                                                         \
    typeof(posix_spawn) children_##name;                                                               \
    int children_##name(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,     \
                        const posix_spawnattr_t *attributes, char *const argv[], char *const envp[]) { \
        int error = next(name)(child, path, actions, attributes, argv, envp);                          \
        if (!error) unchecked_note_program(path, (how) | START_IS_CERTAIN, envp);                      \
        return error;                                                                                  \
    }

SPAWN(posix_spawn, NEXT, START_BY_PATH)
SPAWN(posix_spawnp, NEXT, START_SEARCHES)
SPAWN(old_posix_spawn, NEXT, START_BY_PATH)
SPAWN(old_posix_spawnp, NEXT, START_SEARCHES)
SPAWN(pidfd_spawn, NEWER, START_BY_PATH)
SPAWN(pidfd_spawnp, NEWER, START_SEARCHES)

static long exec_by_syscall(long number, long a, long b, long c, long d, long e) {
    long result = next_functions.syscall ? next_functions.syscall(number, a, b, c, d, e)
                                         : early_syscall(number, a, b, c, d, e, 0);
    return after_exec((int)result);
}

void *gate_on_syscall(const uintptr_t *words) {
    if (words[0] == SYS_execve) before_exec((char *)words[1], START_BY_PATH, (char **)words[3]);
    if (words[0] == SYS_execveat) before_exec_at((int)words[1], (char *)words[2], (char **)words[4]);
    if (words[0] == SYS_execve || words[0] == SYS_execveat) return (void *)exec_by_syscall;
    return next_functions.syscall ? (void *)next_functions.syscall : (void *)early_syscall;
}
