/* Faults that surface later, or beside other work. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "kernels.h"

static void *launch_on_own_stream(void *kernel) {
    LAUNCH(*(const struct fake_kernel *)kernel, STREAM_PER_THREAD);  // here: own_stream
    return NULL;
}

void in_thread(const struct fake_kernel *kernel) {
    pthread_t thread;
    pthread_create(&thread, NULL, launch_on_own_stream, (void *)kernel);
    pthread_join(thread, NULL);
}

static void *launch_on_stream_0(void *kernel) {
    LAUNCH(*(const struct fake_kernel *)kernel, NULL);
    return NULL;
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

SCENARIO(in_a_loop_with_arguments) {
    static struct fake_kernel kernel = {"_Z4stepi", 0, NULL, {4}};
    for (int i = 0; i < 9; i++) {
        kernel.fault = i == 6 ? 700 : 0;
        cudaLaunchKernel(&kernel, (struct dim3){1, 1, 1}, (struct dim3){1, 1, 1}, (void *[]){&(int){i / 3}}, 0, NULL);
    }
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
    for (int i = 0; i < 3; i++) {
        void *stream = new_non_blocking_stream();
        LAUNCH(polls_flag, stream);
        if (i == 0) DRIVER(cuStreamDestroy_v2)(stream);
    }
    SEE(DRIVER(fake_marks_written)());
    flag = 1;
}

SCENARIO(last_of_several_streams) {
    LAUNCH(harmless, new_stream());
    in_thread(&harmless);
    cudaDeviceSynchronize();
    LAUNCH(scatter, new_non_blocking_stream());  // here: last_of_several_streams
    cudaDeviceSynchronize();
}

SCENARIO(on_a_stream_that_is_gone) {
    for (int i = 0; i < 3000; i++) {
        void *stream = new_non_blocking_stream();
        LAUNCH(*(i == 2998 ? &scatter : &harmless), stream);  // here: on_a_stream_that_is_gone
        cudaStreamSynchronize(stream);
        DRIVER(cuStreamDestroy_v2)(stream);
    }
}

SCENARIO(alternates) {
    static const struct fake_kernel step = {"_Z4stepi", 0, NULL, {4}};
    for (int i = 0; i < 500; i++) {
        LAUNCH(harmless, NULL);
        cudaLaunchKernel(&step, (struct dim3){1, 1, 1}, (struct dim3){1, 1, 1}, (void *[]){&i}, 0, NULL);
    }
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

SCENARIO(beside_a_short_kernel) {
    static const struct fake_kernel slow = {"_Z7scatterIfLi2EEvPT_m", 700, &flag};
    pause_gpu();
    LAUNCH(slow, new_non_blocking_stream());  // here: beside_a_short_kernel
    LAUNCH(harmless, new_non_blocking_stream());
    set_flag_after(300);
    cudaDeviceSynchronize();
}

SCENARIO(after_a_copy_that_does_not_wait) {
    void *block;
    cudaMalloc(&block, 8);
    LAUNCH(scatter, NULL);  // here: after_a_copy_that_does_not_wait
    cudaMemcpy(block, block, 8, DEVICE_TO_HOST);
    LAUNCH(harmless, NULL);
    cudaDeviceSynchronize();
}

SCENARIO(beside_a_blocked_launch) {
    static _Atomic int is_blocked;
    static const struct fake_kernel blocked = {.symbol = "blocked", .blocks_its_launch = &is_blocked};
    pthread_t thread;
    pthread_create(&thread, NULL, launch_on_stream_0, (void *)&blocked);
    while (!is_blocked) usleep(1000);
    LAUNCH(scatter, NULL);  // here: beside_a_blocked_launch
    is_blocked = 0;
    pthread_join(thread, NULL);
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

SCENARIO(ends_with_code) {
    const struct fake_kernel running = {.symbol = "running", .fault = (int)given("CODE")};
    LAUNCH(running, NULL);
    cudaDeviceSynchronize();
    cudaFree(NULL);
}
