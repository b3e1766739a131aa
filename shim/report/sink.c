#include "report/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HIGH_DESCRIPTOR = 700, STALLED_READER_MS = 2000 };

bool sink_is_open(struct sink *sink) {
    struct stat status;
    sink->is_open =
        sink->is_open && fstat(sink->fd, &status) == 0 && status.st_dev == sink->device && status.st_ino == sink->inode;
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

int sink_open(struct sink *sink, const char *path, bool create) {
    int fd = share_standard_stream(path);
    if (fd < 0) fd = open_for_appending(path, create);
    if (fd < 0) return errno;

    /* Leave the program the numbers that it would have got, above all a closed stdout's. */
    int high = fcntl(fd, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    if (high < 0 && fd <= STDERR_FILENO) high = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (high >= 0) {
        close(fd);
        fd = high;
    }
    struct stat status = {0};
    fstat(fd, &status);
    *sink = (struct sink){true, fd, status.st_dev, status.st_ino, S_ISFIFO(status.st_mode)};
    return 0;
}

static int write_all(int fd, const char *text, size_t *done) {
    for (size_t length = strlen(text); *done < length;) {
        ssize_t written = write(fd, text + *done, length - *done);
        if (written >= 0) {
            *done += (size_t)written;
        } else if (errno == EAGAIN) { /* the program made its stderr non-blocking */
            if (poll(&(struct pollfd){fd, POLLOUT, 0}, 1, STALLED_READER_MS) == 0) return EAGAIN;
        } else if (errno != EINTR) {
            return errno;
        }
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

int sink_write(int fd, const char *text) { return write_unharmed(fd, text, &(size_t){0}); }

/* A pipe keeps only short writes whole, so those who share one take turns. */
static void set_lock(const struct sink *sink, short type) {
    while (sink->is_pipe && fcntl(sink->fd, F_SETLKW, &(struct flock){.l_type = type}) != 0 && errno == EINTR) continue;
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
    set_lock(sink, F_WRLCK);
    int error = write_unharmed(sink->fd, text, &done);
    set_lock(sink, F_UNLCK);
    if (error && done) take_back(sink->fd, done);
    return error;
}

void sink_close(struct sink *sink) {
    if (sink_is_open(sink)) close(sink->fd);
    sink->is_open = false;
}
