/* Faults inside graphs. */
#include "kernels.h"

static void *capture(const struct fake_kernel *first, int harmless_nodes) {
    void *stream = new_stream();
    void *graph;
    cudaStreamBeginCapture(stream, 0);
    for (int i = 0; i < harmless_nodes / 2; i++) LAUNCH(other, stream);
    LAUNCH(*first, stream);  // here: captured
    for (int i = 0; i < harmless_nodes; i++) LAUNCH(harmless, stream);
    cudaStreamEndCapture(stream, &graph);
    return graph;
}

static void *instantiate(void *graph) {
    void *executable;
    cudaGraphInstantiate(&executable, graph, 0);
    return executable;
}

static void run_graph(void *executable) {
    SEE(cudaGraphLaunch(executable, NULL));  // here: graph_launched
    cudaDeviceSynchronize();
}

static struct kernel_node node_of(const struct fake_kernel *kernel) {
    return (struct kernel_node){.function = (void *)kernel, .shape = {{1, 1, 1}, {1, 1, 1}, 0}};
}

SCENARIO(graph_of_one) { run_graph(instantiate(capture(&scatter, 0))); }

SCENARIO(graph_of_four) { run_graph(instantiate(capture(&scatter, 2))); }

SCENARIO(graph_after_warming_up) {
    static struct fake_kernel kernel = {.symbol = "_Z7scatterIfLi2EEvPT_m"};
    LAUNCH(kernel, new_non_blocking_stream());
    cudaDeviceSynchronize();
    kernel.fault = 700;
    run_graph(instantiate(capture(&kernel, 2)));
}

SCENARIO(graph_keeps_its_shape) {
    void *graph = capture(&harmless, 2);
    size_t count;
    run_graph(instantiate(graph));
    DRIVER(cuGraphGetNodes)(graph, NULL, &count);
    SEE(count);
}

SCENARIO(graph_updated) {
    void *executable = instantiate(capture(&other, 2));
    run_graph(executable);
    SEE(DRIVER(cuGraphExecUpdate_v2)(executable, capture(&scatter, 2), NULL));
    run_graph(executable);
}

SCENARIO(graph_update_refused) {
    struct graph_update_result result;
    void *longer = capture(&other, 2);
    struct kernel_node added = node_of(&other);
    void *node;
    DRIVER(cuGraphAddKernelNode_v2)(&node, longer, NULL, 0, &added);
    SEE(DRIVER(cuGraphExecUpdate_v2)(instantiate(capture(&other, 2)), longer, &result));
    SEE(result.node == node && result.from_node == node);
}

/* The launch runs the graph as it was then, whatever becomes of it before the fault is seen. */
SCENARIO(graph_changed_after_launch) {
    struct kernel_node guilty = node_of(&scatter);
    struct kernel_node innocent = node_of(&harmless);
    void *graph;
    void *node;
    DRIVER(cuGraphCreate)(&graph, 0);
    DRIVER(cuGraphAddKernelNode_v2)(&node, graph, NULL, 0, &guilty);  // here: added_by_hand
    void *executable = instantiate(graph);
    cudaGraphLaunch(executable, NULL);
    DRIVER(cuGraphExecKernelNodeSetParams_v2)(executable, node, &innocent);
    cudaGraphLaunch(executable, NULL);
    DRIVER(cuGraphExecDestroy)(executable);
    cudaDeviceSynchronize();
}

SCENARIO(graph_from_two_lines) {
    void *executable = instantiate(capture(&scatter, 0));
    cudaGraphLaunch(executable, NULL);  // here: graph_from_two_lines
    run_graph(executable);
}

SCENARIO(graph_node_changed) {
    struct kernel_node guilty = node_of(&scatter);
    void *graph = capture(&harmless, 0);
    void *node;
    DRIVER(cuGraphGetNodes)(graph, &node, &(size_t){1});
    DRIVER(cuGraphKernelNodeSetParams_v2)(node, &guilty);  // here: graph_node_changed
    run_graph(instantiate(graph));
}
