// Each way in which a pointer reaches an access, and a kernel the GPU. The fake driver runs these too.
#include <cstdint>

#include "inside.h"

struct image {
    int width;
    char *bytes;
    size_t offset;
};

__global__ void clear(image image) {
    image.bytes[image.offset + threadIdx.x] = 1;  // here: clear
}

CASE(in_a_struct) {
    // finds overrun global write in clear: 1 byte past the end
    clear<<<1, 4>>>({0, (char *)new_floats(), 396u + wrong});
}

__global__ void copy_by_four(float4 *out, const float4 *in) {
    out[threadIdx.x] = in[threadIdx.x];  // here: copy_by_four
}

CASE(vector_across_the_end) {
    // finds overrun global read in copy_by_four: 4 bytes past the end of the 28-byte
    copy_by_four<<<1, 2>>>((float4 *)new_floats(), (float4 *)new_floats(8 - wrong));
}

__global__ void count(float *bins, int bin) {
    atomicAdd(&bins[bin], 1);  // here: count
}

CASE(atomic) {
    // finds overrun global atomic in count: 400-byte
    count<<<2, 2>>>(new_floats(), COUNT - 1 + wrong);
}

__global__ void stage_async(float *out, const float *in, int index, int size) {
    __shared__ float staged[1];
    unsigned to = (unsigned)__cvta_generic_to_shared(staged);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(to), "l"(in + index), "r"(size));  // here: async
    asm volatile("cp.async.wait_all;" ::: "memory");
    *out = staged[0];
}

CASE(asynchronous_copy) {
    // finds overrun global read in async: 400-byte
    stage_async<<<1, 1>>>(new_floats(), new_floats(), COUNT, 4 * wrong);
}

__device__ __noinline__ float pick(const float *data, int index) {
    return data[index];  // here: pick
}

__global__ void pick_from(float *out, int global_index, int shared_index) {
    __shared__ float tile[6];
    for (int i = 0; i < 6; i++) tile[i] = i;
    __syncthreads();
    *out = pick(out, global_index) + pick(tile, shared_index);
}

CASE(global_through_a_function) {
    // finds overrun global read in pick: 400-byte
    pick_from<<<1, 1>>>(new_floats(), COUNT - 1 + wrong, 0);
}

CASE(shared_through_a_function) {
    // finds overrun shared read in pick: 24-byte shared array `tile`
    pick_from<<<1, 1>>>(new_floats(), 0, 5 + wrong);
}

#ifdef __CUDACC_RDC__
__device__ float element_of(const float *data, int index);

__global__ void pick_elsewhere(float *data, int index) { *data = element_of(data, index); }

CASE(through_another_unit) {
    // finds overrun global read in element_of: 400-byte
    pick_elsewhere<<<1, 1>>>(new_floats(), COUNT - 1 + wrong);
}
#endif

__global__ void sum_column(float *out, const float *matrix, int rows, int width) {
    float sum = 0;
    for (int row = 0; row < rows; row++) sum += matrix[row * width + threadIdx.x] + row;  // here: sum_column
    out[threadIdx.x] = sum;
}

CASE(last_turn_of_a_loop) {
    // finds overrun global read in sum_column: 396-byte
    sum_column<<<1, 5>>>(new_floats(), new_floats(COUNT - wrong), 20, 5);
}

__global__ void gather(float *out, const float *data, const int *indices, int count) {
    float sum = 0;
    for (int i = 0; i < count; i++) sum += data[indices[i]] + i;  // here: gather
    *out = sum;
}

CASE(loaded_index) {
    const int indices[8] = {0, 1, 2, 3, 4, 5, COUNT - 1 + wrong, 7};
    // finds overrun global read in gather: 400-byte
    gather<<<1, 1>>>(new_floats(), new_floats(), on_gpu(indices, 8), 8);
}

__global__ void ping_pong(float *a, float *b, int turns, int index) {
#pragma unroll 1
    for (int turn = 0; turn < turns; turn++) {
        a[turn % 2 ? index : 0] = turn;  // here: ping_pong
        float *other = a;
        a = b;
        b = other;
    }
}

CASE(swapped_pointers) {
    // finds overrun global write in ping_pong: 40-byte
    ping_pong<<<1, 1>>>(new_floats(), new_floats(10), 4, 9 + wrong);
}

struct node {
    node *next;
    float *values;
};

__global__ void walk(node *list, int index) {
    for (; list; list = list->next) list->values[index] += 1;  // here: walk
}

CASE(linked_list) {
    node last = {nullptr, new_floats(3)}, first = {on_gpu(&last, 1), new_floats()};
    // finds overrun global read in walk: 12-byte
    walk<<<1, 1>>>(on_gpu(&first, 1), 2 + wrong);
}

__global__ void rebase(const char *from, char *to, const char *place, size_t delta) {
    to[place - from] = 1;
    ((char *)((uintptr_t)from + ((uintptr_t)to - (uintptr_t)from)))[delta] = 2;
}

CASE(differences_of_pointers) {
    char *from = (char *)new_floats();
    rebase<<<1, 1>>>(from, (char *)new_floats(), from + 7, 9);
}

__global__ void read_by_word(float *out, const char *byte) {
    *out = *(const unsigned *)((uintptr_t)byte & ~uintptr_t(3)) & 0xff;
}

CASE(word_around_the_last_byte) { read_by_word<<<1, 1>>>(new_floats(), on_gpu("abcd", 5) + 4); }

__global__ void fill(float *data) {
    data[blockIdx.x * blockDim.x + threadIdx.x] = 1;  // here: fill
}

CASE(many_threads_and_launches) {
    float *data = new_floats(64);
    // finds overrun global write in fill: 256-byte
    for (int i = 0; i < 3; i++) fill<<<1 + wrong, 64>>>(data);
}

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

__device__ __noinline__ float depth_of(const float *data, int index) {
    return index ? depth_of(data, index / 2) * depth_of(data, index / 3) + data[index] : 1;
}

__global__ void recurse(float *data, int index) { *data = depth_of(data, index); }

CASE(recursion) {
    recurse<<<1, 1>>>(new_floats(), 9);  // unchecked: recursive
}
