#include "process/peek.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "process/fork_guard.h"
#include "process/mutex.h"
#include "util/descriptor.h"

enum { PAGE = 4096, LOCK_SECONDS = 1 };

/* The pipe is kept, since a new one takes the numbers that another thread of the program expects to get next. */
static struct {
    int ends[2];
    uint64_t file;
} kept;

/* A signal handler that finds its own thread holding it gets an error. */
STATIC_MUTEX_FROM(pipe_mutex, RANK_PEEK, PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP);

static bool is_kept(int fd) { return kept.file && descriptor_file(fd) == kept.file; }

static void close_pipe(void) {
    for (size_t i = 0; i < COUNT_OF(kept.ends); i++) {
        if (is_kept(kept.ends[i])) syscall(SYS_close, kept.ends[i]);
    }
    kept.file = 0;
}

static bool have_pipe(void) {
    if (is_kept(kept.ends[0]) && is_kept(kept.ends[1])) return true;
    close_pipe();
    if (pipe2(kept.ends, O_CLOEXEC | O_NONBLOCK) != 0) return false;
    for (size_t i = 0; i < COUNT_OF(kept.ends); i++) kept.ends[i] = descriptor_move_aside(kept.ends[i]);
    kept.file = descriptor_file(kept.ends[0]);
    return true;
}

/* Raw calls, since a sanitizer would check the bytes. */
static bool copy_through_pipe(void *to, uintptr_t from, size_t size) {
    int cancel_state;
    if (!mutex_lock_within(&pipe_mutex, LOCK_SECONDS)) return false;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    bool is_copied = have_pipe() && syscall(SYS_write, kept.ends[1], from, size) > 0 &&
                     syscall(SYS_read, kept.ends[0], to, size) == (long)size;
    mutex_unlock(&pipe_mutex);
    pthread_setcancelstate(cancel_state, NULL);
    return is_copied;
}

static void leave_pipe_to_parent(void) {
    int saved_errno = errno;
    close_pipe();
    errno = saved_errno;
}

IN_FORKED_CHILD(leave_pipe_to_parent)

/* The kernel reads the local side as it reads any buffer, so a device's mapping will do, which process_vm_readv
 * refuses. The side that is written is `to`. A sandbox's filter can kill the process for this call. */
static bool copy(void *to, uintptr_t from, size_t size) {
    if (prctl(PR_GET_SECCOMP) > 0) return copy_through_pipe(to, from, size);
    long copied = syscall(SYS_process_vm_writev, getpid(), &(struct iovec){(void *)from, size}, 1,
                          &(struct iovec){to, size}, 1, 0);
    return copied == (long)size || (errno != EFAULT && copy_through_pipe(to, from, size));
}

static bool peek_in_page(void *to, uintptr_t from, size_t size) {
    bool is_copied = copy(to, from, size);
    if (!is_copied) memset(to, 0, size);
    return is_copied;
}

bool peek(void *to, uintptr_t from, size_t size) {
    int saved_errno = errno;
    size_t first = min_u64(size, PAGE - from % PAGE);
    bool is_whole = peek_in_page(to, from, first);
    if (first < size) is_whole &= peek_in_page((char *)to + first, from + first, size - first);
    atomic_thread_fence(memory_order_acquire); /* the GPU and the driver write what is peeked at */
    errno = saved_errno;
    return is_whole;
}
