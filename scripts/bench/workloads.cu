// A worker of bench.py. For each workload's name on stdin it prints the seconds that one operation takes, and how many
// launches it has made so far. A number in place of a name makes it allocate that many blocks more.
#include <sched.h>

#include <atomic>
#include <iostream>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "measure.h"

const int THREADS = 8, GRAPH_KERNELS = 50;

__global__ void first(float *) {}
__global__ void second(float *) {}

// Its time goes into loads and stores, as a real kernel's does.
__global__ void sweep(float *data, size_t count) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) data[i] += 1;
}

static std::atomic<long> launches;
static cudaStream_t streams[THREADS];
static cudaGraphExec_t graph;
static float *data;
static const size_t FLOATS = 80000000;  // about 250 µs on an H100

// Where the scheduler puts a thread moves a launch by more than the cost that is measured. This counts from the last
// CPU.
static void pin_thread(int place) {
    static const std::vector<int> allowed = [] {
        cpu_set_t set;
        std::vector<int> cpus;
        sched_getaffinity(0, sizeof set, &set);
        for (int cpu = CPU_SETSIZE - 1; cpu >= 0; cpu--) {
            if (CPU_ISSET(cpu, &set)) cpus.push_back(cpu);
        }
        return cpus;
    }();
    cpu_set_t one = {};
    CPU_SET(allowed[place % allowed.size()], &one);
    sched_setaffinity(0, sizeof one, &one);
}

static void alternate(cudaStream_t stream, int count) {
    for (int i = 0; i < count; i += 2) {
        first<<<1, 32, 0, stream>>>(data);
        second<<<1, 32, 0, stream>>>(data);
    }
}

static void repeat(cudaStream_t stream, int count) {
    for (int i = 0; i < count; i++) first<<<1, 32, 0, stream>>>(data);
}

static void cheap_call(int count) {
    for (int i = 0, device; i < count; i++) cudaGetDevice(&device);
}

template <auto launch = alternate>
static void empty_launch(int count) {
    launch(streams[0], count);
    launches += count;
}

// Two grids, since a run of equal launches would need no marks under BLAME=marks.
static void long_kernel(int count) {
    for (int i = 0; i < count; i++) sweep<<<8192 + i % 2, 256, 0, streams[0]>>>(data, FLOATS);
    launches += count;
}

static void graph_launch(int count) {
    for (int i = 0; i < count; i++) cudaGraphLaunch(graph, streams[0]);
    launches += count;
}

static void allocate(int count) {
    for (int i = 0; i < count; i++) {
        void *block;
        cudaMalloc(&block, 4096);
        cudaFree(block);
    }
}

static void allocate_from_pool(int count) {
    for (int i = 0; i < count; i++) {
        void *block;
        cudaMallocAsync(&block, 4096, streams[0]);
        cudaFreeAsync(block, streams[0]);
    }
}

static void hoard(int count) {
    for (int i = 0; i < count; i++) {
        void *block;
        cudaMallocAsync(&block, 256, streams[0]);
    }
}

// A wait checks the red zones only if a kernel has run.
static void launch_and_wait(int count) {
    for (int i = 0; i < count; i++) {
        first<<<1, 32, 0, streams[0]>>>(data);
        cudaStreamSynchronize(streams[0]);
    }
    launches += count;
}

static void kernel_and_wait(int count) {
    for (int i = 0; i < count; i++) {
        long_kernel(1);
        cudaStreamSynchronize(streams[0]);
    }
}

static void keep_blocks(int count) {
    for (int i = 0; i < count; i++) {
        void *block;
        cudaMalloc(&block, 4096);
    }
}

static void threads(int count) {
    std::vector<std::thread> all;
    for (int i = 0; i < THREADS; i++) {
        all.emplace_back([=] {
            pin_thread(1 + i);
            alternate(streams[i], count / THREADS);
        });
    }
    for (std::thread &thread : all) thread.join();
    launches += count;
}

static const std::map<std::string, workload> workloads = {
    {"call", {cheap_call, 100000}}, {"empty", {empty_launch<>, 2000}},      {"same", {empty_launch<repeat>, 2000}},
    {"kernel", {long_kernel, 20}},  {"graph", {graph_launch, 100}},         {"allocate", {allocate, 500}},
    {"threads", {threads, 8000}},   {"million", {empty_launch<>, 1000000}}, {"pool", {allocate_from_pool, 2000}},
    {"hoard", {hoard, 1000000}},    {"wait", {launch_and_wait, 200}},       {"waited", {kernel_and_wait, 20}},
};

static void set_up() {
    cudaGraph_t captured;
    void *neighbour;  // keeps the page of small blocks mapped
    check(cudaMalloc(&data, FLOATS * sizeof *data));
    check(cudaMemset(data, 0, FLOATS * sizeof *data));
    check(cudaDeviceSynchronize());  // the streams do not wait for the default one
    check(cudaMalloc(&neighbour, 4096));
    for (cudaStream_t &stream : streams) check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
    alternate(streams[0], GRAPH_KERNELS);
    check(cudaStreamEndCapture(streams[0], &captured));
    check(cudaGraphInstantiate(&graph, captured, 0));
    for (auto load : {empty_launch<>, long_kernel, graph_launch}) load(2);
    check(cudaDeviceSynchronize());
}

int main() {
    set_up();
    pin_thread(0);
    std::cout << "ready" << std::endl;
    for (std::string name; std::cin >> name;) {
        if (isdigit(name[0])) keep_blocks(std::stoi(name));
        double seconds = isdigit(name[0]) ? 0 : measure(workloads.at(name));
        std::cout << seconds << " " << launches << std::endl;
    }
}
