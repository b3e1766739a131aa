// Mistakes with graphs.
#include "cases_causes.h"

#if CUDART_VERSION >= 13000

static cudaGraphNode_t add_empty(cudaGraph_t graph, cudaGraphNode_t after = nullptr) {
    cudaGraphNode_t node;
    cudaGraphAddEmptyNode(&node, graph, after ? &after : nullptr, after != nullptr);
    return node;
}

CASE(causes_dependencies) {
    cudaGraph_t refused, graph = new_graph();
    cudaGraphNode_t node, first = add_empty(graph), second = add_empty(graph, first), third = add_empty(graph, second);
    cudaGraphNode_t foreign = add_empty(new_graph()), twice[] = {first, first}, none = nullptr;
    cudaGraphExec_t executable;
    // says bad-flags: flags is 0x1, but this call takes none
    show(cudaGraphCreate(&refused, 1));
    // says bad-handle: graph is null, and so no graph
    show(cudaGraphAddEmptyNode(&node, nullptr, nullptr, 0));
    // says null-pointer: pGraphNode is a null pointer, but must be the address of the variable that gets the
    show(cudaGraphAddEmptyNode(nullptr, graph, nullptr, 0));
    // says null-pointer: pDependencies is a null pointer, but numDependencies is not 0
    show(cudaGraphAddEmptyNode(&node, graph, nullptr, 1));
    // says bad-dependency: pDependencies?0? is null, and so no node of the graph created
    show(cudaGraphAddEmptyNode(&node, graph, &none, 1));
    // says bad-dependency: pDependencies?0? is a node of the graph created*, and not of the graph created
    show(cudaGraphAddEmptyNode(&node, graph, &foreign, 1));
    // says bad-dependency: dependencies?1? lists the empty node with index 0 a second time
    show(cuGraphAddEmptyNode(&node, graph, twice, 2));
    // says bad-dependency: to?0?, the empty node with index 1, already depends on from?0?, the empty node with
    show(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
    // says bad-dependency: from?0? and to?0? are both the empty node with index 0
    show(cudaGraphAddDependencies(graph, &first, &first, nullptr, 1));
    // says bad-dependency: to?0? is a node of the graph created*, and not of the graph created
    show(cuGraphAddDependencies(graph, &first, &foreign, nullptr, 1));
    // says bad-dependency: to?0?, the empty node with index 0, does not depend on from?0?, the empty node with
    show(cudaGraphRemoveDependencies(graph, &second, &first, nullptr, 1));
    cudaGraphAddDependencies(graph, &third, &first, nullptr, 1);
    // says bad-dependency: the graph created* has a cycle: the empty node with index 0 depends on the empty node
    show(cudaGraphInstantiate(&executable, graph));
    // says bad-handle: graph is null, and so no graph
    show(cudaGraphInstantiate(&executable, nullptr));
    // says bad-handle: graphExec is null, and so no executable graph
    show(cudaGraphLaunch(nullptr, nullptr));
    // says bad-handle: graphExec is null, and so no executable graph
    show(cudaGraphExecDestroy(nullptr));
}

CASE(causes_nodes) {
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t node, kernel, set, late, empty = add_empty(graph);
    cudaGraphExec_t executable, refused;
    void *arguments[] = {&data};
    cudaKernelNodeParams read, launch = {(void *)harmless, 1, 1, 0, arguments};
    const cudaMemsetParams fill = {data, 0, 0, 4, 16, 1};
    cudaGraphAddKernelNode(&kernel, graph, nullptr, 0, &launch);
    cudaGraphAddMemsetNode(&set, graph, nullptr, 0, &fill);
    // says bad-value: elementSize is 8, but must be 1, 2 or 4
    show(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, WITH(fill, it.elementSize = 8)));
    // says null-pointer: the node's function is a null pointer
    show(cudaGraphAddKernelNode(&node, graph, nullptr, 0, WITH(launch, it.func = nullptr)));
    // says null-pointer: the kernel has 1 parameter, but the array of arguments is null
    show(cudaGraphAddKernelNode(&node, graph, nullptr, 0, WITH(launch, it.kernelParams = nullptr)));
    // says null-pointer: pNodeParams is a null pointer
    show(cudaGraphAddKernelNode(&node, graph, nullptr, 0, nullptr));
    // says null-pointer: the node's function is a null pointer
    show(cudaGraphAddHostNode(&node, graph, nullptr, 0, WITH(cudaHostNodeParams{}, it.fn = nullptr)));
    // says wrong-node: this call is for kernel nodes, but it is given the memset node added* of the graph
    show(cudaGraphKernelNodeGetParams(set, &read));
    // says wrong-node: this call is for memset nodes, but it is given the kernel node added* of the graph
    show(cudaGraphMemsetNodeSetParams(kernel, &fill));
    // says bad-flags: flags is 0x100, which is no flag
    show(cudaGraphInstantiate(&refused, graph, 0x100));
    // says bad-flags: flags is 0x2, which is no flag
    show(cudaGraphInstantiate(&refused, graph, cudaGraphInstantiateFlagUpload));
    const unsigned from_device = cudaGraphInstantiateFlagDeviceLaunch;
    // says bad-flags: the flags DeviceLaunch and AutoFreeOnLaunch exclude each other
    show(cudaGraphInstantiate(&refused, graph, from_device | cudaGraphInstantiateFlagAutoFreeOnLaunch));
    cudaGraphInstantiate(&executable, graph);
    cudaGraphAddKernelNode(&late, graph, nullptr, 0, &launch);
    // says likely wrong-node: the kernel node added* is newer than the executable graph instantiated*, which has
    show(cudaGraphExecKernelNodeSetParams(executable, late, &launch));
    // says wrong-node: this call is for kernel nodes, but it is given the memset node added* of the graph
    show(cudaGraphExecKernelNodeSetParams(executable, set, &launch));
    // says wrong-node: this call is for kernel, memcpy and memset nodes, but it is given the empty node with
    show(cudaGraphNodeSetEnabled(executable, empty, 0));
    cudaGraph_t clone;
    cudaGraphClone(&clone, graph);
    cudaGraphNodeFindInClone(&node, kernel, clone);
    // says wrong-node: the node is of the graph created*, but the executable graph instantiated* was made from
    show(cudaGraphExecKernelNodeSetParams(executable, node, &launch));
    cudaGraphAddHostNode(&node, graph, nullptr, 0,
                         WITH(
                             cudaHostNodeParams{}, it.fn = [](void *) {}));
    // says wrong-node: a graph for DeviceLaunch can have only kernel, memcpy, memset and child graph nodes, but
    show(cudaGraphInstantiate(&refused, graph, from_device));
}

