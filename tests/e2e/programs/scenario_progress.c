/* Faults that only the driver's record of progress settles, and programs under which that record goes wrong. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels.h"

static void *graph_of(const struct fake_kernel *kernel) {
    void *stream = new_non_blocking_stream();
    void *graph;
    void *executable;
    cudaStreamBeginCapture(stream, CAPTURE_MODE_RELAXED);
    LAUNCH(*kernel, stream);  // here: graph_of
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph, 0);
    return executable;
}

static void fault_among_others(void *stream) {
    for (int i = 0; i < 20; i++) LAUNCH(harmless, stream);
    LAUNCH(scatter, stream);  // here: among_others
    for (int i = 0; i < 20; i++) LAUNCH(other, stream);
    SEE(cudaStreamSynchronize(stream));
}

SCENARIO(on_own_stream) { fault_among_others(new_stream()); }

SCENARIO(on_legacy_stream) { fault_among_others(STREAM_LEGACY); }

SCENARIO(on_per_thread_stream) { fault_among_others(STREAM_PER_THREAD); }

/* The record becomes as RING says once it is in use. With WAITS, a wait comes before the fault. */
SCENARIO(ring_goes_wrong) {
    void *stream = new_stream();
    LAUNCH(harmless, stream);
    DRIVER(fake_ring_becomes)(getenv("RING"));
    LAUNCH(harmless, stream);
    if (given("WAITS")) cudaStreamSynchronize(stream);
    fault_among_others(stream);
}

SCENARIO(ring_goes_wrong_before_the_exit) {
    void *stream = given("DESTROYED") ? new_non_blocking_stream() : NULL;
    LAUNCH(harmless, NULL);
    DRIVER(fake_ring_becomes)(getenv("RING"));
    LAUNCH(scatter, stream);
    if (stream) DRIVER(cuStreamDestroy_v2)(stream);
}

SCENARIO(ring_goes_wrong_on_a_second_gpu) {
    void *context;
    LAUNCH(harmless, NULL);
    DRIVER(fake_ring_becomes)(getenv("RING"));
    DRIVER(cuDevicePrimaryCtxRetain)(&context, 1);
    fault_among_others(new_stream());
}

static void enter_sandbox(void) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    SEE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter}));
}

SCENARIO(in_a_sandbox) {
    struct rlimit limit;
    enter_sandbox();
    void *stream = new_stream();
    if (given("CLOSES")) {
        for (int fd = STDERR_FILENO + 1; fd < 1024; fd++) close(fd);
    }
    if (given("TAKES_ALL") && getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});
        LAUNCH(harmless, stream);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    fault_among_others(stream);
}

SCENARIO(graph_beside_a_busy_stream) {
    void *stream = new_non_blocking_stream();
    void *graph = graph_of(&scatter);
    LAUNCH(polls_flag, new_non_blocking_stream());
    cudaGraphLaunch(graph, stream);
    cudaStreamSynchronize(stream);
}

SCENARIO(child_destroys_a_graph) {
    typeof(cuGraphExecDestroy) *destroy = DRIVER(cuGraphExecDestroy);
    void *graph = graph_of(&harmless);
    int status;
    cudaGraphLaunch(graph, NULL);
    cudaDeviceSynchronize();
    if (fork() == 0) _exit(destroy(graph) < 0);
    wait(&status);
    SEE(status);
}

SCENARIO(green_ends_while_busy) {
    void *green;
    void *contexts[2];
    DRIVER(cuDevicePrimaryCtxRetain)(&contexts[0], 0);
    DRIVER(cuGreenCtxCreate)(&green, NULL, 0, 1);
    DRIVER(cuCtxFromGreenCtx)(&contexts[1], green);
    DRIVER(cuCtxSetCurrent)(contexts[1]);
    LAUNCH(*(given("BUSY") ? &polls_flag : &harmless), NULL);
    DRIVER(cuCtxSetCurrent)(contexts[0]);
    DRIVER(cuGreenCtxDestroy)(green);
    fault_among_others(new_stream());
}

