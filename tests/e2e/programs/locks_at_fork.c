/* A library that holds a lock of its own across fork, and calls CUDA under that lock. Its handlers are older than
 * cudacheck's, and so prepare a fork after those. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int step;

static void lock(void) {
    step = 2;
    pthread_mutex_lock(&mutex);
}

static void unlock(void) { pthread_mutex_unlock(&mutex); }

static void unlock_in_child(void) {
    if (getenv("CHILD_ALLOCATES")) cudaMalloc(&(void *){NULL}, 1);
    unlock();
}

__attribute__((constructor)) static void survive_fork(void) { pthread_atfork(lock, unlock, unlock_in_child); }

static void *fail_under_lock(void *unused) {
    pthread_mutex_lock(&mutex);
    for (step = 1; step != 2;) usleep(100);
    SEE(cudaFree(WILD));
    unlock();
    return NULL;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, fail_under_lock, NULL);
    while (step != 1) usleep(100);
    if (fork() == 0) _exit(0);
    pthread_join(thread, NULL);
    SEE(wait(NULL) > 0);
}