CASE(causes_graph_memory) {
    cudaStream_t stream = new_stream();
    cudaGraph_t graph, clone;
    cudaGraphNode_t node;
    cudaGraphExec_t executable, second;
    size_t count = 1;
    void *block;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaMallocAsync(&block, 64, stream);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph);
    // says graph-memory: the graph created* has the allocation node with index 0, and a graph that allocates or
    show(cudaGraphInstantiate(&second, graph));
    // says graph-memory: the graph created* has the allocation node with index 0, and a graph that allocates or
    show(cudaGraphClone(&clone, graph));
    // says graph-memory: the graph created* has the allocation node with index 0, and a graph that allocates or
    show(cudaGraphAddChildGraphNode(&node, new_graph(), nullptr, 0, graph));
    // says wrong-memory: dptr is device memory, but this call needs memory that a graph allocates
    show(cudaGraphAddMemFreeNode(&node, new_graph(), nullptr, 0, data));
    cudaGraphGetNodes(graph, &node, &count);
    // says graph-memory: the graph created* has the allocation node with index 0, and a graph that allocates or
    show(cudaGraphDestroyNode(node));
    cudaGraphLaunch(executable, stream);
    // says likely graph-memory: the executable graph instantiated* allocates memory that it does not free, and
    show(cudaGraphLaunch(executable, stream));
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    // says graph-memory: can free only
    show(cudaFreeAsync(data, stream));
    cudaStreamEndCapture(stream, &graph);
}
#endif
