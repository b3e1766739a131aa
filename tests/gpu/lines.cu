// Faults for --blame=dump. A trailing "// inside: NAME" marks the line in the kernel that the finding must point at.
#include <cassert>

#include "cases.h"

__global__ void put(float *to, size_t index) {
    to[index] = 1;  // inside: put
}

// A variant of 0 stores as its last act, and another goes on.
__global__ void one_of_many(float *to, int rounds) {
    bool is_the_one = blockIdx.x == 700 && blockIdx.y == 2 && threadIdx.x == 5 && threadIdx.y == 3;
    to[is_the_one ? FAR : 0] = 1;  // inside: one_of_many
    for (int i = 0; i < rounds; i++) __nanosleep(1000);
}

__global__ void last_lane_stays(float *to) {
    if (threadIdx.x < 31) {
        to[FAR] = 1;  // inside: last_lane_stays
        return;
    }
    for (int i = 0; i < 1000; i++) __nanosleep(1000);
}

// It ends with its store unless it is told to stay.
__global__ void put_or_stay(float *to, size_t index, int rounds) {
    for (int i = 0; i < rounds; i++) __nanosleep(1000);
    to[index] = 1;  // inside: put_or_stay
}

__device__ __forceinline__ float fetch(const float *from, size_t index) {
    return from[index];  // inside: fetch
}

template <typename T>
__device__ __forceinline__ T doubled(const T *from, size_t index) {
    return 2 * fetch(from, index);  // inside: doubled
}

__global__ void load(float *from, size_t index) {
    from[0] = doubled(from, index);  // inside: load
}

__device__ __noinline__ float add_to(float *to) {
    return atomicAdd(to, 1) + 1;  // inside: add_to
}

__global__ void calls(float *to, size_t index) {
    to[0] = add_to(to + index);  // inside: calls
}

__global__ void fails(float *to, int kind, size_t far, void (*function)()) {
    __shared__ float shared[32];
    shared[threadIdx.x % 32] = to[0];
    if (kind == 0) assert(threadIdx.x != 37);                                   // inside: kind 0
    if (kind == 1) to[1] = *reinterpret_cast<float *>(size_t(to) + kind);       // inside: kind 1
    if (kind == 2) to[2] = shared[far >> 14];                                   // inside: kind 2
    if (kind == 3) __trap();                                                    // inside: kind 3
    if (kind == 4) to[4] = atomicAdd(function ? to : to + far, 1) + shared[3];  // inside: kind 4
    if (kind == 5) function();
}

static void load_own_kernels() {
    put<<<1, 1>>>(data, 0);
    load<<<1, 1>>>(data, 0);
    put_or_stay<<<1, 1>>>(data, 0, 0);
    cudaDeviceSynchronize();
}

CASE(of_kind) {
    fails<<<1, 64>>>(data, variant, FAR, variant == 5 ? reinterpret_cast<void (*)()>(FAR) : nullptr);  // here: of_kind
}

CASE(inlined) {
    load<<<1, 1>>>(data, FAR);  // here: inlined
    cudaDeviceSynchronize();
}

CASE(called) {
    calls<<<1, 1>>>(data, FAR);  // here: called
    cudaDeviceSynchronize();
}

CASE(among_blocks) {
    one_of_many<<<dim3(1000, 4), dim3(16, 8)>>>(data, variant);  // here: among_blocks
    cudaDeviceSynchronize();
}

CASE(lanes_leave) {
    last_lane_stays<<<1, 32>>>(data);
    cudaDeviceSynchronize();
}

// The waits succeed.
CASE(unnoticed) {
    load_own_kernels();
    printf("before\n");
    put<<<1, 1>>>(data, FAR);  // here: unnoticed
    if (variant > 0) cudaDeviceSynchronize();
    if (variant == 2) cudaDeviceReset();
    if (variant == 3) _exit(0);
    if (variant == 4) put<<<1, 1>>>(data, 0);
    if (variant == 5) put<<<1, 1, 0, new_stream()>>>(data, 0);
}

CASE(after_other_streams) {
    load_own_kernels();
    for (int i = 0; i < 3; i++) put<<<1, 1, 0, new_stream()>>>(data, 0);
    std::thread([] { put<<<1, 1, 0, cudaStreamPerThread>>>(data, 0); }).join();
    cudaDeviceSynchronize();
    put<<<1, 1, 0, new_stream()>>>(data, FAR);  // here: after_other_streams
    cudaDeviceSynchronize();
}

CASE(alternating) {
    load_own_kernels();
    for (int i = 0; i < 3000; i++) {
        put<<<1, 1>>>(data, i == variant ? FAR : 0);  // here: alternating
        load<<<1, 1>>>(data, 0);
    }
    cudaDeviceSynchronize();
}

// The next launch of the same kernel may be on the GPU when the dump is written.
CASE(twice_in_graph) {
    load_own_kernels();
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    if (variant == 0) put_or_stay<<<1, 1, 0, stream>>>(data, FAR, 0);  // here: twice_in_graph 0
    if (variant == 1) load<<<1, 1, 0, stream>>>(data, FAR);            // here: twice_in_graph 1
    put_or_stay<<<264, 64, 0, stream>>>(data, 0, 2000);
    load<<<1, 1, 0, stream>>>(data, 1);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&exec, graph, 0);
    cudaGraphLaunch(exec, stream);
    cudaStreamSynchronize(stream);
}
