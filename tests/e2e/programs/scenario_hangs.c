/* Kernels that run for long, and those that only seem to. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernels.h"

static void *release_later(void *unused) {
    while (access("release", F_OK) != 0) usleep(1000);
    flag = 1;
    return unused;
}

/* It is stuck until the file `release` exists. */
SCENARIO(stuck) {
    pthread_t thread;
    pthread_create(&thread, NULL, release_later, NULL);
    LAUNCH(harmless, NULL);
    LAUNCH(polls_flag, NULL);  // here: stuck
    LAUNCH(other, NULL);
    SEE(cudaDeviceSynchronize());
}

static void get_stuck_if_asked(void) {
    static _Atomic int never;
    static const struct fake_kernel endless = {.symbol = "endless", .waits_for = &never};
    if (!given("STUCK")) return;
    LAUNCH(endless, NULL);  // here: stuck_at_last
    cudaDeviceSynchronize();
}

SCENARIO(queued_for_long) {
    DRIVER(cuLaunchHostFunc)(NULL, NULL, &flag);
    LAUNCH(harmless, NULL);
    usleep(300000);
    flag = 1;
    cudaDeviceSynchronize();
    LAUNCH(other, NULL);
    usleep(300000);
    get_stuck_if_asked();
}

SCENARIO(counts_threads) {
    LAUNCH(harmless, NULL);
    SEE(system("ls /proc/$PPID/task | wc -l"));
}

/* As if each filled the GPU: they end one after the other. */
SCENARIO(taking_turns) {
    enum { COUNT = 30 };
    static _Atomic int ended[COUNT];
    static struct fake_kernel kernels[COUNT];
    for (int i = 0; i < COUNT; i++) {
        kernels[i] = (struct fake_kernel){"wide", 0, &ended[i]};
        LAUNCH(kernels[i], new_non_blocking_stream());
    }
    for (int i = 0; i < COUNT; i++) {
        usleep(50000);
        ended[i] = 1;
        DRIVER(fake_gpu_step)(100);
    }
    get_stuck_if_asked();
}

SCENARIO(starved) {
    void *urgent;
    DRIVER(cuStreamCreateWithPriority)(&urgent, STREAM_NON_BLOCKING, -1);
    LAUNCH(polls_flag, NULL);
    for (int i = 0; i < 30; i++) {
        usleep(50000);
        LAUNCH(harmless, urgent);
    }
    flag = 1;
    cudaDeviceSynchronize();
    get_stuck_if_asked();
}
