/* Faults that surface later, never, or beside other work. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "kernels.h"

static void pause_gpu(void) { DRIVER(fake_gpu_step)(0); }

static void *launch_on_own_stream(void *kernel) {
    LAUNCH(*(const struct fake_kernel *)kernel, STREAM_PER_THREAD);  // here: own_stream
    return NULL;
}

static void in_thread(const struct fake_kernel *kernel) {
    pthread_t thread;
    pthread_create(&thread, NULL, launch_on_own_stream, (void *)kernel);
    pthread_join(thread, NULL);
}

SCENARIO(two_sites) {
    static struct fake_kernel kernel = {.symbol = "_Z7scatterIfLi2EEvPT_m"};
    LAUNCH(kernel, NULL);
    kernel.fault = 700;
    LAUNCH(kernel, NULL);  // here: two_sites
    LAUNCH(kernel, NULL);
    cudaDeviceSynchronize();
}

SCENARIO(with_arguments) {
    static const struct fake_kernel typed = {"_Z5typedPfifb4pairIiiEm", 700, NULL, {8, 4, 4, 1, 24, 8}};
    void *pointer = WILD;
    int count = -3;
    float scale = 0.5F;
    char pair[24] = {0};
    size_t size = (size_t)1 << 34;
    void *args[] = {&pointer, &count, &scale, &(char){1}, pair, &size};
    for (int i = 0; i < 2; i++) {
        cudaLaunchKernel(&typed, (struct dim3){1 + i, 1, 1}, (struct dim3){1, 1, 1}, args, 0, NULL);
        count = 7;
    }
    cudaDeviceSynchronize();
}

SCENARIO(in_a_loop) {
    for (int i = 0; i < 5; i++) LAUNCH(scatter, NULL);  // here: in_a_loop
    cudaDeviceSynchronize();
}

SCENARIO(counts_marks) {
    for (int i = 0; i < 100; i++) LAUNCH(harmless, NULL);
    SEE(DRIVER(fake_marks_written)());
    for (int i = 0; i < 100; i++) {
        cudaStreamSynchronize(NULL);
        LAUNCH(*(i % 2 ? &harmless : &other), NULL);
    }
    struct launch_attribute overlap = {ATTRIBUTE_OVERLAP, {1}};
    DRIVER(cuLaunchKernelEx)(&(struct launch_config){{{1, 1, 1}, {1, 1, 1}, 0}, NULL, &overlap, 1}, &other, NULL, NULL);
    SEE(DRIVER(fake_marks_written)());
    LAUNCH(harmless, NULL);
    SEE(DRIVER(fake_marks_written)());
}

SCENARIO(beside_a_busy_stream) {
    void *stream = new_non_blocking_stream();
    LAUNCH(polls_flag, new_non_blocking_stream());
    LAUNCH(harmless, stream);
    LAUNCH(scatter, stream);  // here: beside_a_busy_stream
    LAUNCH(harmless, stream);
    cudaStreamSynchronize(stream);
}

SCENARIO(after_idle_streams) {
    void *destroyed = new_non_blocking_stream();
    void *last = new_non_blocking_stream();
    pause_gpu();
    LAUNCH(harmless, new_non_blocking_stream());
    LAUNCH(other, destroyed);
    DRIVER(cuStreamDestroy_v2)(destroyed);
    in_thread(&harmless);
    LAUNCH(harmless, last);
    DRIVER(fake_gpu_step)(100);
    LAUNCH(scatter, last);  // here: after_idle_streams
    cudaDeviceSynchronize();
}

/* The wait for the second stream proves that the first has finished. */
SCENARIO(ordered_by_an_event) {
    void *first = new_non_blocking_stream();
    void *second = new_non_blocking_stream();
    void *event = new_event();
    pause_gpu();
    LAUNCH(harmless, first);
    DRIVER(cuEventRecord)(event, first);
    DRIVER(cuStreamWaitEvent)(second, event, 0);
    LAUNCH(other, second);
    DRIVER(cuEventRecord)(event, second);
    DRIVER(cuEventSynchronize)(event);
    LAUNCH(scatter, second);  // here: ordered_by_an_event
    cudaDeviceSynchronize();
}

