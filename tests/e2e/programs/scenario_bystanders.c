/* A kernel named "guilty" finishes, and one named "bystander" is stopped with the error CODE. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "kernels.h"

static struct fake_kernel guilty = {.symbol = "guilty"};
static struct fake_kernel bystander = {.symbol = "bystander", .waits_for = &flag};
static void *first, *second;

static void prepare(void) {
    guilty.static_shared = (int)given("STATIC_SHARED");
    guilty.local = (int)given("LOCAL");
    bystander.fault = (int)given("CODE");
    first = new_non_blocking_stream();
    second = new_non_blocking_stream();
}

static void launch(const struct fake_kernel *kernel, void *stream) {
    cudaLaunchKernel(kernel, (struct dim3){1, 1, 1}, (struct dim3){1, 1, 1}, NULL, given("DYNAMIC_SHARED"), stream);
}

static void launch_dependent(const struct fake_kernel *kernel, void *stream) {
    struct launch_attribute overlap = {ATTRIBUTE_OVERLAP, {1}};
    DRIVER(cuLaunchKernelEx)
    (&(struct launch_config){{{1, 1, 1}, {1, 1, 1}, 0}, stream, &overlap, 1}, kernel, NULL, NULL);
}

/* So many that the history drops what has finished. */
static void launch_many(void *stream) {
    for (int i = 0; i < 100; i++) launch(&other, stream);
}

static void *graph_of_guilty(void) {
    void *graph;
    void *executable;
    cudaStreamBeginCapture(second, CAPTURE_MODE_RELAXED);
    launch(&guilty, second);
    cudaStreamEndCapture(second, &graph);
    cudaGraphInstantiate(&executable, graph, 0);
    return executable;
}

static void fault(void) {
    flag = 1;
    cudaDeviceSynchronize();
}

SCENARIO(ends_beside_a_bystander) {
    prepare();
    static const struct fake_kernel namesake = {.symbol = "guilty"};
    if (given("NAMESAKE")) launch(&namesake, second);
    cudaDeviceSynchronize();
    launch(&bystander, first);
    launch(&guilty, second);
    printf("%p\n", second);
    if (given("FOLLOWED")) launch(&harmless, second);
    for (long i = 0; i < given("COPIES"); i++) DRIVER(cuMemsetD8Async)(&flag, 0, 0, second);
    if (given("WAITS")) cudaStreamSynchronize(second);
    void *successors[] = {new_non_blocking_stream(), new_non_blocking_stream()};
    for (size_t i = 0; i < 2 && given("REPLACED"); second = successors[i++]) {
        DRIVER(cuStreamDestroy_v2)(second);
        DRIVER(cuMemsetD8Async)(&flag, 0, 0, successors[i]);
        cudaStreamSynchronize(successors[i]);
    }
    fault();
}

SCENARIO(ends_on_a_stream_that_is_destroyed) {
    prepare();
    if (!given("ENDS_FIRST")) launch(&bystander, first);
    for (long i = 0; i <= given("SUCCESSORS"); i++) {
        void *stream = new_non_blocking_stream();
        launch(i ? &harmless : &guilty, stream);
        cudaStreamSynchronize(stream);
        DRIVER(cuStreamDestroy_v2)(stream);
    }
    if (given("ENDS_FIRST")) launch(&bystander, first);
    fault();
}

SCENARIO(ends_as_a_variant_that_was_first_captured) {
    static const struct fake_kernel namesake = {.symbol = "guilty"};
    prepare();
    void *executable = graph_of_guilty();
    launch(&namesake, second);
    cudaDeviceSynchronize();
    launch(&bystander, first);
    if (given("DIRECT")) launch(&guilty, second);
    if (!given("DIRECT")) cudaGraphLaunch(executable, second);
    cudaStreamSynchronize(second);
    fault();
}

SCENARIO(ends_before_blocking_is_asked_for) {
    prepare();
    launch(&guilty, second);
    launch(&bystander, first);
    setenv("CUDA_LAUNCH_BLOCKING", "1", 1);
    fault();
}

static void *launch_bystander(void *unused) {
    launch(&bystander, first);
    return unused;
}

SCENARIO(ends_while_the_bystander_is_being_launched) {
    static _Atomic int is_blocked;
    pthread_t thread;
    prepare();
    bystander.blocks_its_launch = &is_blocked;
    pthread_create(&thread, NULL, launch_bystander, NULL);
    while (!is_blocked) sched_yield();
    launch(&guilty, second);
    cudaStreamSynchronize(second);
    is_blocked = 0;
    pthread_join(thread, NULL);
    fault();
}

SCENARIO(ends_in_a_graph_beside_a_bystander) {
    prepare();
    if (given("WARMS_UP")) launch(&guilty, second);
    cudaDeviceSynchronize();
    void *executable = graph_of_guilty();
    launch(&bystander, first);
    cudaGraphLaunch(executable, second);
    cudaStreamSynchronize(second);
    fault();
}

static void *add_node(void *graph, const struct fake_kernel *kernel, void *after) {
    void *node;
    struct kernel_node params = {.function = (void *)kernel, .shape = {{1, 1, 1}, {1, 1, 1}, 0}};
    DRIVER(cuGraphAddKernelNode_v2)(&node, graph, &after, after != NULL, &params);
    return node;
}

/* The fake runs the newest of the nodes that are ready. */
SCENARIO(ends_on_another_branch) {
    void *graph;
    void *executable;
    prepare();
    DRIVER(cuGraphCreate)(&graph, 0);
    void *root = add_node(graph, &harmless, NULL);
    add_node(graph, &harmless, add_node(graph, &bystander, add_node(graph, &other, root)));
    add_node(graph, &guilty, root);
    cudaGraphInstantiate(&executable, graph, 0);
    flag = 1;
    cudaGraphLaunch(executable, first);
    fault();
}

SCENARIO(ends_beside_a_dependent_launch) {
    prepare();
    launch(&harmless, first);
    launch(&guilty, first);
    launch_dependent(&bystander, first);
    fault();
}

SCENARIO(ends_before_by_a_wait) {
    prepare();
    launch(&guilty, second);
    cudaStreamSynchronize(second);
    launch(&bystander, first);
    fault();
}

static void wait_for_stream(void *waiting, void *awaited) {
    void *event = new_event();
    DRIVER(cuEventRecord)(event, awaited);
    DRIVER(cuStreamWaitEvent)(waiting, event, 0);
}

SCENARIO(ends_before_by_two_events) {
    void *between = new_non_blocking_stream();
    prepare();
    launch(&guilty, second);
    wait_for_stream(between, second);
    wait_for_stream(first, between);
    launch(&bystander, first);
    fault();
}

SCENARIO(ends_before_by_way_of_the_legacy_stream) {
    prepare();
    launch(&guilty, new_stream());
    launch(&harmless, NULL);
    launch(&bystander, new_stream());
    fault();
}

SCENARIO(ends_before_a_launch_that_blocks) {
    prepare();
    flag = 1;
    launch(&guilty, second);
    launch(&bystander, first);
    fault();
}

SCENARIO(ends_before_by_an_event) {
    prepare();
    launch(&guilty, second);
    wait_for_stream(first, second);
    launch(&bystander, first);
    if (given("FOLLOWED")) launch_many(first);
    fault();
}

SCENARIO(ends_before_on_the_same_stream) {
    prepare();
    launch(&guilty, first);
    launch(&bystander, first);
    fault();
}

SCENARIO(ends_before_on_the_legacy_stream) {
    prepare();
    launch(&guilty, NULL);
    launch(&bystander, new_stream());
    fault();
}
