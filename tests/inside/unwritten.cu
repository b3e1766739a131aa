// Global memory that calls have written in part, or that has been used before.
// check: initcheck
#include "unwritten.h"

#include "../../include/cudacheck.h"

const int BYTES = COUNT * sizeof(float);
static float host[COUNT];

__global__ void fill(float *data) { data[threadIdx.x] = threadIdx.x + 1; }

__global__ void twice(float *out, const float *data) {
    out[threadIdx.x] = 2 * data[threadIdx.x];  // here: twice
}

__global__ void square_bytes(float *out, const unsigned char *bytes) {
    int byte = bytes[threadIdx.x];  // here: square_bytes
    out[threadIdx.x] = byte * byte;
}

static cudaStream_t new_stream() {
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    return stream;
}

static void launch(cudaGraph_t graph, cudaStream_t stream, int times) {
    cudaGraphExec_t executable;
    cudaGraphInstantiate(&executable, graph, 0);
    for (int i = 0; i < times; i++) cudaGraphLaunch(executable, stream);
}

// Loading a twin waits for all work, so that comes first.
static void hold_the_gpu() {
    float *data = new_floats();
    fill<<<1, 1>>>(data);
    twice<<<1, 1>>>(data, data);
    step_fake_gpu(0);
}

CASE(never_set) {
    float *data = fresh();
    if (!wrong) cudaMemset(data, 0, BYTES);
    // finds uninitialized global read of 4 in twice: that nothing wrote
    twice<<<1, COUNT>>>(new_floats(), data);
}

CASE(set_by_count_and_not_by_bytes) {
    float *data = fresh();
    cudaMemset(data, 0, wrong ? COUNT : BYTES);
    // finds uninitialized global read of 4 in twice: that nothing wrote
    twice<<<1, COUNT>>>(new_floats(), data);
}

CASE(copy_that_lacks_the_last_byte) {
    float *data = fresh();
    cudaMemcpy(data, host, BYTES - wrong, cudaMemcpyHostToDevice);
    // finds uninitialized global read of 4 in twice: that nothing wrote
    twice<<<1, COUNT>>>(new_floats(), data);
}

CASE(one_byte_between_a_set_and_a_copy) {
    unsigned char *bytes = fresh<unsigned char>();
    cudaMemset(bytes, 3, 37 - wrong);
    cudaMemcpy(bytes + 37, host, COUNT - 37, cudaMemcpyHostToDevice);
    // finds uninitialized global read of 1 in square_bytes: that nothing wrote
    square_bytes<<<1, COUNT>>>(new_floats(), bytes);
}

CASE(byte_before_an_odd_set) {
    unsigned char *bytes = fresh<unsigned char>();
    cudaMemset(bytes + 3, 5, 11);
    // finds uninitialized global read of 1 in square_bytes: that nothing wrote
    square_bytes<<<1, 11>>>(new_floats(), bytes + 3 - wrong);
}

CASE(between_the_rows_of_a_set) {
    unsigned char *bytes = fresh<unsigned char>(4 * 32);
    cuMemsetD2D8Async((CUdeviceptr)bytes, 32, 7, 21, 4, nullptr);
    square_bytes<<<1, 21>>>(new_floats(), bytes + 3 * 32);
    // finds uninitialized global read of 1 in square_bytes: that nothing wrote
    square_bytes<<<1, 21 + wrong>>>(new_floats(), bytes + 32);
}

CASE(gap_that_a_copy_carries) {
    float *first = fresh(), *second = fresh();
    fill<<<1, COUNT - wrong>>>(first);
    cudaMemcpy(second, first, BYTES, cudaMemcpyDeviceToDevice);
    // finds uninitialized global read of 4 in twice: that nothing wrote
    twice<<<1, COUNT>>>(new_floats(), second);
}

CASE(gap_that_a_copy_shifts_by_three_bytes) {
    unsigned char *first = fresh<unsigned char>(), *second = fresh<unsigned char>();
    cudaMemset(first, 9, 42);
    cudaMemcpy(second + 4, first + 1, 70, cudaMemcpyDeviceToDevice);
    // finds uninitialized global read of 1 in square_bytes: that nothing wrote
    square_bytes<<<1, 41 + wrong>>>(new_floats(), second + 4);
}

CASE(unwritten_bytes_copied_over_written_ones) {
    float *data = fresh();
    fill<<<1, COUNT>>>(data);
    cudaMemcpy(data + 50, fresh(), 8, cudaMemcpyDeviceToDevice);
    // finds uninitialized global read of 4 in twice: that nothing wrote
    twice<<<1, 50 + wrong>>>(new_floats(), data);
}

