// Correct programs that measure what a checker could take from them: room in a queue, streams at once, sleep, stack.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include <chrono>
#include <vector>

#include "cases.h"

__global__ void report_and_wait(volatile int *arrived, volatile int *flag) {
    *arrived = 1;
    for (long long start = clock64(); !*flag && clock64() - start < 4000000000LL;) {
    }
}

static cudaGraphExec_t graph_of(int grid) {
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    harmless<<<grid, 1, 0, stream>>>(data);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph, 0);
    return executable;
}

// Prints how many launches, of graphs in variant 1, a held stream takes before one blocks.
CASE(room_in_the_queue) {
    cudaGraphExec_t graphs[] = {graph_of(1), graph_of(2)};
    cudaStream_t stream = new_stream();
    volatile int *flag = new_flag();
    volatile int queued = 0;
    std::thread watcher([&] {
        for (int seen = 0; seen == 0 || seen != queued; usleep(200000)) seen = queued;
        show(queued / 50 * 50);
        *flag = 1;
    });
    wait_for_host<<<1, 1, 0, stream>>>(flag, 5);
    for (; !*flag && queued < 5000; queued = queued + 1) {
        if (variant == 0) harmless<<<1 + queued % 2, 1, 0, stream>>>(data);
        if (variant == 1) cudaGraphLaunch(graphs[queued % 2], stream);
    }
    watcher.join();
}

// Prints how many of 16 streams run their kernel at once, when a copy follows each.
CASE(streams_at_once) {
    const int COUNT = 16;
    cudaFuncAttributes attributes;
    cudaFuncGetAttributes(&attributes, report_and_wait);
    int *flag = new_flag(), *result = new_flag(), running = 0;
    std::vector<volatile int *> arrived(COUNT);
    for (auto &each : arrived) each = new_flag();
    for (volatile int *each : arrived) {
        cudaStream_t stream = new_stream();
        report_and_wait<<<1, 1, 0, stream>>>(each, flag);
        cudaMemcpyAsync(result, data, sizeof *result, cudaMemcpyDeviceToHost, stream);
    }
    usleep(300000);
    for (volatile int *each : arrived) running += *each;
    show(running);
    *flag = 1;
}

// Prints whether the thread slept for most of its waits.
CASE(sleeps_in_waits) {
    cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync);
    cudaStream_t streams[] = {new_stream(), new_stream()};
    clock_t before = clock();
    for (int i = 0; i < 100; i++) {
        for (cudaStream_t stream : streams) store_later<<<1, 1, 0, stream>>>(data, 0, 2000);
        cudaDeviceSynchronize();
    }
    show(clock() - before < CLOCKS_PER_SEC / 10);
}

static void *do_new_things(void *) {
    float *block, value;
    cudaMalloc(&block, 1024);
    for (cudaStream_t stream : {new_stream(), cudaStreamLegacy, cudaStreamPerThread}) {
        store<<<1, 1, 0, stream>>>(block, 0);
        cudaGraphLaunch(graph_of(1), stream);
        show(cudaStreamSynchronize(stream));
    }
    show(cudaMemcpy(&value, block, sizeof value, cudaMemcpyDeviceToHost));
    show(cudaFree(block));
    return nullptr;
}

// In these two the variant is the stack's size in KiB.
CASE(on_a_small_stack) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, variant * 1024);
    show(pthread_create(&thread, &attributes, do_new_things, nullptr));
    pthread_join(thread, nullptr);
}

CASE(on_a_fiber) {
    const size_t guard = 1 << 20, size = variant * 1024;
    char *stack = (char *)mmap(nullptr, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + guard;
    show(mprotect(stack, size, PROT_READ | PROT_WRITE));
    ucontext_t caller, fiber;
    getcontext(&fiber);
    fiber.uc_stack = {stack, 0, size};
    fiber.uc_link = &caller;
    void (*start)() = [] { do_new_things(nullptr); };
    makecontext(&fiber, start, 0);
    show(swapcontext(&caller, &fiber));
}

CASE(free_memory) {
    size_t available, total;
    harmless<<<1, 1>>>(data);
    cudaMemGetInfo(&available, &total);
    show(available >> 20);
}

// Their slots go to later streams, and the program never waits.
CASE(destroys_busy_streams) {
    for (int i = 0; i < 1000; i++) {
        cudaStream_t stream = new_stream();
        for (int j = 0; j <= i % 20; j++) store_later<<<1, 1, 0, stream>>>(data, 0, 10);
        cudaStreamDestroy(stream);
        if (i % 10 == 0) usleep(2000);
    }
    usleep(500000);
    exit(0);
}

// The filter must come before the context, and so before main.
static const bool is_in_sandbox = [] {
    sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    sock_fprog program = {4, filter};
    return getenv("SANDBOX") && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
           !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}();

CASE(in_a_sandbox) {
    show(is_in_sandbox);
    for (int i = 0; i < 41; i++) store<<<1, 1>>>(data, i == 20 ? FAR : i);  // here: in_a_sandbox
}

// Streams that the program never waits for have long been idle.
CASE(beside_finished_work) {
    int *result = new_flag();
    cudaStream_t copying = new_stream();
    harmless<<<1, 1, 0, new_stream()>>>(data);
    cudaGraphLaunch(graph_of(1), new_stream());
    harmless<<<1, 1, 0, copying>>>(data);
    cudaMemcpyAsync(result, data, sizeof *result, cudaMemcpyDeviceToHost, copying);
    store_later<<<1, 32, 0, new_stream()>>>(data, FAR, 20000);  // here: beside_finished_work
}

// Another thread's sets are kernels too, on the same stream.
CASE(beside_sets_of_another_thread) {
    char *large;
    cudaMalloc(&large, 1 << 20);
    std::thread setter([=] {
        for (int i = 0; i < 400; i++) cudaMemsetAsync(large + 1, 0, 60001);
    });
    for (int i = 1; i <= 400; i++) store<<<i, 1>>>(data, i == 200 ? FAR : 0);
    setter.join();
}
