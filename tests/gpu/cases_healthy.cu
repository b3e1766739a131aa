// Programs that must run as they do unchecked.
#include <sys/wait.h>

#include "cases.h"

static __global__ void greet(int round) { printf("device %d\n", round); }

// Waiting for this kernel would hold back the very store that ends it.
CASE(host_flag) {
    int *flag = new_flag();
    for (int round = 0; round < 30; round++) {
        *flag = 0;
        wait_for_host<<<1, 1>>>(flag, 20);
        for (int i = 0; i < 30; i++) harmless<<<1, 1>>>(data);
        *(volatile int *)flag = 1;
        show(cudaDeviceSynchronize());
    }
}

CASE(printing) {
    for (int round = 0; round < 3; round++) {
        greet<<<1, 1>>>(round);
        printf("host %d\n", round);
        cudaDeviceSynchronize();
    }
}

CASE(late_clean_up) {
    static struct Owner {
        ~Owner() { cudaFree(data); }
    } owner;
    atexit([] { cudaStreamQuery(nullptr); });
}

CASE(child_exits) {
    harmless<<<1, 1>>>(data);
    cudaDeviceSynchronize();
    if (fork() == 0) exit(0);
    wait(nullptr);
}

CASE(printing_at_exit) {
    greet<<<1, 1>>>(0);
    usleep(100000);
    exit(0);
}

// Once its event has completed, a stream is idle: no mark of ours may come after it.
CASE(idle_after_event) {
    cudaStream_t first = new_stream(), second = new_stream();
    cudaEvent_t event;
    cudaEventCreate(&event);
    int busy = 0;
    for (int i = 0; i < 2000; i++) {
        store_later<<<1, 1, 0, first>>>(data, 0, 20);
        cudaEventRecord(event, first);
        harmless<<<1, 1, 0, second>>>(data);
        cudaEventSynchronize(event);
        busy += cudaStreamQuery(first) != cudaSuccess;
    }
    show(busy);
}

static __global__ void meet(int *count, int expected) {
    atomicAdd(count, 1);
    for (long long start = clock64(); *(volatile int *)count < expected;) {
        if (clock64() - start > 1000000000) return (void)atomicExch(count + 1, 1);
    }
}

// More streams than the hardware has queues run at once, whatever comes before their kernels or becomes of them.
CASE(streams_that_meet) {
    enum { PLAIN, DESTROYED, AFTER_A_SET, AFTER_A_KERNEL, WAYS };
    for (int way = 0; way < WAYS; way++) {
        int gave_up;
        cudaStream_t streams[16];
        for (cudaStream_t &stream : streams) stream = new_stream();
        meet<<<1, 1>>>((int *)data, 0);
        cudaMemset(data, 0, 8);
        cudaDeviceSynchronize();
        for (cudaStream_t stream : streams) {
            if (way == AFTER_A_SET) cudaMemsetAsync(data + 8, 0, 4, stream);
            if (way == AFTER_A_KERNEL) harmless<<<1, 1, 0, stream>>>(data + 8);
            meet<<<1, 1, 0, stream>>>((int *)data, 16);
            if (way == DESTROYED) cudaStreamDestroy(stream);
        }
        cudaDeviceSynchronize();
        cudaMemcpy(&gave_up, data + 1, 4, cudaMemcpyDeviceToHost);
        show(gave_up);
    }
}

CASE(ends_on_a_set) {
    cudaMemsetAsync(data, 0, 8);
    exit(0);
}

CASE(many_resets) {
    for (int round = 0; round < 3; round++) {
        for (int i = 1; i < 20; i++) store_later<<<i, 1>>>(data, 0, 100);
        show(cudaDeviceReset());
        show(cudaMalloc(&data, 1024));
    }
}