SCENARIO(held_back_by_the_fault) {
    void *first = new_non_blocking_stream();
    void *second = new_stream();
    void *event = new_event();
    pause_gpu();
    DRIVER(cuLaunchHostFunc)(first, NULL, &flag);
    LAUNCH(scatter, first);  // here: held_back_by_the_fault
    DRIVER(cuEventRecord)(event, first);
    DRIVER(cuStreamWaitEvent)(second, event, 0);
    LAUNCH(harmless, second);
    LAUNCH(other, NULL);
    flag = 1;
    cudaDeviceSynchronize();
}

SCENARIO(faulting_set) {
    LAUNCH(harmless, NULL);
    DRIVER(cuMemsetD8Async)(NULL, 0, 8, NULL);
    LAUNCH(other, NULL);
    cudaDeviceSynchronize();
}

SCENARIO(on_two_gpus) {
    void *context;
    LAUNCH(polls_flag, NULL);
    DRIVER(cuDevicePrimaryCtxRetain)(&context, 1);
    LAUNCH(scatter, NULL);  // here: on_two_gpus
    cudaDeviceSynchronize();
}

SCENARIO(handle_reused) {
    static struct fake_kernel kernel = {.symbol = "unloaded"};
    LAUNCH(kernel, NULL);
    DRIVER(cuModuleUnload)(NULL);
    kernel = scatter;
    LAUNCH(kernel, NULL);  // here: handle_reused
    cudaDeviceSynchronize();
}

SCENARIO(long_after) {
    LAUNCH(scatter, NULL);
    for (int i = 0; i < 10000; i++) LAUNCH(harmless, NULL);
    cudaDeviceSynchronize();
}

SCENARIO(after_many_streams) {
    for (int i = 0; i < 5000; i++) {
        void *stream = new_non_blocking_stream();
        LAUNCH(harmless, stream);
        DRIVER(cuStreamDestroy_v2)(stream);
    }
    LAUNCH(scatter, NULL);  // here: after_many_streams
    cudaDeviceSynchronize();
}

static void launch_and_never_wait(void *stream) {
    pause_gpu();
    LAUNCH(harmless, stream);
    LAUNCH(scatter, stream);  // here: never_waited
}

SCENARIO(never_waited) { launch_and_never_wait(NULL); }

SCENARIO(never_waited_then_reset) {
    launch_and_never_wait(NULL);
    SEE(cudaDeviceReset());
}

SCENARIO(never_waited_then_released) {
    launch_and_never_wait(NULL);
    SEE(DRIVER(cuDevicePrimaryCtxRelease_v2)(0));
}

SCENARIO(never_waited_then_destroyed) {
    void *stream = new_non_blocking_stream();
    launch_and_never_wait(stream);
    DRIVER(cuStreamDestroy_v2)(stream);
}

SCENARIO(never_waited_then_quick_exit) {
    launch_and_never_wait(NULL);
    _exit(0);
}

SCENARIO(never_waited_in_a_thread) {
    pause_gpu();
    in_thread(&scatter);
}

SCENARIO(never_ends) { LAUNCH(polls_flag, NULL); }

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

SCENARIO(queued_for_long) {
    DRIVER(cuLaunchHostFunc)(NULL, NULL, &flag);
    LAUNCH(harmless, NULL);
    usleep(300000);
    flag = 1;
    cudaDeviceSynchronize();
    LAUNCH(other, NULL);
    usleep(300000);
}

SCENARIO(counts_threads) {
    LAUNCH(harmless, NULL);
    SEE(system("ls /proc/$PPID/task | wc -l"));
}

/* Prints by how many KB the peak of memory has grown, after a tenth of the launches and after all. */
SCENARIO(memory_in_use) {
    static const struct fake_kernel wide = {"wide", 0, NULL, {32, 32, 32, 32, 32, 32}};
    char bytes[32] = {0};
    void *args[] = {bytes, bytes, bytes, bytes, bytes, bytes};
    void *streams[64];
    struct rusage start;
    struct rusage now;
    for (int i = 0; i < 64; i++) streams[i] = new_non_blocking_stream();
    getrusage(RUSAGE_SELF, &start);
    for (int i = 1; i <= 1000000; i++) {
        cudaLaunchKernel(&wide, (struct dim3){1 + i % 7, 1, 1}, (struct dim3){1, 1, 1}, args, 0, streams[i / 100 % 64]);
        if (i != 300000 && i != 1000000) continue;
        getrusage(RUSAGE_SELF, &now);
        SEE(now.ru_maxrss - start.ru_maxrss);
    }
}
