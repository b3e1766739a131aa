/* Allocations that run out of memory, with and without a retry. The fake GPU has 1 MiB. WAY picks one. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kernels.h"

enum { TOO_MUCH = 1 << 21, MOST = 700 << 10, LITTLE = 1 << 10 };

static int is(const char *way) { return strcmp(getenv("WAY") ?: "", way) == 0; }

static void *allocate(size_t size) {
    void *block;
    return cudaMalloc(&block, size) == 0 ? block : NULL;
}

static void *halve_until_it_fits(void *unused) {
    void *block;
    for (size_t size = (size_t)TOO_MUCH << 4; cudaMalloc(&block, size) != 0;) size /= 16;
    cudaFree(block);
    return NULL;
}

static void in_threads(void *(*work)(void *), int count) {
    pthread_t threads[8];
    for (int i = 0; i < count; i++) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

static void as_a_pool(void) {
    void *block = allocate(MOST);
    for (int round = 0; round < (given("ROUNDS") ?: 20); round++) {
        void *cached = block;
        while (cudaMalloc(&block, round == given("LAST") - 1 ? TOO_MUCH : MOST) != 0) {
            if (!cached && given("CRASHES")) abort();
            if (!cached) return;
            cudaFree(cached);
            cached = NULL;
        }
    }
    cudaFree(block);
}

SCENARIO(retries) {
    void *block, *second, *blocks[3];
    uint64_t handle;
    cudaFree(NULL);
    if (is("smaller")) halve_until_it_fits(NULL);
    if (is("threads")) in_threads(halve_until_it_fits, 8);
    if (is("pool")) as_a_pool();
    if (is("another_line") && cudaMalloc(&block, TOO_MUCH)) SEE(cudaMalloc(&block, LITTLE));
    if (is("after_exec") && cudaMalloc(&block, TOO_MUCH) && execl("/", "folder", NULL)) SEE(cudaMalloc(&block, LITTLE));
    if (is("physical") && DRIVER(cuMemCreate)(&handle, TOO_MUCH, NULL, 0))
        SEE(DRIVER(cuMemCreate)(&handle, LITTLE, NULL, 0));
    if (is("helper") && !allocate(TOO_MUCH) && cudaGetLastError()) SEE(!allocate(LITTLE));
    if (is("batch")) {
        for (size_t size = TOO_MUCH; size >= LITTLE; size /= TOO_MUCH / LITTLE) {
            for (int i = 0; i < 3; i++) cudaMalloc(&blocks[i], size);
        }
    }
    void *held = allocate(MOST);
    if (is("helper_after_free") && !allocate(MOST) && !cudaFree(held)) SEE(!allocate(MOST));
    if (is("managed") && cudaMalloc(&block, MOST)) SEE(DRIVER(cuMemAllocManaged)(&second, MOST, 1));
    if (is("third_try") && cudaMalloc(&block, MOST) && DRIVER(cuMemAllocAsync)(&second, MOST, NULL))
        SEE(DRIVER(cuMemHostAlloc)(&second, LITTLE, 0));
    if (is("later") && cudaMalloc(&block, MOST)) {
        LAUNCH(harmless, NULL);
        cudaFree(held);
        SEE(cudaMalloc(&block, MOST));
    }
}

static void *shared_block;

static void *allocate_shared(void *unused) {
    cudaMalloc(&shared_block, LITTLE);
    return NULL;
}

SCENARIO(does_not_retry) {
    void *second, *blocks[2];
    if (is("helper")) {
        allocate(TOO_MUCH);
        allocate(LITTLE);
        return;
    }
    if (is("array")) {
        for (int i = 0; i < 2; i++) cudaMalloc(&blocks[i], i ? LITTLE : TOO_MUCH);
        return;
    }
    SEE(cudaMalloc(&shared_block, TOO_MUCH));  // here: not_retried
    if (is("other_variable") && cudaGetLastError()) cudaMalloc(&second, LITTLE);
    if (is("other_thread")) in_threads(allocate_shared, 1);
    if (is("nothing_asked")) cudaMalloc(&shared_block, 0);
    if (is("next_test")) setenv("CUDACHECK_TEST", "next", 1);
    if (is("goes_on")) SEE(LAUNCH(harmless, NULL));
    if (is("goes_on") || is("next_test")) cudaMalloc(&shared_block, LITTLE);
    if (is("killed")) raise(SIGKILL);
    if (is("quits")) _exit(0);
    if (is("execs") && !fflush(stdout)) execl(TRUE_PROGRAM, "true", NULL);
}

static void leave(int number) {
    if (is("execs")) execl(TRUE_PROGRAM, "true", NULL);
    _exit(0);
}

static void *return_at_once(void *unused) { return NULL; }

/* Once a process has had a second thread, malloc takes locks. */
SCENARIO(is_interrupted_in_malloc) {
    in_threads(return_at_once, 1);
    allocate(TOO_MUCH);
    signal(SIGALRM, leave);
    ualarm(5000, 0);
    for (void *volatile block;; free(block)) block = malloc(5000);
}

SCENARIO(replaces_itself) {
    cudaFree(NULL);
    if (is("killed")) raise(SIGKILL);
    if (is("syscall_fails") && syscall(SYS_execve, "/", (char *[]){"missing", NULL}, NULL) == -1) raise(SIGKILL);
    execl("/", "missing", NULL);
    if (is("fails")) raise(SIGKILL);
    execl(TRUE_PROGRAM, "true", NULL);
}
