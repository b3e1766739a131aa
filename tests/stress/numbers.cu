// Many of one thing. The mistakes come when there are most.
#include <vector>

#include "../../include/cudacheck.h"
#include "stress.h"

static float **pointer_to(float *data) {
    float **pointer = (float **)new_unwritten();
    MUST(cudaMemcpy(pointer, &data, sizeof data, cudaMemcpyHostToDevice));
    MUST(cudaDeviceSynchronize());
    return pointer;
}

static void at_the_peak(int wrong) {
    make_mistakes(wrong);
    print_memory();
}

CASE(allocations) {
    std::vector<float *> arrays;
    for (int i = 0; i < size; i++) arrays.push_back(new_floats());
    at_the_peak(wrong);
    add_to_sum(arrays.back());
    for (float *array : arrays) MUST(cudaFree(array));
}

// Each is waited for, as its red zones are then.
CASE(allocations_with_waits) {
    std::vector<float *> arrays;
    for (int i = 0; i < size; i++) {
        arrays.push_back(new_floats());
        add_to_sum(arrays.back());
    }
    at_the_peak(wrong);
    for (float *array : arrays) MUST(cudaFree(array));
}

// After each, a kernel loads a pointer, which could lead to any of them.
CASE(allocations_with_loaded_pointers) {
    std::vector<float *> arrays = {new_floats()};
    float **pointer = pointer_to(arrays[0]);
    for (int i = 1; i < size; i++) {
        arrays.push_back(new_floats());
        increment_through(pointer, nullptr);
    }
    at_the_peak(wrong);
    add_to_sum(arrays[0]);
    for (float *array : arrays) MUST(cudaFree(array));
    MUST(cudaFree(pointer));
}

CASE(pieces) {
    const size_t stride = 512, zone = cudacheck_pool_zone();
    float *segment = new_unwritten(size * stride);
    auto piece = [=](int i) { return segment + i * stride + stride / 2; };
    for (int i = 0; i < size; i++) {
        cudacheck_pool_allocated(piece(i), COUNT * sizeof *segment, zone, zone, nullptr);
        count_up(piece(i), COUNT, nullptr);
    }
    at_the_peak(wrong);
    for (int i = 0; i < size; i++) {
        reverse(piece(i), nullptr);
        if (i == size - 1) add_to_sum(piece(i));
        cudacheck_pool_freed(piece(i));
    }
    MUST(cudaFree(segment));
}

CASE(streams) {
    std::vector<cudaStream_t> streams;
    std::vector<float *> arrays;
    for (int i = 0; i < size; i++) {
        streams.push_back(new_stream());
        arrays.push_back(new_floats(streams[i]));
    }
    for (int turn = 0; turn < 4; turn++) {
        for (int i = 0; i < size; i++) reverse(arrays[i], streams[i]);
    }
    at_the_peak(wrong);
    for (int i = 0; i < size; i++) {
        MUST(cuStreamSynchronize(streams[i]));
        add_to_sum(arrays[i]);
        MUST(cuStreamDestroy(streams[i]));
        MUST(cudaFree(arrays[i]));
    }
}

// Two streams pass one array back and forth.
CASE(events) {
    cudaStream_t streams[] = {new_stream(), new_stream()};
    float *data = new_floats(streams[0]);
    std::vector<cudaEvent_t> events(size);
    for (int i = 0; i < size; i++) {
        reverse(data, streams[i % 2]);
        MUST(cuEventCreate(&events[i], CU_EVENT_DISABLE_TIMING));
        MUST(cuEventRecord(events[i], streams[i % 2]));
        MUST(cuStreamWaitEvent(streams[1 - i % 2], events[i], 0));
    }
    at_the_peak(wrong);
    MUST(cuEventSynchronize(events.back()));
    add_to_sum(data);
    for (cudaEvent_t event : events) MUST(cuEventDestroy(event));
    MUST(cudaFree(data));
}

static void set_each_node(cudaGraph_t graph, cudaGraphExec_t executable) {
    size_t count = size;
    std::vector<cudaGraphNode_t> nodes(count);
    MUST(cuGraphGetNodes(graph, nodes.data(), &count));
    for (cudaGraphNode_t node : nodes) {
        CUDA_KERNEL_NODE_PARAMS params;
        MUST(cuGraphKernelNodeGetParams(node, &params));
        MUST(cuGraphExecKernelNodeSetParams(executable, node, &params));
    }
}

static void run_a_graph(int wrong, bool sets_nodes) {
    cudaStream_t stream = new_stream();
    float *data = new_floats(stream);
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < size; i++) reverse(data, stream, i % 2);
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphInstantiate(&executable, graph, 0));
    if (sets_nodes) set_each_node(graph, executable);
    for (int turn = 0; turn < 10; turn++) MUST(cudaGraphLaunch(executable, stream));
    at_the_peak(wrong);
    MUST(cuStreamSynchronize(stream));
    add_to_sum(data);
    MUST(cuGraphExecDestroy(executable));
    MUST(cudaFree(data));
}

CASE(graph_nodes) { run_a_graph(wrong, false); }
CASE(graph_nodes_that_are_set) { run_a_graph(wrong, true); }

// On two streams, without a wait.
CASE(launches) {
    cudaStream_t streams[] = {new_stream(), new_stream()};
    float *arrays[] = {new_floats(streams[0]), new_floats(streams[1])};
    for (int i = 0; i < size; i++) reverse(arrays[i % 2], streams[i % 2]);
    at_the_peak(wrong);
    MUST(cudaDeviceSynchronize());
    for (float *array : arrays) add_to_sum(array);
    for (float *array : arrays) MUST(cudaFree(array));
}

// The size is in KiB.
CASE(buffer) {
    size_t count = size_t(size) * 256;
    float *data = new_unwritten(count);
    for (int turn = 0; turn < 10; turn++) count_up(data, count, nullptr);
    at_the_peak(wrong);
    add_to_sum(data + count - COUNT);
    MUST(cudaFree(data));
}
