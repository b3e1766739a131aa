#include "process/readable.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { WORD = 8, NO_SUCH_OPERATION = -1 };

/* The kernel reads the signal set before it rejects the operation. Unlike process_vm_readv, no sandbox forbids this. */
static bool word_is_readable(const void *word) {
    return syscall(SYS_rt_sigprocmask, NO_SUCH_OPERATION, word, NULL, WORD) != 0 && errno != EFAULT;
}

bool readable(const void *address, size_t size) {
    if (!address || !word_is_readable(address)) return false;
    return size == WORD || word_is_readable((const char *)address + size - WORD);
}
