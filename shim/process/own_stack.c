#include "process/own_stack.h"

#include <pthread.h>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include "arch/convention.h"

/* The driver compiles PTX on it. Only the pages that are used take memory. */
enum { STACK_SIZE = 16 << 20 };

bool own_stack_run(void (*work)(void *), void *data) {
    char *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED) return false;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    call_on_stack(work, data, stack + STACK_SIZE);
    pthread_setcancelstate(cancel_state, NULL);
    ASAN_UNPOISON_MEMORY_REGION(stack, STACK_SIZE); /* ASan does not follow a longjmp there */
    munmap(stack, STACK_SIZE);
    return true;
}
