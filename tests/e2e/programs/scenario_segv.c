/* Segmentation faults, on device memory and elsewhere, with and without a handler of the program's. */
#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "scenario.h"

static sigjmp_buf way_back;

static volatile char *new_block(void) {
    void *block;
    cudaMalloc(&block, 400);  // here: touched_block
    return block;
}

static void say_and_exit(int number) {
    SEE(number);
    _exit(3);
}

static void say_and_return(int number) { SEE(number); }

static void jump_back(int number, siginfo_t *info, void *context) {
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    SEE(info->si_code + 10 * sigismember(&blocked, SIGUSR1) + 100 * sigismember(&blocked, SIGUSR2));
    siglongjmp(way_back, 1);
}

SCENARIO(host_reads) {
    SEE(new_block()[12]);  // here: host_reads
}

SCENARIO(host_copies) {
    static volatile size_t size = 100;
    memset((char *)new_block(), 0, size);  // here: host_copies
}

SCENARIO(host_frees) {
    void *neighbour;
    cudaMalloc(&neighbour, 512);
    free((void *)new_block());  // here: host_frees
}

SCENARIO(host_reads_freed) {
    volatile char *block = new_block();
    cudaFree((void *)block);
    SEE(block[0]);  // here: host_reads_freed
}

SCENARIO(driver_reads) {
    volatile char *block = new_block();
    cudaMalloc((void **)block, 8);  // here: driver_reads
}

SCENARIO(handler_before) {
    signal(SIGSEGV, say_and_exit);
    new_block()[0] = 1;  // here: handler_before
}

SCENARIO(handler_after) {
    volatile char *block = new_block();
    SEE(signal(SIGSEGV, say_and_return) == SIG_DFL);
    SEE(__sysv_signal(SIGSEGV, say_and_return) == say_and_return);
    block[0] = 1;  // here: handler_after
}

SCENARIO(handler_recovers) {
    volatile char *block = new_block();
    size_t size = sysconf(_SC_MINSIGSTKSZ) + 6000;
    size_t page = getpagesize();
    char *stack = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack, page, PROT_NONE);
    sigaltstack(&(stack_t){stack + page, 0, size}, NULL);
    struct sigaction action = {.sa_sigaction = jump_back, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaddset(&action.sa_mask, SIGUSR1);
    sigaction(SIGSEGV, &action, NULL);
    if (vfork() == 0) {            // NOLINT(*fork*): as Python starts a process
        signal(SIGSEGV, SIG_DFL);  // NOLINT(*fork*)
        _exit(0);
    }
    for (volatile int i = 0; i < 3; i++) {
        if (!sigsetjmp(way_back, 1)) block[0] = 1;  // here: handler_recovers
    }
    sigaction(SIGSEGV, NULL, &action);
    SEE(action.sa_sigaction == jump_back);
}

static struct sigaction chained;

static void chain(int number, siginfo_t *info, void *context) {
    static int entries;
    if (++entries > 1) _exit(4);
    chained.sa_sigaction(number, info, context);
}

/* As a library that is loaded with RTLD_DEEPBIND does. */
SCENARIO(handler_comes_unseen) {
    volatile char *block = new_block();
    signal(SIGSEGV, say_and_exit);
    typeof(sigaction) *of_libc = dlsym(dlopen("libc.so.6", RTLD_NOW), "sigaction");
    of_libc(SIGSEGV, &(struct sigaction){.sa_sigaction = chain, .sa_flags = SA_SIGINFO}, &chained);
    sigaction(SIGSEGV, NULL, &(struct sigaction){0});
    block[0] = 1;  // here: handler_comes_unseen
}

SCENARIO(wild_host_pointer) { SEE(new_block()[1L << 45]); }

SCENARIO(just_before_a_block) { SEE(new_block()[-8]); }

SCENARIO(sent_the_signal) {
    new_block();
    kill(getpid(), SIGSEGV);
    SEE(0);
}

SCENARIO(ignores_the_signal) {
    new_block();
    signal(SIGSEGV, SIG_IGN);
    execlp("sh", "sh", "-c", "kill -SEGV $$; echo alive", NULL);
}

SCENARIO(guards_freed_addresses) {
    volatile char *block = new_block();
    cudaFree((void *)block);
    signal(SIGSEGV, say_and_exit);
    block[0] = 1;
}
