#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>

#include "stress.h"

int size;

static std::atomic<long> sum;
static size_t free_at_start;

void must(int code, const char *call) {
    if (!code) return;
    printf("%s gave %d\n", call, code);
    fflush(stdout);
    _exit(1);
}

float *new_unwritten(size_t count) {
    float *data;
    MUST(cudaMalloc(&data, count * sizeof *data));
    return data;
}

float *new_floats(cudaStream_t stream) {
    float *data = new_unwritten();
    count_up(data, COUNT, stream);
    return data;
}

void add_to_sum(float value) { sum += long(value); }

void add_to_sum(const float *data) {
    float values[COUNT];
    MUST(cudaMemcpy(values, data, sizeof values, cudaMemcpyDeviceToHost));
    for (int i = 0; i < COUNT; i++) add_to_sum(values[i] * (i + 1));
}

cudaStream_t new_stream() {
    cudaStream_t stream;
    MUST(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
}

void hold_fake_gpu() {
    if (auto step = (void (*)(int))dlsym(RTLD_DEFAULT, "fake_gpu_step")) step(0);
}

size_t free_bytes() {
    size_t available, total;
    MUST(cuMemGetInfo(&available, &total));
    return available;
}

void print_memory() { printf("# gpu_mib %.1f\n", (double(free_at_start) - double(free_bytes())) / (1 << 20)); }

static void measure(const NamedCase *scenario, int wrong) {
    auto start = std::chrono::steady_clock::now();
    scenario->run(wrong);
    MUST(cudaDeviceSynchronize());
    MUST(cudaGetLastError());
    printf("# seconds %.4f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("# host_mib %.1f\n", double(usage.ru_maxrss) / 1024);
    if (auto loaded = (int (*)())dlsym(RTLD_DEFAULT, "fake_modules_loaded")) printf("# modules %d\n", loaded());
    printf("sum %ld\n", sum.load());
}

// A scenario whose name says so starts CUDA itself.
int main(int argc, char **argv) {
    const NamedCase *chosen = argc > 3 ? chosen_case(3, argv) : nullptr;
    if (!chosen) return 2;
    if (!strstr(chosen->name, "before_cuda")) {
        MUST(cudaFree(nullptr));
        free_at_start = free_bytes();
    }
    for (int i = 3; i < argc; i++) {
        size = atoi(argv[i]);
        measure(chosen, atoi(argv[2]));
    }
}
