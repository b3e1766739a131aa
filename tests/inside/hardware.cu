// What only a real GPU can run.
#include <cooperative_groups.h>
#include <mma.h>

#include <cassert>
#include <thread>
#include <vector>

#include "inside.h"

__global__ void shifted(float *out, const float *in, size_t shift) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    for (int turn = 0; turn < 64; turn++) out[i] += __ldcv(&in[i + shift]);  // here: shifted
}

CASE(a_million_threads) {
    const int count = 1 << 20;
    float *in = new_floats(count), *other = new_floats(count);
    // finds overrun global read in shifted: and lands in
    shifted<<<count / 256, 256>>>(new_floats(count), in, wrong ? other - in : 0);
}

__global__ void spread(float *data, size_t stride) {
    data[(blockIdx.x * blockDim.x + threadIdx.x) * stride] = 1;  // here: spread
}

CASE(a_million_threads_fault) {
    // finds overrun global write in spread: past the end
    spread<<<4096, 256>>>(new_floats(), (size_t)wrong << 30);
}

__global__ void far_in_shared(float *out, int index) {
    __shared__ volatile float tile[32];
    tile[threadIdx.x % 32 + index] = 1;  // here: far_in_shared
    __syncthreads();
    *out = tile[0];
}

CASE(shared_fault) {
    // finds overrun shared write in far_in_shared: `tile`
    far_in_shared<<<512, 256>>>(new_floats(), wrong << 20);
}

__global__ void large_stage(float *out, int index) {
    extern __shared__ float large[];
    large[index] = 2;
    __syncthreads();
    *out = large[index];
}

CASE(large_shared_memory) {
    float *out = new_floats();
    large_stage<<<1, 1, 1000>>>(out, 0);
    cudaFuncSetAttribute(large_stage, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000);
    large_stage<<<1, 1, 100000>>>(out, 24999);
}

__global__ void meet(float *data, int index) {
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    if (threadIdx.x == 0) atomicAdd(data, 1);
    grid.sync();
    if (grid.thread_rank() == 0) data[index] = *data;  // here: meet
}

CASE(cooperative_grid_that_just_fits) {
    int blocks, multiprocessors, index = COUNT - 1 + wrong;
    float *data = new_floats();
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, meet, 256, 0);
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
    void *arguments[] = {&data, &index};
    // finds overrun global write in meet: 400-byte
    cudaLaunchCooperativeKernel((void *)meet, blocks * multiprocessors, 256, arguments);
}

__global__ void exchange(float *out, int index) {
#if __CUDA_ARCH__ >= 900
    __shared__ float own[4];
    cooperative_groups::cluster_group cluster = cooperative_groups::this_cluster();
    own[index] = cluster.block_rank() + 1;
    cluster.sync();
    out[blockIdx.x] = cluster.map_shared_rank(own, cluster.block_rank() ^ 1)[3];
    cluster.sync();
#endif
}

CASE(cluster) {
    cudaLaunchAttribute size = {cudaLaunchAttributeClusterDimension};
    size.val.clusterDim = {2, 1, 1};
    cudaLaunchConfig_t config = {4, 1, 0, nullptr, &size, 1};
    cudaLaunchKernelEx(&config, exchange, new_floats(), 3);
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    float *out = new_floats();
    cudaStreamCreate(&stream);
    config.stream = stream;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaLaunchKernelEx(&config, exchange, out, 3);
    cudaStreamEndCapture(stream, &graph);
    for (int i = 0; i < 2; i++) {
        cudaGraphInstantiate(&executable, graph, 0);
        cudaGraphLaunch(executable, stream);
    }
}

__global__ void store_tile(float *out, int stride) {
    using namespace nvcuda::wmma;
    fragment<accumulator, 16, 16, 16, float> tile;
    fill_fragment(tile, 1.0f);
    store_matrix_sync(out, tile, stride, mem_row_major);  // here: store_tile
}

CASE(matrix_fragment) {
    // finds overrun global write in store_tile: 4 bytes past the end
    store_tile<<<1, 32>>>(new_floats(15 * 32 + 16 - wrong), 32);
}

__managed__ int visits;

__global__ void speak(float *out, int limit) {
    static int calls;
    assert(limit > 0);
    printf("%s %d %d\n", limit > 1 ? "many" : "one", ++calls, ++visits);
    *out = sinf(1e9f * limit);
}

CASE(state_of_the_module) {
    visits = 40;
    for (int limit = 1; limit <= 2; limit++) speak<<<1, 1>>>(new_floats(), limit);
    cudaDeviceSynchronize();
    printf("%d\n", visits);
}