SCENARIO(among_graphs) {
    void *good = graph_of(&harmless);
    void *bad = graph_of(&scatter);
    void *block;
    cudaMalloc(&block, 8);
    if (getenv("RING")) DRIVER(fake_ring_becomes)(getenv("RING"));
    cudaGraphLaunch(good, NULL);
    cudaStreamSynchronize(NULL);
    cudaGraphLaunch(good, NULL);
    cudaGraphLaunch(bad, NULL);
    cudaGraphLaunch(good, NULL);
    DRIVER(cuMemsetD8Async)(WILD, 0, 8, NULL);
    LAUNCH(other, NULL);
    cudaDeviceSynchronize();
}

SCENARIO(stuck_in_a_graph) {
    cudaGraphLaunch(graph_of(&polls_flag), NULL);
    cudaDeviceSynchronize();
}

SCENARIO(among_parents) {
    static const struct fake_kernel parent = {.symbol = "parent", .launches_kernels = 1};
    struct fake_kernel guilty = scatter;
    guilty.launches_kernels = 1;
    for (int i = 0; i < 20; i++) LAUNCH(parent, NULL);
    LAUNCH(guilty, NULL);  // here: among_parents
    LAUNCH(parent, NULL);
    cudaDeviceSynchronize();
}

/* With FREES, the copy's source goes while it is queued, and then so many other blocks. */
SCENARIO(beside_a_held_copy) {
    void *stream = new_non_blocking_stream();
    void *freeing = new_non_blocking_stream();
    void *target;
    void *block;
    cudaMalloc(&target, 8);
    DRIVER(cuMemAllocAsync)(&block, 8, stream);
    DRIVER(cuLaunchHostFunc)(stream, NULL, &flag);
    DRIVER(cuMemcpyDtoDAsync_v2)(target, block, 8, stream);
    for (int i = 0; i < given("FREES"); i++) {
        void *freed = block;
        DRIVER(cuMemAllocAsync)(&block, 8, freeing);
        DRIVER(cuMemFreeAsync)(freed, freeing);
    }
    LAUNCH(scatter, NULL);  // here: beside_a_held_copy
    cudaStreamSynchronize(NULL);
}

/* Prints the marks and the queries that work on several streams takes. */
SCENARIO(counts_additions) {
    void *streams[] = {new_stream(), new_non_blocking_stream(), STREAM_LEGACY, STREAM_PER_THREAD};
    void *graphs[] = {graph_of(&harmless), graph_of(&other)};
    int queries_before = DRIVER(fake_queries)();
    pause_gpu();
    for (int i = 0; i < 400; i++) {
        void *stream = streams[i / 5 % 4];
        LAUNCH(*(i % 2 ? &harmless : &other), stream);
        cudaGraphLaunch(graphs[i % 2], stream);
        DRIVER(cuMemsetD8Async)(WILD, 0, 8, stream);
        if (i % 100 == 0) cudaDeviceSynchronize();
    }
    LAUNCH(harmless, streams[0]);
    DRIVER(cuStreamDestroy_v2)(streams[0]);
    cudaDeviceSynchronize();
    SEE(DRIVER(fake_marks_written)());
    SEE(DRIVER(fake_queries)() - queries_before);
}

SCENARIO(counts_queries) {
    LAUNCH(harmless, NULL);
    int queries_before = DRIVER(fake_queries)();
    for (int i = 0; i < 100; i++) LAUNCH(harmless, NULL);
    SEE(DRIVER(fake_queries)() - queries_before);
}

SCENARIO(faults_after_three_seconds) {
    static const struct fake_kernel slow = {"_Z7scatterIfLi2EEvPT_m", 700, &flag};
    LAUNCH(slow, NULL);  // here: three_seconds
    set_flag_after(3000);
}

/* Leaves as little of the stack as the fake CUDA needs by itself. */
static void *fault_at_the_stacks_end(void *unused) {
    enum { ROOM = 1536 };
    pthread_attr_t attributes;
    void *bottom;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &bottom, &size);
    cudaStreamSynchronize(NULL);
    volatile char used[(char *)&attributes - (char *)bottom - ROOM];
    used[0] = 0;
    LAUNCH(scatter, NULL);  // here: at_the_stacks_end
    flag = cudaStreamSynchronize(NULL) + used[0];
    return unused;
}

SCENARIO(at_the_stacks_end) {
    pthread_attr_t attributes;
    pthread_t thread;
    LAUNCH(harmless, NULL);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 64 << 10);
    pthread_create(&thread, &attributes, fault_at_the_stacks_end, NULL);
    pthread_join(thread, NULL);
    SEE(flag);
}
