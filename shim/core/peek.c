#include "core/peek.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "core/readable.h"

enum { PAGE = 4096 };

/* The kernel reads the local side as it reads any buffer, so a device's mapping will do, which process_vm_readv
 * refuses. The side that is written is `to`. A sandbox can forbid the call. */
__attribute__((no_sanitize("address", "thread"))) static bool peek_in_page(char *to, uintptr_t from, size_t size) {
    long copied = syscall(SYS_process_vm_writev, getpid(), &(struct iovec){(void *)from, size}, 1,
                          &(struct iovec){to, size}, 1, 0);
    if (copied == (long)size) return true;
    bool is_readable = errno != EFAULT && readable((const void *)(from & -(uintptr_t)PAGE), sizeof from);
    for (size_t i = 0; i < size; i++) to[i] = is_readable ? ((const volatile char *)from)[i] : 0;
    return is_readable;
}

bool peek(void *to, uintptr_t from, size_t size) {
    int saved_errno = errno;
    size_t first = smaller(size, PAGE - from % PAGE);
    bool is_whole = peek_in_page(to, from, first);
    if (first < size) is_whole &= peek_in_page((char *)to + first, from + first, size - first);
    errno = saved_errno;
    return is_whole;
}
