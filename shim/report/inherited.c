#include "report/inherited.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process/fork_guard.h"
#include "process/settings.h"
#include "util/descriptor.h"

static struct inherited {
    _Atomic int fd;
    _Atomic uint64_t file; /* that our output belongs in; see descriptor_file */
    _Atomic int spare;     /* leads to that file once the program has closed `fd`; else 0 */
    atomic_bool was_closed;
} watched[] = {{.fd = STDERR_FILENO}, {.fd = -1}, {.fd = -1}};

static _Atomic pid_t owner; /* a child of vfork shares our memory, but not our descriptors */

static void watch(struct inherited *entry, int fd) {
    entry->file = descriptor_file(fd);
    entry->was_closed = !entry->file;
    entry->fd = fd;
}

/* Another library's constructor can come here before ours has run. */
static struct inherited *find(int fd) {
    for (struct inherited *entry = watched; fd >= 0 && entry < watched + COUNT_OF(watched); entry++) {
        if (entry->fd != fd) continue;
        if (!owner) watch(&watched[0], STDERR_FILENO);
        if (!owner) owner = getpid();
        return entry;
    }
    return NULL;
}

static bool has_spare(const struct inherited *entry) {
    return entry->spare && descriptor_file(entry->spare) == entry->file;
}

/* Only a regular file is duplicated, which keeps its offset. A copy of a pipe would deny its reader the end of input
 * that the program means to send, so anything else is opened by its name. */
static int open_again(int fd, int flags) {
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) return fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return open(path, flags | O_CLOEXEC);
}

void inherited_before_close(int fd) {
    int saved_errno = errno;
    struct inherited *entry = find(fd);
    if (entry && owner == getpid() && !atomic_exchange(&entry->was_closed, true) &&
        descriptor_file(fd) == entry->file) {
        int spare = open_again(fd, O_PATH);
        if (spare >= 0) entry->spare = descriptor_move_aside(spare);
    }
    errno = saved_errno;
}

void inherited_before_close_range(unsigned first, unsigned last) {
    for (const struct inherited *entry = watched; entry < watched + COUNT_OF(watched); entry++) {
        if ((unsigned)entry->fd >= first && (unsigned)entry->fd <= last) inherited_before_close(entry->fd);
    }
}

void inherited_after_redirect(int fd) {
    int saved_errno = errno;
    struct inherited *entry = find(fd);
    if (entry && owner == getpid()) {
        int spare = has_spare(entry) ? atomic_exchange(&entry->spare, 0) : 0;
        if (spare) close(spare);
        watch(entry, fd);
    }
    errno = saved_errno;
}

static int number_in(const char *path) {
    if (glob_matches("/dev/std@(out|err)", path)) return strstr(path, "out") ? STDOUT_FILENO : STDERR_FILENO;
    return glob_matches("/@(dev|proc/self)/fd/[0-9]*", path) ? (int)strtol(file_name_of(path), NULL, 10) : -1;
}

int inherited_named_by(const char *path) { return find(number_in(path)) ? number_in(path) : -1; }

/* For a change that passed us by, as in forkpty or by a raw system call. No redirection sets close-on-exec. */
static bool looks_redirected(int fd) {
    return fcntl(fd, F_GETFD) == 0 && (isatty(fd) || fcntl(fd, F_GETFL) & O_APPEND);
}

bool inherited_is_intact(int fd) {
    const struct inherited *entry = find(fd);
    bool is_same = entry->file && descriptor_file(fd) == entry->file;
    return entry->was_closed ? is_same && has_spare(entry) : is_same || looks_redirected(fd);
}

int inherited_reopen(int fd) {
    const struct inherited *entry = find(fd);
    if (has_spare(entry)) return open_again(entry->spare, O_WRONLY | O_NOCTTY | O_NONBLOCK);
    errno = EBADF;
    return -1;
}

void inherited_watch(void) {
    int saved_errno = errno;
    const int named[] = {STDERR_FILENO, number_in(settings()->log), number_in(settings()->report)};
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (named[i] >= 0 && !find(named[i])) watch(&watched[i], named[i]);
    }
    errno = saved_errno;
}

static void take_over(void) { owner = getpid(); }

IN_FORKED_CHILD(take_over)
