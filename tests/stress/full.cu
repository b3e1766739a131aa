// A GPU that is nearly full. The size is how many KiB stay free without cudacheck.
#include <unistd.h>

#include <atomic>
#include <thread>
#include <vector>

#include "stress.h"

const size_t MIB = 1 << 20, PAGE = 2 * MIB;

static size_t available() { return (free_bytes() - size_t(size) * 1024) / PAGE * PAGE; }

// Its loop could reach much, so the records of its launches are large.
__global__ void store_sparsely(float *data, size_t count) {
    for (size_t i = threadIdx.x; i < count; i += count / 4) data[i] = 1;
}

// Shadows, records of launches and the quarantine all hold memory after this.
static float *make_checks_take_memory(size_t bytes) {
    float *data = new_unwritten(bytes / sizeof *data);
    for (int i = 0; i < 16; i++) store_sparsely<<<1, 512>>>(data, bytes / sizeof *data);
    for (int i = 0; i < 4; i++) MUST(cudaFree(new_unwritten(MIB / sizeof *data)));
    return data;
}

// The mistakes come once there is room again.
static void fill_after_work(int wrong) {
    size_t bytes = available(), first_bytes = bytes / 4 / PAGE * PAGE;
    float *first = make_checks_take_memory(first_bytes);
    float *rest = new_unwritten((bytes - first_bytes) / sizeof *rest);
    count_up(rest, COUNT, nullptr);
    reverse(rest, nullptr);
    add_to_sum(rest);
    MUST(cudaFree(rest));
    make_mistakes(wrong);
    MUST(cudaFree(first));
}

CASE(full_after_work) { fill_after_work(wrong); }

// Left to itself, the GPU would never be idle.
CASE(full_among_threads) {
    const int count = 4;
    std::atomic<int> started(0);
    std::atomic<bool> is_over(false);
    std::vector<std::thread> threads;
    for (int i = 0; i < count; i++) {
        threads.emplace_back([&] {
            MUST(cudaFree(nullptr));
            cudaStream_t stream = new_stream();
            float *data = new_floats(stream);
            for (started++; !is_over; usleep(200)) count_up(data, COUNT, stream);
            MUST(cudaFree(data));
        });
    }
    while (started < count) usleep(200);
    fill_after_work(wrong);
    is_over = true;
    for (std::thread &thread : threads) thread.join();
}

// No twin has been compiled when the memory runs out. The same kernels run again once there is room.
CASE(full_from_the_start) {
    Mistakes first;
    float *all = new_unwritten(available() / sizeof *all);
    std::vector<float *> rest;
    while (free_bytes() >= size_t(size) * 1024 + PAGE / 32) rest.push_back(new_unwritten(PAGE / 32 / sizeof *all));
    count_up(all, COUNT, nullptr);
    reverse(all, nullptr);
    add_to_sum(all);
    first.launch(0);
    first.free();
    for (float *array : rest) MUST(cudaFree(array));
    MUST(cudaFree(all));
    make_mistakes(wrong);
}

// With their red zones, these pages would take three times their size. A sixteenth of the GPU stays free too.
CASE(full_of_pages) {
    size_t total;
    MUST(cuDeviceTotalMem(&total, 0));
    std::vector<float *> arrays(total / 16 / PAGE);
    float *others = new_unwritten((available() - 2 * arrays.size() * PAGE) / sizeof *others);
    for (float *&array : arrays) array = new_unwritten(PAGE / sizeof *array);
    count_up(arrays.back(), COUNT, nullptr);
    add_to_sum(arrays.back());
    make_mistakes(wrong);
    for (float *array : arrays) MUST(cudaFree(array));
    MUST(cudaFree(others));
}

#ifndef FOR_FAKE_DRIVER
const int LOCALS = 1024;

__global__ void use_much_local_memory(float *data) {
    volatile float values[LOCALS];
    for (int i = 0; i < LOCALS; i++) values[i] = float(i);
    data[threadIdx.x] = values[int(data[threadIdx.x])];
}

// The launch itself takes memory, for as many threads as the GPU can hold. A shadow has got there first.
CASE(full_at_a_launch) {
    int multiprocessors, threads;
    MUST(cuDeviceGetAttribute(&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
    MUST(cuDeviceGetAttribute(&threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 0));
    size_t needed = size_t(multiprocessors) * threads * LOCALS * sizeof(float) / PAGE * PAGE;
    float *data = new_unwritten(3 * needed / sizeof *data);
    float *rest = new_unwritten((available() - needed) / sizeof *rest);
    count_up(data, COUNT, nullptr);
    use_much_local_memory<<<1, COUNT>>>(data);
    add_to_sum(data);
    MUST(cudaFree(rest));
    make_mistakes(wrong);
    MUST(cudaFree(data));
}
#endif
