// The edges inside a graph, and its place among other work.
#include "races.h"

static CUgraph new_graph() {
    CUgraph graph;
    cuGraphCreate(&graph, 0);
    return graph;
}

static CUgraphExec instantiate(CUgraph graph) {
    CUgraphExec executable;
    cuGraphInstantiate(&executable, graph, 0);
    return executable;
}

static CUDA_MEMSET_NODE_PARAMS set_of(int *data) { return {address(data), 0, 0, sizeof(int), 32, 1}; }

static CUcontext context() {
    CUcontext current;
    cuCtxGetCurrent(&current);
    return current;
}

CASE(branches_without_an_edge) {
    CUDA_MEMSET_NODE_PARAMS set = set_of(device_ints()), other = set_of(device_ints());
    CUgraph graph = new_graph();
    CUgraphNode first, between, last;
    cuGraphAddMemsetNode(&first, graph, nullptr, 0, &set, context());  // earlier
    cuGraphAddMemsetNode(&between, graph, &first, !wrong, &other, context());
    cuGraphAddMemsetNode(&last, graph, &between, 1, &set, context());  // later: two branches of a graph
    CUgraphExec executable = instantiate(graph);
    for (int i = 0; i < 3; i++) cuGraphLaunch(executable, new_stream());
}

CASE(graph_beside_a_stream) {
    int *data = device_ints(), *out = device_ints();
    CUstream first = new_stream(), second = new_stream();
    CUgraph graph;
    cuStreamBeginCapture(first, CU_STREAM_CAPTURE_MODE_GLOBAL);
    fill<<<1, 32, 0, first>>>(data, 2);  // earlier
    cuStreamEndCapture(first, &graph);
    CUgraphExec executable = instantiate(graph);
    for (int i = 0; i < 3; i++) cuGraphLaunch(executable, first);
    copy<<<1, 1, 0, second>>>(out, data + 3 - wrong);  // later: in a graph
}

CASE(node_is_given_other_memory) {
    int *data = device_ints();
    CUDA_MEMSET_NODE_PARAMS set = set_of(wrong ? device_ints() : data), changed = set_of(wrong ? data : device_ints());
    CUgraph graph = new_graph();
    CUgraphNode node;
    cuGraphAddMemsetNode(&node, graph, nullptr, 0, &set, context());
    CUgraphExec executable = instantiate(graph);
    cuGraphExecMemsetNodeSetParams(executable, node, &changed, context());  // earlier
    cuGraphLaunch(executable, new_stream());
    fill<<<1, 32, 0, new_stream()>>>(data, 1);  // later: a memset node
}

CASE(event_in_the_middle_of_a_graph) {
    int *data[] = {device_ints(), device_ints()};
    CUDA_MEMSET_NODE_PARAMS before = set_of(data[0]), after = set_of(data[1]);
    CUgraph graph = new_graph();
    CUgraphNode nodes[3];
    CUevent event = new_event();
    CUstream second = new_stream();
    cuGraphAddMemsetNode(&nodes[0], graph, nullptr, 0, &before, context());
    cuGraphAddEventRecordNode(&nodes[1], graph, &nodes[0], 1, event);
    cuGraphAddMemsetNode(&nodes[2], graph, &nodes[1], 1, &after, context());  // earlier
    cuGraphLaunch(instantiate(graph), new_stream());
    cuStreamWaitEvent(second, event, 0);
    fill<<<1, 32, 0, second>>>(data[wrong], 1);  // later: two streams
}

CASE(stream_waits_for_all_branches) {
    int *data[] = {device_ints(), device_ints(), device_ints()};
    CUgraph graph = new_graph();
    CUgraphNode node;
    CUstream stream = new_stream();
    for (int *each : data) {
        CUDA_MEMSET_NODE_PARAMS set = set_of(each);
        cuGraphAddMemsetNode(&node, graph, nullptr, 0, &set, context());
    }
    CUgraphExec executable = instantiate(graph);
    for (int i = 0; i < 6; i++) {
        fill<<<1, 32, 0, stream>>>(data[i % 3], 1);
        cuGraphLaunch(executable, stream);
    }
}

static CUgraphNode add_forks(CUgraph graph, int count, int width) {
    CUgraphNode joint, sides[100];
    for (int i = 0; i < count; i++) {
        for (int k = 0; k <= width; k++) {
            CUDA_MEMSET_NODE_PARAMS set = set_of(device_ints());
            if (k < width) cuGraphAddMemsetNode(&sides[k], graph, &joint, i > 0, &set, context());
            if (k == width) cuGraphAddMemsetNode(&joint, graph, sides, width, &set, context());
        }
    }
    return joint;
}

CASE(branches_after_many_forks) {
    CUDA_MEMSET_NODE_PARAMS sets[] = {set_of(device_ints()), set_of(device_ints())};
    CUgraph graph = new_graph();
    CUgraphNode joint = add_forks(graph, 10, 8), side;
    cuGraphAddMemsetNode(&side, graph, &joint, 1, &sets[0], context());       // earlier
    cuGraphAddMemsetNode(&side, graph, &joint, 1, &sets[!wrong], context());  // later: two branches
    cuGraphLaunch(instantiate(graph), new_stream());
}

CASE(one_very_wide_fork) {
    CUgraph graph = new_graph();
    add_forks(graph, 1, 80);
    cuGraphLaunch(instantiate(graph), new_stream());
}

CASE(host_node_tells_of_a_result) {
    static volatile bool is_done;
    int *result = pinned_ints();
    CUDA_MEMSET_NODE_PARAMS set = set_of(result);
    CUDA_HOST_NODE_PARAMS tell = {[](void *) { is_done = true; }};
    CUgraph graph = new_graph();
    CUgraphNode first, last;
    cuGraphAddMemsetNode(&first, graph, nullptr, 0, &set, context());
    cuGraphAddHostNode(&last, graph, &first, 1, &tell);
    cuGraphLaunch(instantiate(graph), new_stream());
    while (!is_done) continue;
    printf("%d\n", result[0]);
}
