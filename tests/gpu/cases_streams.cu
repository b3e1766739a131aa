// Faults among other work, and those that the program never waits for.
#include <csignal>

#include "cases.h"

CASE(among_threads) {
    auto keep_busy = [] {
        for (int i = 0; i < 3000; i++) harmless<<<1, 1, 0, cudaStreamPerThread>>>(data);
    };
    std::thread first(keep_busy), second(keep_busy);
    usleep(20000);
    store<<<1, 32, 0, new_stream()>>>(data, FAR);  // here: among_threads
    first.join();
    second.join();
}

CASE(after_many) {
    for (int i = 0; i < 1000; i++) harmless<<<1, 1>>>(data);
    store<<<1, 32>>>(data, FAR);  // here: after_many
    harmless<<<1, 1>>>(data);
}

CASE(reset_after_fault) {
    store<<<1, 32>>>(data, FAR);  // here: reset_after_fault
    show(cudaDeviceSynchronize());
    show(cudaDeviceReset());
    show(cudaMalloc(&data, 4));
}

// Leaves a set queued on another stream, and returns that stream.
static cudaStream_t queue_slow_set() {
    cudaStream_t stream = new_stream();
    cudaLaunchHostFunc(
        stream, [](void *) { usleep(500000); }, nullptr);
    cudaMemsetAsync(data + 1, 0, 4, stream);
    return stream;
}

CASE(after_a_set) {
    cudaEvent_t done;
    cudaEventCreate(&done);
    cudaEventRecord(done, queue_slow_set());
    cudaEventSynchronize(done);
    store<<<1, 32>>>(data, FAR);  // here: after_a_set
}

CASE(streams_that_end) {
    harmless<<<1, 1>>>(data);
    cudaStreamDestroy(queue_slow_set());
    harmless<<<1, 1>>>(data);
    queue_slow_set();
    show(cudaDeviceReset());
    show(cudaDeviceReset());
    cudaMalloc(&data, 1024);
    harmless<<<1, 1>>>(data);
}

CASE(beside_a_set) {
    queue_slow_set();
    store<<<1, 32>>>(data, FAR);  // here: beside_a_set
}

// The variant seeds which of a thousand launches faults; its grid says which.
CASE(needle) {
    cudaStream_t streams[] = {nullptr, cudaStreamPerThread, new_stream()};
    srand(variant);
    int guilty = 1 + rand() % 1000;
    show(guilty);
    for (int i = 1; i <= 1000; i++) {
        store_later<<<i, 32, 0, streams[variant % 3]>>>(data, i == guilty ? FAR : 0, rand() % 4 ? 0 : rand() % 40);
        if (rand() % 300 == 0) cudaStreamQuery(streams[variant % 3]);
    }
}

CASE(ordered_by_events) {
    cudaStream_t streams[] = {new_stream(), new_stream(), new_stream()};
    cudaEvent_t event;
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    for (int i = 0; i < 30; i++) {
        cudaStreamWaitEvent(streams[i % 3], event);
        store_later<<<1 + i, 32, 0, streams[i % 3]>>>(data, i == 16 ? FAR : 0, 300);  // here: ordered_by_events
        cudaEventRecord(event, streams[i % 3]);
    }
}

CASE(in_a_loop) {
    for (int i = 0; i < 100; i++) store<<<1, 32>>>(data, i == 37 ? FAR : 0);  // here: in_a_loop
}

CASE(after_a_copy_that_does_not_wait) {
    store_later<<<1, 32>>>(data, FAR, 100000);  // here: after_a_copy_that_does_not_wait
    cudaMemcpy(data, data + 1, 4, cudaMemcpyDeviceToHost);
    harmless<<<1, 1>>>(data);
}

CASE(after_a_copy_that_waits) {
    float value;
    harmless<<<1, 1>>>(data);
    cudaMemcpy(&value, data, 4, cudaMemcpyDeviceToHost);
    store<<<1, 32>>>(data, FAR);  // here: after_a_copy_that_waits
}

static void fault_late(cudaStream_t stream) {
    harmless<<<1, 1, 0, stream>>>(data);
    store_later<<<1, 32, 0, stream>>>(data, FAR, 100000);  // here: late
    harmless<<<1, 1, 0, stream>>>(data);
}

CASE(late_at_exit) { fault_late(new_stream()), exit(0); }
CASE(late_at_quick_exit) { fault_late(nullptr), _exit(0); }
CASE(late_at_reset) { fault_late(new_stream()), cudaDeviceReset(), exit(0); }
CASE(late_in_ended_thread) { std::thread(fault_late, cudaStreamPerThread).join(), exit(0); }

CASE(late_at_signal) {
    signal(SIGTERM, [](int) { exit(0); });
    fault_late(nullptr);
    raise(SIGTERM);
}

CASE(late_in_destroyed_stream) {
    cudaStream_t stream = new_stream();
    fault_late(stream);
    cudaStreamDestroy(stream);
    exit(0);
}

CASE(running_at_exit) {
    wait_for_host<<<1, 1>>>(new_flag(), 3);
    exit(0);
}

// The variant is what the program does meanwhile. It prints nothing until the kernel has ended.
CASE(stuck) {
    int *flag = new_flag();
    harmless<<<1, 1>>>(data);
    wait_for_host<<<1, 1>>>(flag, 2);  // here: stuck
    if (variant == 1) cudaFree(data);
    for (int i = 0; variant == 2 && i < 5000; i++) harmless<<<1 + i % 2, 1>>>(data);
}

CASE(fault_then_sleep) {
    store<<<1, 32>>>(data, FAR);  // here: fault_then_sleep
    usleep(1000000);
}

CASE(long_queue) {
    for (int i = 0; i < 10; i++) store_later<<<1, 1>>>(data, 0, 80000);
}

// Each fills the GPU for 150 ms.
CASE(queue_for_the_gpu) {
    int processors;
    cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0);
    cudaStream_t streams[6];
    for (cudaStream_t &stream : streams) stream = new_stream();
    for (cudaStream_t stream : streams) store_later<<<2 * processors, 1024, 0, stream>>>(data, 0, 150000);
}