CASE(set_that_comes_after_the_kernel) {
    float *data = fresh(), *out = new_floats();
    cudaStream_t stream = new_stream();
    hold_the_gpu();
    if (!wrong) cuMemsetD8Async((CUdeviceptr)data, 0, BYTES, stream);
    // finds uninitialized global read of 4 in twice: that nothing wrote
    twice<<<1, COUNT, 0, stream>>>(out, data);
    cuMemsetD8Async((CUdeviceptr)data, 0, BYTES, stream);
}

CASE(parts_from_two_streams) {
    float *data = fresh(), *out = new_floats();
    cudaStream_t first = new_stream(), second = new_stream();
    CUevent filled;
    cuEventCreate(&filled, 0);
    hold_the_gpu();
    fill<<<1, 51 - wrong, 0, first>>>(data);
    fill<<<1, COUNT - 51, 0, second>>>(data + 51);
    cuEventRecord(filled, first);
    cuStreamWaitEvent(second, filled, 0);
    // finds uninitialized global read of 4 in twice: that nothing wrote
    twice<<<1, COUNT, 0, second>>>(out, data);
}

CASE(gap_in_replays_of_a_graph) {
    float *data = fresh(), *out = new_floats();
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    fill<<<1, COUNT - wrong, 0, stream>>>(data);
    // finds uninitialized global read of 4 in twice: that nothing wrote
    twice<<<1, COUNT, 0, stream>>>(out, data);
    cudaStreamEndCapture(stream, &graph);
    launch(graph, stream, 3);
}

CASE(input_of_a_graph_that_comes_after_the_capture) {
    float *data = fresh(), *out = new_floats();
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    // finds uninitialized global read of 4 in twice: that nothing wrote
    twice<<<1, COUNT, 0, stream>>>(out, data);
    cudaStreamEndCapture(stream, &graph);
    cudaMemcpy(data, host, BYTES - 4 * wrong, cudaMemcpyHostToDevice);
    launch(graph, stream, 2);
}

// The fake driver's nodes set nothing, so the result is not printed.
CASE(set_node_that_is_never_launched) {
    float *data = fresh(), *out = fresh();
    CUDA_MEMSET_NODE_PARAMS set = {(CUdeviceptr)data, 0, 0, 1, BYTES, 1};
    CUcontext context;
    CUgraph graph;
    CUgraphNode node;
    cuCtxGetCurrent(&context);
    cuGraphCreate(&graph, 0);
    cuGraphAddMemsetNode(&node, graph, nullptr, 0, &set, context);
    cudaStream_t stream = new_stream();
    launch(graph, stream, 1 - wrong);
    // finds uninitialized global read of 4 in twice: that nothing wrote
    twice<<<1, COUNT, 0, stream>>>(out, data);
}

// Adds a copy after the node that is there, if any.
static void add_copy(CUgraph graph, float *to, const float *from) {
    CUDA_MEMCPY3D copy = {};
    copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.srcDevice = (CUdeviceptr)from, copy.dstDevice = (CUdeviceptr)to;
    copy.WidthInBytes = BYTES, copy.Height = copy.Depth = 1;
    CUcontext context;
    CUgraphNode node, before;
    size_t count = 1;
    cuCtxGetCurrent(&context);
    cuGraphGetNodes(graph, &before, &count);
    cuGraphAddMemcpyNode(&node, graph, &before, count, &copy, context);
}

CASE(gap_that_a_copy_node_carries) {
    float *source = fresh(), *data = fresh();
    CUgraph graph;
    cuGraphCreate(&graph, 0);
    add_copy(graph, data, source);
    cudaMemcpy(source, host, BYTES - 4 * wrong, cudaMemcpyHostToDevice);
    cudaDeviceSynchronize();
    launch(graph, nullptr, 1);
    // finds uninitialized global read of 4 in twice: that nothing wrote
    twice<<<1, COUNT>>>(fresh(), data);
}

CASE(copy_nodes_after_the_writer_of_their_source_and_the_reader_of_their_destination) {
    float *source = fresh(), *data = fresh(), *old = on_gpu(host, COUNT), *out = fresh();
    cudaStream_t stream = new_stream();
    cudaGraph_t writes, reads;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    fill<<<1, COUNT, 0, stream>>>(source);
    cudaStreamEndCapture(stream, &writes);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    twice<<<1, COUNT, 0, stream>>>(out, old);
    cudaStreamEndCapture(stream, &reads);
    add_copy(writes, data, source);
    add_copy(reads, old, fresh());
    cudaDeviceSynchronize();
    launch(writes, stream, 1);
    launch(reads, stream, 1);
    twice<<<1, COUNT, 0, stream>>>(out, data);
}

CASE(allocated_again) {
    float *data = fresh();
    fill<<<1, COUNT>>>(data);
    cudaFree(data);
    data = fresh();
    if (!wrong) fill<<<1, COUNT>>>(data);
    // finds uninitialized global read of 4 in twice: that nothing wrote
    twice<<<1, COUNT>>>(new_floats(), data);
}