struct shape {
    __device__ virtual float area() const { return 1; }
};

struct square : shape {
    __device__ float area() const override { return 4; }
};

__global__ void make_shape(shape **made, bool is_square) { *made = is_square ? new square : new shape; }
__global__ void measure(float *out, shape **made) { *out = (*made)->area(); }

CASE(virtual_call) {
    shape **made = on_gpu(new shape *(), 1);
    make_shape<<<1, 1>>>(made, true);
    measure<<<1, 1>>>(new_floats(), made);  // unchecked: pointer to a function
}

__global__ void await(volatile int *flag, float *out) {
    for (long long start = clock64(); !*flag && clock64() - start < 10000000000;) continue;
    *out = *flag;
}

CASE(first_launch_behind_a_kernel_that_waits) {
    int *flag;
    float *out = new_floats(), *data = new_floats();
    cudaFuncAttributes attributes;
    cudaFuncGetAttributes(&attributes, poke);
    cudaMallocHost(&flag, sizeof *flag);
    *flag = 0;
    await<<<1, 1>>>(flag, out);
    poke<<<1, 1>>>(data, 0);  // unchecked: work that did not end
    *flag = 1;
}

CASE(in_a_child_graph) {
    float *data = new_floats();
    cudaStream_t stream;
    cudaGraph_t child, graph;
    cudaGraphNode_t node;
    cudaGraphExec_t executable;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    // finds overrun global write in poke: 400-byte
    poke<<<1, 1, 0, stream>>>(data, COUNT - 1 + wrong);
    cudaStreamEndCapture(stream, &child);
    cudaGraphCreate(&graph, 0);
    cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, child);
    cudaGraphInstantiate(&executable, graph, 0);
    cudaGraphDestroy(graph);
    cudaGraphLaunch(executable, stream);
}

CASE(in_a_graph_that_is_built_by_hand) {
    float *data = new_floats();
    long index = COUNT - 1 + wrong;
    void *arguments[] = {&data, &index};
    cudaKernelNodeParams kernel = {(void *)poke, 1, 1, 0, arguments};
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t executable;
    cudaGraphCreate(&graph, 0);
    // finds overrun global write in poke: 400-byte
    cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel);
    cudaGraphInstantiate(&executable, graph, 0);
    cudaGraphLaunch(executable, nullptr);
}

CASE(from_many_threads) {
    float *data = new_floats();
    std::vector<std::thread> threads;
    for (int i = 0; i < 8; i++) {
        threads.emplace_back([=] {
            for (int turn = 0; turn < 200; turn++) poke<<<1, 1, 0, cudaStreamPerThread>>>(data, i);
        });
    }
    for (std::thread &thread : threads) thread.join();
}

CASE(after_a_reset) {
    poke<<<1, 1>>>(on_gpu(new float(1), 1), 0);
    cudaDeviceReset();
    // finds overrun global write in poke: 400-byte
    poke<<<1, 1>>>(new_floats(), COUNT - 1 + wrong);
}

// The assembler may fuse a product with a sum that follows an access.
__global__ void round_off(float *out, float *scratch, int turns) {
    float x = 1.1f + threadIdx.x, y = 0.3f;
    for (int turn = 0; turn < turns; turn++) {
        float product = x * 1.0001f;
        scratch[(int)(product * 7) & 63] = 1;
        y = (product + y) / 3 + expf(-x) * product;
        x = product - y * 0.01f;
    }
    out[threadIdx.x] = x + y;
}

CASE(floats_round_alike) { round_off<<<1, 64>>>(new_floats(), new_floats(), 50); }

// A check comes between the product and the difference, which the assembler fuses in the original.
__global__ void residual(float *out, const float *a, float *const *rows) {
    out[threadIdx.x] = a[threadIdx.x] * a[threadIdx.x + 1] - rows[blockIdx.x][threadIdx.x];
    out[32 + threadIdx.x] = __fdividef(a[threadIdx.x], a[32]) - rows[gridDim.x - 1][threadIdx.x];
}

CASE(rounding) {
    float values[33], products[32];
    for (int i = 0; i <= 32; i++) values[i] = 1 + 1.0f / (i + 3);
    for (int i = 0; i < 32; i++) products[i] = values[i] * values[i + 1];
    float *row = on_gpu(products, 32);
    residual<<<1, 32>>>(new_floats(), on_gpu(values, 33), on_gpu(&row, 1));
}
