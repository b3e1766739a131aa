// Writes that CHECKS must find.
#include <cuda_fp8.h>

#include "cases.h"

static float *floats(size_t count) {
    float *block;
    cudaMalloc(&block, count * sizeof *block);  // here: floats
    return block;
}

static __global__ void store_range(float *block, long first, long end) {
    for (long i = first + threadIdx.x; i < end; i += blockDim.x) block[i] = 1;
}

static __global__ void change_byte(char *at) { *at = 0; }

static __global__ void change_float(float *at, int how) {
    *at = how == 0 ? *at * 2 : how == 1 ? *at + 1 : fmaxf(*at, 0);
}

CASE(one_byte_past) {
    char *block;
    cudaMalloc(&block, variant);
    change_byte<<<1, 1>>>(block + variant);
    cudaFree(block);
}

CASE(one_byte_before) {
    char *block;
    cudaMalloc(&block, variant);
    change_byte<<<1, 1>>>(block - 1);
    cudaFree(block);
}

template <class Number>
static __global__ void add_one(Number *at) {
    *at += Number(1);
}

template <class Number>
static void add_after_the_free() {
    Number *block;
    cudaMalloc(&block, 4000);
    cudaFree(block);
    add_one<<<1, 1>>>(block + 33);
    cudaDeviceSynchronize();
}

CASE(adds_after_the_free) {
    void (*const ways[])() = {add_after_the_free<int>, add_after_the_free<float>, add_after_the_free<double>,
                              add_after_the_free<__half>};
    ways[variant]();
}

template <class Number>
static __global__ void count_numbers(const void *block, int *count) {
    double value = static_cast<double>(static_cast<const Number *>(block)[threadIdx.x]);
    if (!isnan(value)) atomicAdd(count, 1);
}

// It prints how many values are no NaN in fresh memory, and then in freed memory.
CASE(reads_fresh_and_freed_memory) {
    int *count = new_flag();
    float *block = floats(1024);
    for (int round = 0; round < 2; round++) {
        for (auto kernel : {count_numbers<double>, count_numbers<float>, count_numbers<__half>,
                            count_numbers<__nv_bfloat16>, count_numbers<__nv_fp8_e4m3>, count_numbers<__nv_fp8_e5m2>}) {
            *count = 0;
            kernel<<<1, 512>>>(block, count);
            cudaDeviceSynchronize();
            printf("%d ", *count);
        }
        if (round == 0) cudaFree(block);
    }
}

CASE(arithmetic_past) {
    change_float<<<1, 1>>>(floats(1000) + 1000, variant);
    cudaDeviceSynchronize();
}

CASE(past_a_pitched_block) {
    float *block;
    size_t pitch;
    cudaMallocPitch(&block, &pitch, 100, 10);
    store<<<1, 1>>>(block, pitch * 10 / sizeof *block);  // here: past_a_pitched_block
    cudaDeviceSynchronize();
}

CASE(through_the_neighbours) {
    float *first = floats(1152);
    floats(1152);
    floats(1152);
    store_range<<<1, 256>>>(first, 0, 2600);
    cudaDeviceSynchronize();
}

// The second size does not fit into the quarantine.
CASE(past_a_pools_block) {
    cudaStream_t stream = new_stream();
    float *block;
    cudaMallocAsync(&block, variant * sizeof *block, stream);
    store<<<1, 1, 0, stream>>>(block, variant);  // here: past_a_pools_block
    cudaFreeAsync(block, stream);
    cudaMallocAsync(&block, (variant + 4096) * sizeof *block, stream);
    cudaMemsetAsync(block, 0, (variant + 4096) * sizeof *block, stream);
    cudaStreamSynchronize(stream);
}

CASE(freed_on_another_stream) {
    cudaStream_t user = new_stream(), freer = new_stream();
    float *block;
    load_kernels();
    cudaMallocAsync(&block, 4000, freer);
    cudaStreamSynchronize(freer);
    store_later<<<1, 1, 0, user>>>(block, 3, 200000);  // here: freed_on_another_stream
    cudaFreeAsync(block, freer);
    cudaDeviceSynchronize();
}

CASE(overrun_in_a_graph) {
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    float *block = floats(1000);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    harmless<<<1, 1, 0, stream>>>(data);
    store<<<1, 1, 0, stream>>>(block, 1000);  // here: overrun_in_a_graph
    harmless<<<1, 1, 0, stream>>>(data);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph);
    cudaGraphLaunch(executable, stream);
    cudaStreamSynchronize(stream);
}

CASE(overrun_among_many) {
    float *block = floats(1000);
    for (int i = 0; i < 10000; i++) floats(64);
    for (int i = 0; i < 20000; i++) {
        if (i == 7777) store<<<1, 1>>>(block, 1001);  // here: overrun_among_many
        harmless<<<1, 1 + i % 2>>>(data);
    }
    cudaDeviceSynchronize();
}

CASE(overrun_nobody_waits_for) {
    store_later<<<1, 1>>>(floats(1000), 1000, 100000);  // here: overrun_nobody_waits_for
    if (variant) cudaDeviceReset();
}

CASE(unwritten_in_pinned_memory) {
    cudaStream_t stream = new_stream();
    float *block, *host;
    cudaMallocHost(&host, 4000);
    cudaMallocAsync(&block, 4000, stream);
    store_range<<<1, 256, 0, stream>>>(block, 0, 900);
    cudaMemcpyAsync(host, block, 4000, cudaMemcpyDefault, stream);  // here: unwritten_in_pinned_memory
    cudaStreamSynchronize(stream);
}

CASE(wholly_unwritten) {
    float host[1000];
    cudaMemcpy(host, floats(1000), sizeof host, cudaMemcpyDeviceToHost);
}

CASE(unwritten_rows) {
    static char host[10][100];
    char *block;
    size_t pitch;
    cudaMallocPitch(&block, &pitch, 100, 10);
    cudaMemset2D(block, pitch, 0, 100, 7);
    cudaMemcpy2D(host, 100, block, pitch, 100, 10, cudaMemcpyDeviceToHost);  // here: unwritten_rows
}

CASE(unwritten_columns) {
    static char host[10][400];
    char *block;
    size_t pitch;
    cudaMallocPitch(&block, &pitch, 400, 10);
    cudaMemset2D(block, pitch, 0, 100, 10);
    cudaMemcpy2D(host, 400, block, pitch, 400, 10, cudaMemcpyDeviceToHost);  // here: unwritten_columns
}

CASE(binds_a_texture) {
    cudaTextureObject_t texture;
    cudaTextureDesc description = {};
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {floats(1000), cudaCreateChannelDesc<float>(), 4000};
    cudaCreateTextureObject(&texture, &resource, &description, nullptr);
}
