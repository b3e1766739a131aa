/* Random programs on a GPU that runs their work in a random order. Each has one fault: by the kernel `scatter`, or,
 * with SET_FAULTS, by a set. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels.h"

enum { SCHEDULES = 400, STREAMS = 6, EVENTS = 3, STEPS = 60 };

static void *streams[STREAMS];
static void *events[EVENTS];

static int pick(int count) { return (int)(random() % count); }

static void launch_in_graph(const struct fake_kernel *kernel, void *stream) {
    void *captured = new_non_blocking_stream();
    void *graph;
    void *executable;
    cudaStreamBeginCapture(captured, CAPTURE_MODE_RELAXED);
    if (pick(2)) LAUNCH(harmless, captured);
    LAUNCH(*kernel, captured);
    if (pick(2)) LAUNCH(other, captured);
    cudaStreamEndCapture(captured, &graph);
    cudaGraphInstantiate(&executable, graph, 0);
    cudaGraphLaunch(executable, stream);
    if (pick(2)) DRIVER(cuGraphExecDestroy)(executable);
}

static void launch(const struct fake_kernel *kernel, void *stream) {
    struct launch_attribute overlap = {ATTRIBUTE_OVERLAP, {1}};
    int form = pick(10);
    if (form == 0) {
        launch_in_graph(kernel, stream);
    } else if (form == 1) {
        DRIVER(cuLaunchKernelEx)
        (&(struct launch_config){{{1, 1, 1}, {1, 1, 1}, 0}, stream, &overlap, 1}, kernel, NULL, NULL);
    } else {
        LAUNCH(*kernel, stream);
    }
}

static void replace_stream(void **stream) {
    if (*stream > STREAM_PER_THREAD) DRIVER(cuStreamDestroy_v2)(*stream);
    if (!*stream || *stream > STREAM_PER_THREAD) *stream = pick(2) ? new_stream() : new_non_blocking_stream();
}

static void act(void **stream) {
    void *event = events[pick(EVENTS)];
    int choice = pick(40);
    if (choice < 14) launch(pick(2) ? &harmless : &other, *stream);
    if (choice == 14) cudaLaunchKernel(&other, (struct dim3){0}, (struct dim3){0}, NULL, 0, *stream);
    if (choice == 15 || choice == 16) DRIVER(cuMemsetD8Async)(WILD, 0, 8, *stream);
    if (choice == 17) DRIVER(cuLaunchHostFunc)(*stream, NULL, NULL);
    if (choice >= 18 && choice < 23) DRIVER(cuEventRecord)(event, *stream);
    if (choice >= 23 && choice < 28) DRIVER(cuStreamWaitEvent)(*stream, event, 0);
    if (choice == 28) DRIVER(cuEventSynchronize)(event);
    if (choice == 29) DRIVER(cuEventQuery)(event);
    if (choice == 30) cudaStreamSynchronize(*stream);
    if (choice == 31 || choice == 32) cudaStreamQuery(*stream);
    if (choice == 33) replace_stream(stream);
    if (choice == 34 && pick(4) == 0) cudaDeviceSynchronize();
    if (choice > 34) DRIVER(fake_gpu_step)(pick(12));
}

static void run_schedule(void) {
    DRIVER(fake_gpu_step)(0);
    streams[0] = STREAM_LEGACY;
    streams[1] = STREAM_PER_THREAD;
    for (int i = 2; i < STREAMS; i++) replace_stream(&streams[i]);
    for (int i = 0; i < EVENTS; i++) events[i] = new_event();

    int in_use = 1 + pick(STREAMS);
    int guilty_step = pick(STEPS);
    for (int step = 0; step < STEPS; step++) {
        void **stream = &streams[pick(in_use)];
        if (step != guilty_step) {
            act(stream);
        } else if (getenv("SET_FAULTS")) {
            DRIVER(cuMemsetD8Async)(NULL, 0, 8, *stream);
        } else {
            launch(&scatter, *stream);
        }
    }
    if (pick(2)) cudaDeviceSynchronize();
}

/* Each runs in a process of its own, with its seed as its rank. */
SCENARIO(schedules) {
    cudaMalloc(NULL, 1); /* a finding reads the symbols, once for all children */
    for (int seed = 0; seed < SCHEDULES; seed++) {
        if (fork() > 0) {
            wait(NULL);
            continue;
        }
        char rank[16];
        snprintf(rank, sizeof rank, "%d", seed);
        setenv("RANK", rank, 1);
        srandom(seed + 1);
        run_schedule();
        exit(0);
    }
    SEE(SCHEDULES);
}
