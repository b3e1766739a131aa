/* The ways to start a program. One that will run without us cannot say so itself, so its parent tells the wrappers.
 * That runs after vfork and in signal handlers: it takes no lock and allocates nothing. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include "checks/last_look.h"
#include "core/loader.h"
#include "core/preloadable.h"
#include "core/settings.h"
#include "dump/arming.h"

static struct {
    typeof(execve) *execve, *execvpe;
    typeof(execv) *execv, *execvp;
    typeof(posix_spawn) *posix_spawn, *posix_spawnp;
} next;

ON_LOAD static void find_next(void) {
    next.execve = loader_lookup(RTLD_NEXT, "execve");
    next.execvpe = loader_lookup(RTLD_NEXT, "execvpe");
    next.execv = loader_lookup(RTLD_NEXT, "execv");
    next.execvp = loader_lookup(RTLD_NEXT, "execvp");
    next.posix_spawn = loader_next_in_version("posix_spawn", "GLIBC_2.2.5", "GLIBC_2.15");
    next.posix_spawnp = loader_next_in_version("posix_spawnp", "GLIBC_2.2.5", "GLIBC_2.15");
}

static const char *what_is_lost(char *const environment[]) {
    bool preloads = false;
    bool collects = false;
    for (; environment && *environment; environment++) {
        preloads |= starts_with(*environment, "LD_PRELOAD=") && strstr(*environment, LIBRARY_NAME);
        collects |= starts_with(*environment, COLLECT_VARIABLE "=/");
    }
    if (!preloads) return "it was started without cudacheck in LD_PRELOAD";
    return collects ? NULL : "it was started without " COLLECT_VARIABLE ", so its findings do not count";
}

static void tell_wrappers(const char *reason, const char *program) {
    struct iovec entry[] = {{(void *)reason, strlen(reason) + 1}, {(void *)program, strlen(program) + 1}};
    for (const char *paths = settings_collect_paths(); *paths; paths += *paths == ':') {
        size_t length = strcspn(paths, ":");
        char path[length + sizeof COLLECT_UNCHECKED];
        memcpy(mempcpy(path, paths, length), COLLECT_UNCHECKED, sizeof COLLECT_UNCHECKED);
        paths += length;
        int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
        if (fd < 0) continue;
        writev(fd, entry, COUNT_OF(entry));
        close(fd);
    }
}

/* Writing past a limit on the size of files would kill the process. */
static bool may_write(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

OUT_OF_LINE static void examine(const char *name, bool searches, char *const environment[]) {
    char found[PATH_MAX];
    const char *path = searches ? preloadable_search(name, found) : name;
    if (!path || access(path, X_OK) != 0) return;
    const char *reason = preloadable_obstacle(path);
    if (!reason) reason = what_is_lost(environment);
    if (reason && may_write()) tell_wrappers(reason, file_name_of(path));
}

static void before_start(const char *name, bool searches, char *const environment[]) {
    int saved_errno = errno;
    if (!next.posix_spawnp) find_next();
    if (settings_collect_paths() && !settings()->disable) examine(name, searches, environment);
    errno = saved_errno;
}

/* The exec would cut off the dump of a fault that no call has returned. After vfork, the process has not begun. */
static void before_exec(const char *name, bool searches, char *const environment[]) {
    if (arming_is_on) last_look_before_quick_exit();
    before_start(name, searches, environment);
}

EXPORTED int execve(const char *path, char *const argv[], char *const envp[]) {
    before_exec(path, false, envp);
    return next.execve(path, argv, envp);
}

EXPORTED int execvpe(const char *file, char *const argv[], char *const envp[]) {
    before_exec(file, true, envp);
    return next.execvpe(file, argv, envp);
}

EXPORTED int execv(const char *path, char *const argv[]) {
    before_exec(path, false, environ);
    return next.execv(path, argv);
}

EXPORTED int execvp(const char *file, char *const argv[]) {
    before_exec(file, true, environ);
    return next.execvp(file, argv);
}

EXPORTED int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *file_actions,
                         const posix_spawnattr_t *attrp, char *const argv[], char *const envp[]) {
    before_start(path, false, envp);
    return next.posix_spawn(pid, path, file_actions, attrp, argv, envp);
}

EXPORTED int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *file_actions,
                          const posix_spawnattr_t *attrp, char *const argv[], char *const envp[]) {
    before_start(file, true, envp);
    return next.posix_spawnp(pid, file, file_actions, attrp, argv, envp);
}
