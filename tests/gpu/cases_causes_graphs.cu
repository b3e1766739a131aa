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
    show(cudaGraphCreate(&refused, 1));
    show(cudaGraphAddEmptyNode(&node, nullptr, nullptr, 0));
    show(cudaGraphAddEmptyNode(nullptr, graph, nullptr, 0));
    show(cudaGraphAddEmptyNode(&node, graph, nullptr, 1));
    show(cudaGraphAddEmptyNode(&node, graph, &none, 1));
    show(cudaGraphAddEmptyNode(&node, graph, &foreign, 1));
    show(cuGraphAddEmptyNode(&node, graph, twice, 2));
    show(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
    show(cudaGraphAddDependencies(graph, &first, &first, nullptr, 1));
    show(cuGraphAddDependencies(graph, &first, &foreign, nullptr, 1));
    show(cudaGraphRemoveDependencies(graph, &second, &first, nullptr, 1));
    show(cudaGraphAddDependencies(graph, &third, &first, nullptr, 1));
    show(cudaGraphInstantiate(&executable, graph));
    show(cudaGraphInstantiate(&executable, nullptr));
    show(cudaGraphLaunch(nullptr, nullptr));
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
    show(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, WITH(fill, it.elementSize = 8)));
    show(cudaGraphAddKernelNode(&node, graph, nullptr, 0, WITH(launch, it.func = nullptr)));
    show(cudaGraphAddKernelNode(&node, graph, nullptr, 0, WITH(launch, it.kernelParams = nullptr)));
    show(cudaGraphAddKernelNode(&node, graph, nullptr, 0, nullptr));
    show(cudaGraphAddHostNode(&node, graph, nullptr, 0, WITH(cudaHostNodeParams{}, it.fn = nullptr)));
    show(cudaGraphKernelNodeGetParams(set, &read));
    show(cudaGraphMemsetNodeSetParams(kernel, &fill));
    show(cudaGraphInstantiate(&refused, graph, 0x100));
    show(cudaGraphInstantiate(&refused, graph, cudaGraphInstantiateFlagUpload));
    const unsigned from_device = cudaGraphInstantiateFlagDeviceLaunch;
    show(cudaGraphInstantiate(&refused, graph, from_device | cudaGraphInstantiateFlagAutoFreeOnLaunch));
    cudaGraphInstantiate(&executable, graph);
    cudaGraphAddKernelNode(&late, graph, nullptr, 0, &launch);
    show(cudaGraphExecKernelNodeSetParams(executable, late, &launch));
    show(cudaGraphExecKernelNodeSetParams(executable, set, &launch));
    show(cudaGraphNodeSetEnabled(executable, empty, 0));
    cudaGraph_t clone;
    cudaGraphClone(&clone, graph);
    cudaGraphNodeFindInClone(&node, kernel, clone);
    show(cudaGraphExecKernelNodeSetParams(executable, node, &launch));
    cudaGraphExecUpdateResultInfo result;
    show(cudaGraphExecUpdate(executable, graph, &result));
    cudaGraphAddHostNode(&node, graph, nullptr, 0,
                         WITH(
                             cudaHostNodeParams{}, it.fn = [](void *) {}));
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
    show(cudaGraphInstantiate(&second, graph));
    show(cudaGraphClone(&clone, graph));
    show(cudaGraphAddChildGraphNode(&node, new_graph(), nullptr, 0, graph));
    show(cudaGraphAddMemFreeNode(&node, new_graph(), nullptr, 0, data));
    cudaGraphGetNodes(graph, &node, &count);
    show(cudaGraphDestroyNode(node));
    cudaGraphLaunch(executable, stream);
    show(cudaGraphLaunch(executable, stream));
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    show(cudaFreeAsync(data, stream));
    cudaStreamEndCapture(stream, &graph);
}
#endif
