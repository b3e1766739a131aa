#include "report/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/inherited.h"
#include "util/descriptor.h"

bool sink_is_open(struct sink *sink) {
    sink->is_open = sink->is_open && descriptor_file(sink->fd) == sink->file;
    return sink->is_open;
}

/* Opened anew, a file that stdout or stderr is redirected to would be written at two offsets. */
static int share_standard_stream(const char *path) {
    struct stat file;
    struct stat stream;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO && stat(path, &file) == 0; fd++) {
        bool same = fstat(fd, &stream) == 0 && stream.st_dev == file.st_dev && stream.st_ino == file.st_ino;
        if (same) return fcntl(fd, F_DUPFD_CLOEXEC, 0);
    }
    return -1;
}

static int open_for_appending(const char *path, bool create) {
    /* Without O_NONBLOCK, opening a named pipe that nobody reads would hang the program. */
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK | (create ? O_CREAT : 0), 0666);
    if (fd >= 0) fcntl(fd, F_SETFL, O_APPEND);
    return fd;
}

static bool can_stall(int fd) {
    struct stat status;
    if (fstat(fd, &status) != 0) return false;
    return S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || (S_ISCHR(status.st_mode) && isatty(fd));
}

static int open_path(const char *path, bool create) {
    int named = inherited_named_by(path);
    if (named >= 0 && !inherited_is_intact(named)) return inherited_reopen(named);
    int fd = share_standard_stream(path);
    return fd >= 0 ? fd : open_for_appending(path, create);
}

int sink_open(struct sink *sink, const char *path, bool create) {
    int fd = open_path(path, create);
    if (fd < 0) return errno;
    fd = descriptor_move_aside(fd);
    struct stat status = {0};
    fstat(fd, &status);
    *sink = (struct sink){true, fd, descriptor_file(fd), S_ISFIFO(status.st_mode), can_stall(fd)};
    return 0;
}

/* O_NONBLOCK would change the descriptor for the program too. But a pipe that has room at all has it for PIPE_BUF. */
static int write_all(int fd, const char *text, size_t *done) {
    const bool must_ask = can_stall(fd);
    for (size_t length = strlen(text); *done < length;) {
        if (must_ask && poll(&(struct pollfd){fd, POLLOUT, 0}, 1, 0) == 0) return EAGAIN;
        ssize_t written = write(fd, text + *done, must_ask ? min_u64(length - *done, PIPE_BUF) : length - *done);
        if (written >= 0) *done += (size_t)written;
        if (written < 0 && errno != EINTR) return errno;
    }
    return 0;
}

/* A closed pipe and a file size limit raise signals that would kill the program. */
static int write_unharmed(int fd, const char *text, size_t *done) {
    sigset_t fatal;
    sigset_t before;
    sigset_t pending;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    sigpending(&pending);

    int error = write_all(fd, text, done);
    int raised = error == EPIPE ? SIGPIPE : SIGXFSZ;
    if ((error == EPIPE || error == EFBIG) && !sigismember(&pending, raised)) {
        sigdelset(&fatal, raised == SIGPIPE ? SIGXFSZ : SIGPIPE);
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

int sink_offer_to_stderr(const char *text, size_t *done) {
    if (inherited_is_intact(STDERR_FILENO)) return write_unharmed(STDERR_FILENO, text, done);
    int fd = inherited_reopen(STDERR_FILENO);
    if (fd < 0) return errno;
    int error = write_unharmed(fd, text, done);
    close(fd);
    return error;
}

bool sink_stderr_can_stall(void) { return !inherited_is_intact(STDERR_FILENO) || can_stall(STDERR_FILENO); }

/* A pipe keeps only short writes whole, so those who share one take turns. False if it is another's turn. */
static bool set_lock(const struct sink *sink, short type) {
    return !sink->is_pipe || fcntl(sink->fd, F_SETLK, &(struct flock){.l_type = type}) == 0 || errno != EAGAIN;
}

int sink_offer(struct sink *sink, const char *text, size_t *done) {
    if (!sink_is_open(sink)) return EBADF;
    if (!set_lock(sink, F_WRLCK)) return EAGAIN;
    int error = write_unharmed(sink->fd, text, done);
    if (error != EAGAIN || *done == 0) set_lock(sink, F_UNLCK);
    return error;
}

/* The start of a line would spoil the next one that any process appends. */
static void take_back(int fd, size_t length) {
    struct stat status;
    off_t end = lseek(fd, 0, SEEK_CUR);
    bool is_last = fcntl(fd, F_GETFL) & O_APPEND && fstat(fd, &status) == 0 && status.st_size == end;
    if (is_last) ftruncate(fd, end - (off_t)length);
}

int sink_append(const struct sink *sink, const char *text) {
    size_t done = 0;
    int error = write_unharmed(sink->fd, text, &done);
    if (error && done) take_back(sink->fd, done);
    return error;
}

void sink_close(struct sink *sink) {
    if (sink_is_open(sink)) close(sink->fd);
    sink->is_open = false;
}
