#include "core/peek.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PAGE = 4096 };

/* Raw calls, since a sanitizer would check the bytes, and a thread can be cancelled in the C library's. */
static bool copy_through_pipe(void *to, uintptr_t from, size_t size) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) return false;
    bool is_copied =
        syscall(SYS_write, ends[1], from, size) == (long)size && syscall(SYS_read, ends[0], to, size) == (long)size;
    syscall(SYS_close, ends[0]);
    syscall(SYS_close, ends[1]);
    return is_copied;
}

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
    size_t first = smaller(size, PAGE - from % PAGE);
    bool is_whole = peek_in_page(to, from, first);
    if (first < size) is_whole &= peek_in_page((char *)to + first, from + first, size - first);
    errno = saved_errno;
    return is_whole;
}
