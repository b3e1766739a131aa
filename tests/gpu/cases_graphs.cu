// Graphs: faults inside them, and what marks must leave as it is.
#include <atomic>
#include <functional>

#include "cases.h"

static cudaGraphExec_t instantiate(cudaGraph_t graph) {
    cudaGraphExec_t exec;
    cudaGraphInstantiate(&exec, graph, 0);
    return exec;
}

static void run_graph(cudaGraph_t graph) {
    cudaGraphExec_t exec = instantiate(graph);
    cudaGraphDestroy(graph);
    cudaGraphLaunch(exec, nullptr);
}

static cudaGraph_t capture(cudaStream_t stream, const std::function<void()> &work) {
    cudaGraph_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    work();
    cudaStreamEndCapture(stream, &graph);
    return graph;
}

static cudaGraph_t capture_harmless(cudaStream_t stream) {
    return capture(stream, [&] { harmless<<<1, 1, 0, stream>>>(data); });
}

static cudaGraph_t capture_three(size_t index) {
    cudaStream_t stream = new_stream();
    return capture(stream, [&] {
        harmless<<<1, 1, 0, stream>>>(data);
        store<<<1, 32, 0, stream>>>(data, index);  // here: three
        harmless<<<1, 1, 0, stream>>>(data);
    });
}

CASE(graph_by_hand) {
    void *args[] = {&data, (void *)&FAR};
    cudaKernelNodeParams params = {(void *)store, 1, 32, 0, args, nullptr};
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphCreate(&graph, 0);
    cudaGraphAddKernelNode(&node, graph, nullptr, 0, &params);  // here: graph_by_hand
    run_graph(graph);
}

CASE(graph_updated) {
    cudaStream_t stream = new_stream();
    cudaGraph_t graph = capture_harmless(stream);
    cudaGraphExec_t exec;
    cudaGraphExecUpdateResultInfo result;
    cudaGraphInstantiate(&exec, graph, 0);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    store<<<1, 32, 0, stream>>>(data, FAR);  // here: graph_updated
    cudaStreamEndCapture(stream, &graph);
    cudaGraphExecUpdate(exec, graph, &result);
    cudaGraphLaunch(exec, stream);
}

CASE(three_captured) { run_graph(capture_three(FAR)); }

CASE(three_cloned) {
    cudaGraph_t clone;
    cudaGraphClone(&clone, capture_three(FAR));
    run_graph(clone);
}

CASE(three_updated) {
    cudaGraphExec_t exec = instantiate(capture_three(0));
    cudaGraphExecUpdateResultInfo result;
    cudaGraphLaunch(exec, nullptr);
    show(cudaGraphExecUpdate(exec, capture_three(FAR), &result));
    cudaGraphLaunch(exec, nullptr);
}

CASE(three_in_a_child) {
    cudaGraph_t graph = capture_harmless(new_stream());
    cudaGraphNode_t first, node;
    size_t count = 1;
    cudaGraphGetNodes(graph, &first, &count);
    cudaGraphAddChildGraphNode(&node, graph, &first, 1, capture_three(FAR));
    run_graph(graph);
}

CASE(graph_keeps_its_shape) {
    cudaGraph_t graph = capture_three(0);
    cudaGraphExec_t exec = instantiate(graph);
    size_t nodes = 0, roots = 0;
    cudaGraphGetNodes(graph, nullptr, &nodes);
    cudaGraphGetRootNodes(graph, nullptr, &roots);
    printf("%zu %zu\n", nodes, roots);
    for (int i = 0; i < 100; i++) cudaGraphLaunch(exec, nullptr);
}

CASE(graph_that_allocates) {
    cudaStream_t stream = new_stream();
    run_graph(capture(stream, [&] {
        float *block;
        cudaMallocAsync(&block, 1024, stream);
        cudaMemsetAsync(block, 0, 1024, stream);
        harmless<<<1, 1, 0, stream>>>(block);
        cudaFreeAsync(block, stream);
    }));
}

CASE(captures_beside_launches) {
    std::atomic<bool> done{false};
    cudaStream_t captured = new_stream();
    std::thread launcher([&] {
        while (!done) harmless<<<1, 1>>>(data), usleep(20);
    });
    int broken = 0;
    for (int i = 0; i < 2000; i++) broken += cudaGraphDestroy(capture_harmless(captured)) != cudaSuccess;
    done = true;
    launcher.join();
    show(broken);
}

CASE(forked_captures_beside_launches) {
    std::atomic<bool> done{false};
    std::thread launchers[4];
    for (std::thread &launcher : launchers) {
        launcher = std::thread([&, stream = new_stream()] {
            while (!done) harmless<<<1, 1, 0, stream>>>(data), cudaStreamSynchronize(stream);
        });
    }
    cudaStream_t origin = new_stream(), branch = new_stream();
    cudaEvent_t event;
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    int broken = 0;
    for (int i = 0; i < 20000; i++) {
        cudaGraph_t graph;
        cudaStreamBeginCapture(origin, cudaStreamCaptureModeThreadLocal);
        cudaEventRecord(event, origin);
        cudaStreamWaitEvent(branch, event);
        harmless<<<1, 1, 0, branch>>>(data);
        cudaEventRecord(event, branch);
        cudaStreamWaitEvent(origin, event);
        broken += cudaStreamEndCapture(origin, &graph) || cudaGraphDestroy(graph);
    }
    done = true;
    for (std::thread &launcher : launchers) launcher.join();
    show(broken);
}
