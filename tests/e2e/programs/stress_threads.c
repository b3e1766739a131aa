/* Many threads at once, and what the process does in the middle of that. */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels.h"

enum { THREADS = 64, SMALL_STACK = 64 << 10, FORKS = 100 };

static _Atomic int rounds, surprises;
static _Atomic bool stops;

static void do_everything(void *stream) {
    void *block;
    char bytes[64];
    surprises += cudaMalloc(&block, sizeof bytes) != 0;
    surprises += LAUNCH(harmless, stream) != 0;
    surprises += LAUNCH(other, NULL) != 0;
    surprises += cudaMemset(block, 0, sizeof bytes) != 0;
    surprises += cudaMemcpy(bytes, block, sizeof bytes, DEVICE_TO_HOST) != 0;
    surprises += cudaFree(WILD) != 1;  // here: in_a_storm
    surprises += cudaGetLastError() != 1;
    surprises += cudaStreamSynchronize(stream) != 0;
    surprises += cudaFree(block) != 0;
    rounds++;
}

static void *work(void *most) {
    void *stream = new_stream();
    for (intptr_t i = 0; i != (intptr_t)most && !stops; i++) do_everything(stream);
    return NULL;
}

static pthread_t start_small(void *(*run)(void *), void *data) {
    pthread_attr_t small_stack;
    pthread_t thread;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, SMALL_STACK);
    if (pthread_create(&thread, &small_stack, run, data) != 0) abort();
    return thread;
}

static pthread_t workers[THREADS];

/* For -1 they go on until they are stopped. */
static void start_storm(intptr_t rounds_each) {
    for (int i = 0; i < THREADS; i++) workers[i] = start_small(work, (void *)rounds_each);
    while (rounds < THREADS) usleep(100);
}

static void end_storm(void) {
    for (int i = 0; i < THREADS; i++) pthread_join(workers[i], NULL);
    SEE(surprises);
}

SCENARIO(storm) {
    start_storm(20);
    end_storm();
}

static int count_module(struct dl_phdr_info *info, size_t size, void *count) { return ++*(int *)count, 0; }

/* The child needs the loader's list of modules, as a C++ exception would. */
static int fork_and_wait(bool uses_cuda) {
    pid_t child = fork();
    if (child == 0) {
        void *block;
        alarm(20);
        dl_iterate_phdr(count_module, &(int){0});
        _exit(uses_cuda && cudaMalloc(&block, 1) != 3);
    }
    int status;
    waitpid(child, &status, 0);
    return status;
}

SCENARIO(forks_in_a_storm) {
    start_storm(-1);
    int status = 0;
    for (int i = 0; i < FORKS && !status; i++) status = fork_and_wait(given("CHILDREN_CALL") && i % 10 == 0);
    stops = true;
    end_storm();
    SEE(status);
}

static void *look_up_often(void *driver) {
    while (!stops) surprises += !dlsym(driver, "cuCtxSynchronize");
    return NULL;
}

SCENARIO(forks_beside_lookups) {
    cudaFree(NULL);
    for (int i = 0; i < 4; i++) workers[i] = start_small(look_up_often, dlopen("libcuda.so.1", RTLD_NOW));
    int status = 0;
    for (int i = 0; i < 3 * FORKS && !status; i++) status = fork_and_wait(false);
    stops = true;
    for (int i = 0; i < 4; i++) pthread_join(workers[i], NULL);
    SEE(status);
}

static void *fork_often(void *unused) {
    while (!stops) surprises += fork_and_wait(false) != 0;
    return NULL;
}

SCENARIO(works_beside_overlapping_forks) {
    enum { BALLAST = 128 << 20, FORKERS = 16 };
    char *volatile ballast = memset(malloc(BALLAST), 1, BALLAST); /* makes a fork take long */
    void *stream = new_stream();
    do_everything(stream);
    for (int i = 0; i < FORKERS; i++) workers[i] = start_small(fork_often, NULL);
    for (int i = 0; i < 20; i++, usleep(5000)) do_everything(stream);
    stops = true;
    for (int i = 0; i < FORKERS; i++) pthread_join(workers[i], NULL);
    free(ballast);
    SEE(surprises);
}

static void *flush_all(void *unused) { return (void *)(intptr_t)fflush(NULL); }

SCENARIO(fails_while_streams_are_locked) {
    cudaFree(NULL);
    flockfile(stdout);
    pthread_t thread = start_small(flush_all, NULL);
    usleep(100000);
    SEE(cudaFree(WILD));  // here: fails_while_streams_are_locked
    funlockfile(stdout);
    pthread_join(thread, NULL);
}

SCENARIO(exits_in_a_storm) {
    start_storm(-1);
    exit(7);
}

SCENARIO(quits_in_a_storm) {
    start_storm(-1);
    _exit(7);
}

SCENARIO(faults_in_a_storm) {
    start_storm(-1);
    LAUNCH(scatter, new_non_blocking_stream());
    stops = true;
    for (int i = 0; i < THREADS; i++) pthread_join(workers[i], NULL);
    SEE(cudaDeviceSynchronize());
}
