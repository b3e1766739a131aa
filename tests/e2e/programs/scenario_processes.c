/* Threads, children and the ways to end. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

static void *fail_often(void *unused) {
    for (int i = 0; i < 500; i++) cudaFree(WILD);
    return NULL;
}

SCENARIO(threads) {
    pthread_attr_t small_stack;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, 32768);
    pthread_t workers[16];
    cudaFree(NULL);
    for (int i = 0; i < 16; i++) pthread_create(&workers[i], &small_stack, fail_often, NULL);
    for (int i = 0; i < 16; i++) pthread_join(workers[i], NULL);
}

SCENARIO(forks) {
    cudaFree(WILD);
    for (int uses_cuda = 0; uses_cuda < 2; uses_cuda++) {
        void *block;
        if (fork() == 0) _exit(uses_cuda && cudaMalloc(&block, 1) != 3);
        int status;
        wait(&status);
        SEE(WEXITSTATUS(status));
    }
}

SCENARIO(killed) {
    cudaFree(WILD);
    raise(SIGKILL);
}

SCENARIO(killed_when_healthy) {
    cudaFree(NULL);
    raise(SIGKILL);
}

SCENARIO(fails_by_itself) {
    cudaFree(WILD);
    exit(3);
}

SCENARIO(buffers_output) {
    printf("before\n");
    cudaFree(WILD);
    printf("after\n");
}

static bool fail_in_destructor;

__attribute__((destructor)) static void finish(void) {
    if (fail_in_destructor) cudaFree(WILD);
}

SCENARIO(in_destructor) { fail_in_destructor = true; }

SCENARIO(changes_folder) {
    if (chdir("/") == 0) cudaFree(WILD);
}

SCENARIO(reuses_descriptors) {
    cudaFree(NULL);
    int own = open("own", O_WRONLY | O_CREAT, 0600);
    SEE(own);
    for (int fd = own + 1; fd < 1000; fd++) dup2(own, fd);
    cudaFree(WILD);
}

static volatile sig_atomic_t signals;

static void count_signal(int signal) { signals++; }

SCENARIO(signals_its_group) {
    signal(SIGTERM, count_signal);
    kill(0, SIGTERM);
    usleep(300000);
    SEE(signals);
}
