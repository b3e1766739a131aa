/* A kernel named "guilty" finishes, and one named "bystander" is stopped with the error CODE. */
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

static void fault(void) {
    flag = 1;
    cudaDeviceSynchronize();
}

SCENARIO(ends_beside_a_bystander) {
    prepare();
    launch(&bystander, first);
    launch(&guilty, second);
    printf("%p\n", second);
    if (given("FOLLOWED")) launch(&harmless, second);
    for (long i = 0; i < given("COPIES"); i++) DRIVER(cuMemsetD8Async)(&flag, 0, 0, second);
    if (given("WAITS")) cudaStreamSynchronize(second);
    if (given("REPLACED")) {
        void *next = new_non_blocking_stream();
        DRIVER(cuStreamDestroy_v2)(second);
        DRIVER(cuMemsetD8Async)(&flag, 0, 0, next);
    }
    fault();
}

SCENARIO(ends_in_a_graph_beside_a_bystander) {
    void *graph;
    void *executable;
    prepare();
    cudaStreamBeginCapture(second, CAPTURE_MODE_RELAXED);
    launch(&guilty, second);
    cudaStreamEndCapture(second, &graph);
    cudaGraphInstantiate(&executable, graph, 0);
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

SCENARIO(ends_before_by_an_event) {
    void *event = new_event();
    prepare();
    launch(&guilty, second);
    DRIVER(cuEventRecord)(event, second);
    DRIVER(cuStreamWaitEvent)(first, event, 0);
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
