// How the workers of bench.py time a workload.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

const double SAMPLE_SECONDS = 0.08;

static void check(cudaError_t code) {
    if (code == cudaSuccess) return;
    fprintf(stderr, "workloads: %s\n", cudaGetErrorString(code));
    exit(1);
}

struct workload {
    void (*run)(int count);
    int batch;  // a few milliseconds' worth, so that the wait at its end hardly counts
};

static double time_batch(const workload &workload) {
    auto start = std::chrono::steady_clock::now();
    workload.run(workload.batch);
    check(cudaDeviceSynchronize());
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// The median of as many batches as fit into a sample.
static double measure(const workload &workload) {
    std::vector<double> batches;
    for (double total = 0; total < SAMPLE_SECONDS; total += batches.back()) batches.push_back(time_batch(workload));
    check(cudaGetLastError());
    std::sort(batches.begin(), batches.end());
    return batches[batches.size() / 2] / workload.batch;
}
