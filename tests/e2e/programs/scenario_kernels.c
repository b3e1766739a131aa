/* Launches, faults and captures. */
#include <pthread.h>
#include <unistd.h>

#include "kernels.h"

_Atomic int flag;
const struct fake_kernel harmless = {.symbol = "_Z8harmlessv"};
const struct fake_kernel other = {.symbol = "_Z5otherv"};
const struct fake_kernel scatter = {.symbol = "_Z7scatterIfLi2EEvPT_m", .fault = 700};
const struct fake_kernel polls_flag = {.symbol = "polls_flag", .waits_for = &flag};
const struct fake_kernel collective = {.symbol = "ncclDevKernel_AllReduce", .waits_for = &flag};

void *new_stream(void) {
    void *stream;
    cudaStreamCreate(&stream);
    return stream;
}

void *new_non_blocking_stream(void) {
    void *stream;
    DRIVER(cuStreamCreate)(&stream, STREAM_NON_BLOCKING);
    return stream;
}

void *new_event(void) {
    void *event;
    DRIVER(cuEventCreate)(&event, 0);
    return event;
}

void start_detached(void *(*work)(void *), void *data) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, data);
    pthread_detach(thread);
}

static void *sleep_and_set_flag(void *milliseconds) {
    usleep((uintptr_t)milliseconds * 1000);
    flag = 1;
    return NULL;
}

void set_flag_after(uintptr_t milliseconds) { start_detached(sleep_and_set_flag, (void *)milliseconds); }

SCENARIO(fault) {
    for (int i = 0; i < 500; i++) LAUNCH(harmless, NULL);
    SEE(LAUNCH(scatter, NULL));  // here: fault
    SEE(LAUNCH(harmless, NULL));
    SEE(cudaDeviceSynchronize());  // here: fault_noticed
    SEE(cudaGetLastError());
    SEE(cudaFree(WILD));
}

SCENARIO(two_faults) {
    LAUNCH(scatter, NULL);
    cudaDeviceSynchronize();
    cudaDeviceReset();
    LAUNCH(scatter, NULL);
    cudaDeviceSynchronize();
}

SCENARIO(beside_another_stream) {
    LAUNCH(polls_flag, new_non_blocking_stream());
    LAUNCH(scatter, NULL);  // here: beside_another_stream
}

SCENARIO(after_another_stream) {
    void *destroyed = new_stream();
    LAUNCH(harmless, destroyed);
    DRIVER(cuStreamDestroy_v2)(destroyed);
    LAUNCH(harmless, new_stream());
    LAUNCH(scatter, NULL);  // here: after_another_stream
}

static void fault_beside_a_set(int set_has_finished) {
    void *block;
    void *stream = new_non_blocking_stream();
    cudaMalloc(&block, 8);
    DRIVER(cuLaunchHostFunc)(stream, NULL, &flag);
    DRIVER(cuMemsetD8Async)(block, 0, 8, stream);
    flag = set_has_finished;
    LAUNCH(scatter, NULL);  // here: beside_a_set
}

SCENARIO(beside_a_queued_set) { fault_beside_a_set(0); }

SCENARIO(beside_a_finished_set) { fault_beside_a_set(1); }

SCENARIO(behind_a_host_function) {
    for (int round = 0; round < 4; round++) {
        flag = round == 3;
        DRIVER(cuLaunchHostFunc)(NULL, NULL, &flag);
        LAUNCH(*(round == 3 ? &scatter : &harmless), NULL);  // here: behind_a_host_function
        flag = 1;
        cudaDeviceSynchronize();
    }
}

static void *keep_launching(void *stream) {
    while (LAUNCH(harmless, stream) == 0) flag = 1;
    return NULL;
}

SCENARIO(among_threads) {
    pthread_t thread;
    pthread_create(&thread, NULL, keep_launching, new_stream());
    while (!flag) continue;
    LAUNCH(scatter, NULL);  // here: among_threads
    pthread_join(thread, NULL);
}

SCENARIO(too_large) {
    SEE(cudaLaunchKernel(&harmless, (struct dim3){1, 1, 1}, (struct dim3){1280, 1, 1}, NULL, 0, NULL));
}

static void release_by_host(const struct fake_kernel *kernel) {
    for (int round = 0; round < 3; round++) {
        flag = 0;
        SEE(LAUNCH(*kernel, NULL));  // here: release_by_host
        SEE(LAUNCH(harmless, NULL));
        SEE(cudaStreamQuery(NULL));
        flag = 1;
        SEE(cudaDeviceSynchronize());
    }
}

SCENARIO(needs_the_host) { release_by_host(&polls_flag); }

SCENARIO(needs_its_peers) { release_by_host(&collective); }

SCENARIO(capture) {
    void *stream = new_stream();
    void *graph;
    SEE(cudaStreamBeginCapture(stream, 0));
    SEE(LAUNCH(harmless, stream));
    SEE(LAUNCH(harmless, new_stream()));
    SEE(cudaStreamEndCapture(stream, &graph));
}

SCENARIO(broken_capture) {
    void *stream = new_stream();
    void *graph;
    cudaStreamBeginCapture(stream, 0);
    SEE(cudaStreamSynchronize(stream));  // here: broken_capture
    SEE(LAUNCH(harmless, stream));
    SEE(cudaStreamEndCapture(stream, &graph));
}
