// Kernels in graphs. The fake driver runs these too.
#include "inside.h"

static cudaStream_t begin_capture() {
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    return stream;
}

static cudaGraph_t end_capture(cudaStream_t stream) {
    cudaGraph_t graph;
    cudaStreamEndCapture(stream, &graph);
    return graph;
}

static cudaGraphExec_t instantiate(cudaGraph_t graph) {
    cudaGraphExec_t executable;
    cudaGraphInstantiate(&executable, graph, 0);
    return executable;
}

CASE(in_a_graph) {
    float *data = new_floats();
    cudaStream_t stream = begin_capture();
    poke<<<1, 1, 0, stream>>>(data, 0);
    // finds overrun global write in poke: 400-byte
    poke<<<1, 1, 0, stream>>>(data, COUNT - 1 + wrong);
    cudaGraphExec_t executable = instantiate(end_capture(stream));
    for (int i = 0; i < 3; i++) cudaGraphLaunch(executable, stream);
}

CASE(null_pointer_in_a_graph) {
    float *data = new_floats();
    cudaStream_t stream = begin_capture();
    peek<<<1, 1, 0, stream>>>(data, data, 1);
    // finds device-fault global write in poke: null
    poke<<<1, 1, 0, stream>>>(wrong ? nullptr : data, 2);
    cudaGraphLaunch(instantiate(end_capture(stream)), stream);
}

CASE(freed_between_launches_of_a_graph) {
    float *out = new_floats(), *data = on_gpu(new float(1), 1);
    cudaStream_t stream = begin_capture();
    // finds use-after-free global read in peek: freed by cudaFree
    peek<<<1, 1, 0, stream>>>(out, data, 0);
    cudaGraphExec_t executable = instantiate(end_capture(stream));
    cudaGraphLaunch(executable, stream);
    cudaStreamSynchronize(stream);
    if (wrong) cudaFree(data);
    cudaGraphLaunch(executable, stream);
}

__global__ void poke_at(float *const *data, const long *index) {
    (*data)[*index] = 1;  // here: poke_at
}

CASE(first_of_two_launches_of_a_graph) {
    float *data = new_floats();
    long index = COUNT - 1 + wrong, *place = on_gpu(&index, 1);
    float **cell = on_gpu(&data, 1);
    cudaStream_t stream = begin_capture();
    // finds overrun global write in poke_at: 400-byte
    poke_at<<<1, 1, 0, stream>>>(cell, place);
    cudaGraphExec_t executable = instantiate(end_capture(stream));
    step_fake_gpu(0);
    cudaGraphLaunch(executable, stream);  // here: first_graph_launch
    cuMemsetD8Async((CUdeviceptr)place, 0, sizeof index, stream);
    cudaGraphLaunch(executable, stream);
}

__global__ void poke_and_replace(float **data, float *next) {
    **data = 1;
    *data = next;
}

CASE(freed_between_launches_on_two_streams) {
    float *data = new_floats(), **cell = on_gpu(&data, 1);
    cudaStream_t other, stream = begin_capture();
    poke_and_replace<<<1, 1, 0, stream>>>(cell, data);
    cudaGraphExec_t executable = instantiate(end_capture(stream));
    cudaStreamCreate(&other);
    for (int i = 0; i < 20; i++) {
        CUdeviceptr early;
        cuMemAllocAsync(&early, 400, stream);
        cudaMemcpy(cell, &early, sizeof early, cudaMemcpyHostToDevice);
        step_fake_gpu(0);
        cudaGraphLaunch(executable, stream);
        cuMemFreeAsync(early, stream);
        cudaGraphLaunch(executable, other);
        step_fake_gpu(20);
        cudaDeviceSynchronize();
    }
}

CASE(in_an_updated_graph) {
    float *small = new_floats(1), *large = new_floats();
    cudaStream_t stream = begin_capture();
    poke<<<1, 1, 0, stream>>>(small, 0);
    cudaGraphExec_t executable = instantiate(end_capture(stream));
    cudaGraphLaunch(executable, stream);
    cudaStream_t other = begin_capture();
    // finds overrun global write in poke: 400-byte
    poke<<<1, 1, 0, other>>>(large, COUNT - 1 + wrong);
    CUgraphExecUpdateResultInfo result;
    printf("%d\n", cuGraphExecUpdate(executable, end_capture(other), &result));
    cudaGraphLaunch(executable, stream);
}

CASE(in_a_node_that_is_set) {
    float *small = new_floats(1), *large = new_floats();
    long index = COUNT - 1 + wrong;
    cudaStream_t stream = begin_capture();
    poke<<<1, 1, 0, stream>>>(small, 0);
    cudaGraph_t graph = end_capture(stream);
    CUgraphNode node;
    size_t count = 1;
    CUDA_KERNEL_NODE_PARAMS before, after;
    cuGraphGetNodes(graph, &node, &count);
    cuGraphKernelNodeGetParams(node, &before);
    cudaGraphExec_t executable = instantiate(graph);
    cuGraphKernelNodeGetParams(node, &after);
    printf("%d %d\n", before.func == after.func, *(float **)after.kernelParams[0] == small);
    void *arguments[] = {&large, &index};
    after.kernelParams = arguments;
    // finds overrun global write in poke: 400-byte
    cuGraphExecKernelNodeSetParams(executable, node, &after);
    cudaGraphLaunch(executable, stream);
}