CASE(allocated_again_in_stream_order) {
    float *first = new_floats(), *second = new_floats();
    cudaStream_t stream = new_stream();
    CUdeviceptr data;
    hold_the_gpu();
    cuMemAllocAsync(&data, BYTES, stream);
    fill<<<1, COUNT, 0, stream>>>((float *)data);
    twice<<<1, COUNT, 0, stream>>>(first, (float *)data);
    cuMemFreeAsync(data, stream);
    cuMemAllocAsync(&data, BYTES, stream);
    if (!wrong) fill<<<1, COUNT, 0, stream>>>((float *)data);
    // finds uninitialized global read of 4 in twice: that nothing wrote
    twice<<<1, COUNT, 0, stream>>>(second, (float *)data);
    cuMemFreeAsync(data, stream);
}

CASE(piece_that_a_pool_gives_out_again) {
    float *piece = fresh(4096) + 1024, *first = new_floats(), *second = new_floats();
    size_t zone = cudacheck_pool_zone();
    hold_the_gpu();
    cudacheck_pool_allocated(piece, BYTES, zone, zone, nullptr);
    fill<<<1, COUNT>>>(piece);
    twice<<<1, COUNT>>>(first, piece);
    cudacheck_pool_freed(piece);
    cudacheck_pool_allocated(piece, BYTES, zone, zone, nullptr);
    fill<<<1, COUNT - wrong>>>(piece);
    // finds uninitialized global read of 4 in twice: that nothing wrote
    twice<<<1, COUNT>>>(second, piece);
}

CASE(new_piece_beside_a_written_one) {
    float *first = fresh(4096), *second = first + 33;
    cudacheck_pool_allocated(first, 33 * sizeof *first, 0, 0, nullptr);
    fill<<<1, 33>>>(first);
    cudacheck_pool_allocated(second, 33 * sizeof *second, 0, 0, nullptr);
    twice<<<1, 33>>>(new_floats(), first);
    if (!wrong) fill<<<1, 33>>>(second);
    // finds uninitialized global read of 4 in twice: that nothing wrote
    twice<<<1, 33>>>(new_floats(), second);
}

CASE(written_by_the_host_in_place) {
    float *managed, *pinned;
    cuMemAllocManaged((CUdeviceptr *)&managed, BYTES, CU_MEM_ATTACH_GLOBAL);
    cuMemHostAlloc((void **)&pinned, BYTES, CU_MEMHOSTALLOC_DEVICEMAP);
    for (int i = 0; i < COUNT; i++) managed[i] = pinned[i] = i;
    twice<<<1, COUNT>>>(new_floats(), managed);
    twice<<<1, COUNT>>>(new_floats(), pinned);
}

CASE(written_by_a_kernel_that_is_left_out) {
    // with: INSTRUMENT=twice*
    float *data = fresh();
    fill<<<1, COUNT>>>(data);  // unchecked: INSTRUMENT
    twice<<<1, COUNT>>>(new_floats(), data);
}

// The argument is how many halves of the copy are unwritten.
CASE(copied_to_the_host) {
    float *data = fresh();
    if (wrong < 2) fill<<<1, COUNT - wrong * COUNT / 2>>>(data);
    poke<<<1, 1>>>(new_floats(), 0);
    cudaMemcpy(host, data, BYTES, cudaMemcpyDeviceToHost);  // here: copied_to_the_host
}

// check: memcheck,initcheck
CASE(past_the_end_and_so_not_unwritten) {
    float *data = fresh(COUNT - 1);
    fill<<<1, COUNT - 1>>>(data);
    // finds overrun global read of 4 in twice: past the end
    twice<<<1, COUNT - 1 + wrong>>>(new_floats(), data);
}

CASE(freed_and_so_not_unwritten) {
    float *data = fresh(), *out = new_floats();
    fill<<<1, COUNT>>>(data);
    if (wrong) cudaFree(data);
    // finds use-after-free global read of 4 in twice: freed by cudaFree
    twice<<<1, COUNT>>>(out, data);
}

// For the fake driver's 64 MiB. The first object gets a shadow, unless that would pass the bound.
CASE(all_memory_beside_a_shadow) {
    size_t first = (wrong ? 40 : 20) << 20;
    fill<<<1, COUNT>>>(fresh(first / sizeof(float)));
    void *rest;
    printf("the rest: %d\n", cudaMalloc(&rest, (60 << 20) - first));
}

CASE(after_a_reset) {
    fill<<<1, COUNT>>>(fresh());
    cudaDeviceReset();
    float *data = fresh();
    fill<<<1, COUNT - wrong>>>(data);
    // finds uninitialized global read of 4 in twice: that nothing wrote
    twice<<<1, COUNT>>>(new_floats(), data);
}
