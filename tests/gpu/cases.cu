// What only a real GPU can show. `cases NAME` runs one; test_cases.py says what must come of it.
// A trailing "// here: NAME" marks the line that the finding must point at.
#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <map>
#include <string>
#include <thread>

const size_t FAR = size_t(1) << 34;
const long long SECOND = 2000000000;  // in clock cycles, roughly

__global__ void store(float *data, size_t index) { data[index] = 1; }
__global__ void harmless(float *data) { data[0] += 1; }
__global__ void greet(int round) { printf("device %d\n", round); }

__global__ void wait_for_host(volatile int *flag) {
    for (long long start = clock64(); !*flag && clock64() - start < 20 * SECOND;) {
    }
}

namespace deep {
template <typename T, int N>
static __global__ void typed_store(T *data, size_t index) {
    data[index] = N;
}
}  // namespace deep

static float *data;

static void show(int code) { printf("%d\n", code); }

static cudaStream_t new_stream() {
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    return stream;
}

static void run_graph(cudaGraph_t graph) {
    cudaGraphExec_t exec;
    cudaGraphInstantiate(&exec, graph, 0);
    cudaGraphDestroy(graph);
    cudaGraphLaunch(exec, nullptr);
}

static cudaGraph_t capture_harmless(cudaStream_t stream) {
    cudaGraph_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    harmless<<<1, 1, 0, stream>>>(data);
    cudaStreamEndCapture(stream, &graph);
    return graph;
}

static void templated() {
    deep::typed_store<float, 3><<<dim3(2, 3), 32, 16>>>(data, FAR);  // here: templated
    show(cudaGetLastError());
}

static void cooperative() {
    void *args[] = {&data, (void *)&FAR};
    cudaLaunchCooperativeKernel(store, 1, 32, args);  // here: cooperative
}

static void extended() {
    cudaLaunchConfig_t config = {1, 32, 0, cudaStreamPerThread, nullptr, 0};
    cudaLaunchKernelEx(&config, store, data, FAR);  // here: extended
}

static void driver_module() {
    const char *ptx = ".version 7.0\n.target sm_52\n.address_size 64\n.visible .entry give_up() { trap; }";
    CUmodule module;
    CUfunction function;
    cuModuleLoadData(&module, ptx);
    cuModuleGetFunction(&function, module, "give_up");
    cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr);  // here: driver_module
}

static void graph_by_hand() {
    void *args[] = {&data, (void *)&FAR};
    cudaKernelNodeParams params = {(void *)store, 1, 32, 0, args, nullptr};
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphCreate(&graph, 0);
    cudaGraphAddKernelNode(&node, graph, nullptr, 0, &params);  // here: graph_by_hand
    run_graph(graph);
}

static void graph_updated() {
    cudaStream_t stream = new_stream();
    cudaGraph_t graph = capture_harmless(stream);
    cudaGraphExec_t exec;
    cudaGraphExecUpdateResultInfo result;
    cudaGraphInstantiate(&exec, graph, 0);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    store<<<1, 32, 0, stream>>>(data, FAR);  // here: graph_updated
    cudaStreamEndCapture(stream, &graph);
    cudaGraphExecUpdate(exec, graph, &result);
    cudaGraphLaunch(exec, stream);
}

static void graph_of_two() {
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    harmless<<<1, 1, 0, stream>>>(data);
    store<<<1, 32, 0, stream>>>(data, FAR);  // here: graph_of_two
    cudaStreamEndCapture(stream, &graph);
    run_graph(graph);
}

static void among_threads() {
    auto keep_busy = [] {
        for (int i = 0; i < 3000; i++) harmless<<<1, 1, 0, cudaStreamPerThread>>>(data);
    };
    std::thread first(keep_busy), second(keep_busy);
    usleep(20000);
    store<<<1, 32, 0, new_stream()>>>(data, FAR);  // here: among_threads
    first.join();
    second.join();
}

static void after_many() {
    for (int i = 0; i < 1000; i++) harmless<<<1, 1>>>(data);
    store<<<1, 32>>>(data, FAR);  // here: after_many
    harmless<<<1, 1>>>(data);
}

