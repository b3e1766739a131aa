#include "process/spare_stack.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "process/thread_memory.h"

enum { ROOM_MIN = 48 << 10 };

static THREAD_LOCAL uintptr_t bottom;

/* The main thread's stack grows, and asking about it would read a file. */
static void find_bounds(void) {
    pthread_attr_t attributes;
    void *start;
    size_t size;
    this_thread.stack_limit = 0;
    if (syscall(SYS_gettid) == getpid() || pthread_getattr_np(pthread_self(), &attributes) != 0) return;
    pthread_attr_getstack(&attributes, &start, &size);
    pthread_attr_destroy(&attributes);
    bottom = (uintptr_t)start;
    this_thread.stack_limit = bottom + min_u64(ROOM_MIN, size);
}

void *spare_stack_for(const void *frame) {
    int saved_errno = errno;
    if (this_thread.stack_limit == UINTPTR_MAX) find_bounds();
    bool is_short = (uintptr_t)frame >= bottom && spare_stack_may_be_needed(frame);
    char *stack = is_short ? thread_memory(&this_thread.spare_stack, SPARE_STACK_BYTES, NULL) : NULL;
    errno = saved_errno;
    return stack ? stack + SPARE_STACK_BYTES : NULL;
}
