#include "intercept/unchecked.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "process/preloadable.h"
#include "process/settings.h"

/* Python and Triton run this static program to find libraries. */
#define WITHOUT_CUDA "ldconfig?(.real)"

enum { COMMAND_SHOWN = 200, LINK_READ = 512 };

/* Of two assignments, the loader takes the last, and getenv the first. */
static const char *what_is_lost(char *const environment[]) {
    bool preloads = false;
    const char *collect = NULL;
    for (; environment && *environment; environment++) {
        if (starts_with(*environment, "LD_PRELOAD=")) preloads = strstr(*environment, LIBRARY_NAME);
        if (!collect && starts_with(*environment, COLLECT_VARIABLE "=")) collect = *environment;
    }
    if (!preloads) return "it was started without cudacheck in LD_PRELOAD";
    if (collect && starts_with(collect, COLLECT_VARIABLE "=/")) return NULL;
    return "it was started without " COLLECT_VARIABLE ", so its findings do not count";
}

/* Writing past a limit on the size of files would kill the process. */
static bool has_room(int fd, size_t size) {
    struct rlimit limit;
    struct stat status;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && fstat(fd, &status) == 0 && status.st_size + size <= limit.rlim_cur;
}

static void tell_wrappers(const char *reason, const char *program) {
    if (!reason || glob_matches(WITHOUT_CUDA, program)) return;
    struct iovec entry[] = {{(void *)reason, strlen(reason) + 1}, {(void *)program, strlen(program) + 1}};
    for (const char *paths = settings_collect_paths(); *paths; paths += *paths == ':') {
        size_t length = strcspn(paths, ":");
        char path[length + sizeof COLLECT_UNCHECKED];
        memcpy(mempcpy(path, paths, length), COLLECT_UNCHECKED, sizeof COLLECT_UNCHECKED);
        paths += length;
        int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
        if (fd < 0) continue;
        if (has_room(fd, entry[0].iov_len + entry[1].iov_len)) writev(fd, entry, COUNT_OF(entry));
        close(fd);
    }
}

static bool is_wanted(void) { return settings_collect_paths() && !settings()->disable; }

NOINLINE static void examine(const char *name, unsigned how, char *const environment[]) {
    char found[how & START_SEARCHES ? preloadable_search_size(name) : 1];
    const char *path = how & START_SEARCHES ? preloadable_search(name, found, sizeof found) : name;
    bool is_there = path && access(path, X_OK) == 0;
    if (!is_there && !(how & START_IS_CERTAIN)) return;
    const char *obstacle = is_there ? preloadable_obstacle(path) : NULL;
    tell_wrappers(obstacle ? obstacle : what_is_lost(environment), file_name_of(name));
}

void unchecked_note_program(const char *name, unsigned how, char *const environment[]) {
    int saved_errno = errno;
    if (name && is_wanted()) examine(name, how, environment);
    errno = saved_errno;
}

/* A file that is only in memory, or was removed, has a name but no other path than this. */
NOINLINE static void examine_at(int fd, const char *name, char *const environment[]) {
    char path[sizeof "/proc/self/fd/-2147483648/" + strnlen(name, PATH_MAX)];
    char target[LINK_READ] = "";
    snprintf(path, sizeof path, "/proc/self/fd/%d%s%s", fd, *name ? "/" : "", name);
    if (access(path, X_OK) != 0 || (!*name && readlink(path, target, sizeof target - 1) < 0)) return;
    tell_wrappers(preloadable_obstacle(path) ?: what_is_lost(environment), file_name_of(*name ? name : target));
}

void unchecked_note_program_at(int fd, const char *name, char *const environment[]) {
    if (!name || fd == AT_FDCWD || *name == '/') return unchecked_note_program(name, START_BY_PATH, environment);
    int saved_errno = errno;
    if (is_wanted()) examine_at(fd, name, environment);
    errno = saved_errno;
}

/* A shell that has us looks at the programs itself. For one that has not, a simple command's first word tells. */
void unchecked_note_command(const char *command) {
    int saved_errno = errno;
    if (command && is_wanted()) {
        command += strspn(command, " ");
        size_t length = strcspn(command, " ");
        bool is_simple = !strpbrk(command, ";&|`(\n") && strcspn(command, "='\"\\$<>") >= length;
        const char *program = strndupa(command, min_u64(is_simple ? length : COMMAND_SHOWN, PATH_MAX));
        tell_wrappers(what_is_lost(environ), is_simple ? file_name_of(program) : program);
    }
    errno = saved_errno;
}