static void reset_after_fault() {
    store<<<1, 32>>>(data, FAR);  // here: reset_after_fault
    show(cudaDeviceSynchronize());
    show(cudaDeviceReset());
    show(cudaMalloc(&data, 4));
}

// Leaves a set queued on another stream, and returns that stream.
static cudaStream_t queue_slow_set() {
    cudaStream_t stream = new_stream();
    cudaLaunchHostFunc(
        stream, [](void *) { usleep(500000); }, nullptr);
    cudaMemsetAsync(data + 1, 0, 4, stream);
    return stream;
}

static void beside_a_set() {
    store<<<1, 32>>>(data, 0);  // loading a kernel waits for the device
    queue_slow_set();
    store<<<1, 32>>>(data, FAR);
}

static void after_a_set() {
    cudaEvent_t done;
    cudaEventCreate(&done);
    cudaEventRecord(done, queue_slow_set());
    cudaEventSynchronize(done);
    store<<<1, 32>>>(data, FAR);  // here: after_a_set
}

static void streams_that_end() {
    harmless<<<1, 1>>>(data);
    cudaStreamDestroy(queue_slow_set());
    harmless<<<1, 1>>>(data);
    queue_slow_set();
    show(cudaDeviceReset());
    show(cudaDeviceReset());
    cudaMalloc(&data, 1024);
    harmless<<<1, 1>>>(data);
}

// Waiting for this kernel would hold back the very store that ends it.
static void host_flag() {
    int *flag;
    cudaMallocHost(&flag, sizeof *flag);
    harmless<<<1, 1>>>(data);
    for (int round = 0; round < 30; round++) {
        *flag = 0;
        wait_for_host<<<1, 1>>>(flag);
        for (int i = 0; i < 30; i++) harmless<<<1, 1>>>(data);
        *(volatile int *)flag = 1;
        show(cudaDeviceSynchronize());
    }
}

static void captures_beside_launches() {
    std::atomic<bool> done{false};
    cudaStream_t captured = new_stream();
    std::thread launcher([&] {
        while (!done) harmless<<<1, 1>>>(data), usleep(20);
    });
    int broken = 0;
    for (int i = 0; i < 2000; i++) broken += cudaGraphDestroy(capture_harmless(captured)) != cudaSuccess;
    done = true;
    launcher.join();
    show(broken);
}

static void printing() {
    for (int round = 0; round < 3; round++) {
        greet<<<1, 1>>>(round);
        printf("host %d\n", round);
        cudaDeviceSynchronize();
    }
}

static void late_clean_up() {
    static struct Owner {
        ~Owner() { cudaFree(data); }
    } owner;
    atexit([] { cudaStreamQuery(nullptr); });
}

static void child_exits() {
    harmless<<<1, 1>>>(data);
    cudaDeviceSynchronize();
    if (fork() == 0) exit(0);
    wait(nullptr);
}

static void bad_launch() {
    store<<<1, 2048>>>(data, 0);  // here: bad_launch
    puts("went on");
}

static void has_pageable_access() {
    int has = 0;
    cudaDeviceGetAttribute(&has, cudaDevAttrPageableMemoryAccess, 0);
    exit(!has);
}

int main(int, char **argv) {
#define CASE(name) \
    { #name, name }
    const std::map<std::string, void (*)()> cases = {
        CASE(templated),         CASE(beside_a_set),        CASE(after_a_set),
        CASE(streams_that_end),  CASE(cooperative),         CASE(extended),
        CASE(driver_module),     CASE(graph_by_hand),       CASE(graph_updated),
        CASE(graph_of_two),      CASE(among_threads),       CASE(after_many),
        CASE(reset_after_fault), CASE(host_flag),           CASE(captures_beside_launches),
        CASE(printing),          CASE(late_clean_up),       CASE(child_exits),
        CASE(bad_launch),        CASE(has_pageable_access),
    };
    cudaMalloc(&data, 1024);
    cases.at(argv[1])();
    show(cudaDeviceSynchronize());
}
