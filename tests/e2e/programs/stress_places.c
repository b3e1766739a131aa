/* Calls from the places where a checker least expects them. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernels.h"

static void work_and_fail(void) {
    void *block;
    SEE(cudaMalloc(&block, 8));
    SEE(LAUNCH(harmless, STREAM_PER_THREAD));
    SEE(cudaFree(block));
    SEE(cudaFree(block));  // here: work_and_fail
}

static void work_there(void *unused) { work_and_fail(); }

static void work_if_in(const char *place) {
    if (getenv(place)) work_and_fail();
}

__attribute__((constructor)) static void construct(void) { work_if_in("IN_CONSTRUCTOR"); }

__attribute__((destructor)) static void destruct(void) { work_if_in("IN_DESTRUCTOR"); }

SCENARIO(nothing) {}

SCENARIO(in_exit_handler) {
    atexit(work_and_fail);
    LAUNCH(harmless, NULL);
}

/* The key is newer than cudacheck's, so its destructor comes after ours. */
static void *leave_work_behind(void *unused) {
    pthread_key_t key;
    LAUNCH(harmless, STREAM_PER_THREAD);
    pthread_key_create(&key, work_there);
    pthread_setspecific(key, &flag);
    return NULL;
}

SCENARIO(in_thread_destructor) {
    pthread_t thread;
    pthread_create(&thread, NULL, leave_work_behind, NULL);
    pthread_join(thread, NULL);
}

static void *fail(void *unused) { return (void *)(intptr_t)cudaFree(WILD); }

static void fail_in_another_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, fail, NULL);
    pthread_join(thread, NULL);
}

SCENARIO(in_quick_exit_handler) {
    cudaFree(NULL);
    at_quick_exit(fail_in_another_thread);
    quick_exit(0);
}

static ssize_t fail_on_write(void *unused, const char *bytes, size_t size) {
    fail_in_another_thread();
    return (ssize_t)size;
}

/* exit flushes streams after the last handler. */
SCENARIO(after_the_summary) {
    cudaFree(NULL);
    fputc('x', fopencookie(NULL, "w", (cookie_io_functions_t){.write = fail_on_write}));
}

static void fail_in_callback(void *unused) {
    SEE(cudaFree(WILD));  // here: in_host_callback
}

SCENARIO(in_host_callback) {
    void *stream = new_stream();
    LAUNCH(harmless, stream);
    DRIVER(cuLaunchHostFunc)(stream, fail_in_callback, &flag);
    LAUNCH(other, stream);
    SEE(cudaStreamSynchronize(stream));
}

SCENARIO(closes_all_descriptors) {
    for (int round = 0; round < 2; round++) {
        for (int fd = 0; fd < 1024; fd++) close(fd);
        if (round == 0) cudaFree(WILD);
        if (round == 1) cudaMemset(WILD, 0, 1);
    }
    exit(dup(0) == -1 && dup(1) == -1 && dup(2) == -1 ? 7 : 1);
}
