// Threads and forks.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <thread>
#include <vector>

#include "../../include/cudacheck.h"
#include "stress.h"

const int ROUNDS = 3, SHARED_STREAMS = 4;

static void use_a_piece(float *segment, cudaStream_t stream) {
    size_t zone = cudacheck_pool_zone();
    float *piece = segment + 256;
    cudacheck_pool_allocated(piece, COUNT * sizeof *piece, zone, zone, stream);
    count_up(piece, COUNT, stream);
    reverse(piece, stream);
    cudacheck_pool_freed(piece);
}

static void one_round(int number, cudaStream_t stream, float *pinned) {
    float *data = new_floats(stream);
    reverse(data, stream);
    reverse(data, stream, number);
    Module module(number);
    CUdeviceptr pointer, ordered;
    MUST(cuMemAllocAsync(&ordered, COUNT * sizeof *data, stream));
    module.launch((float *)ordered, stream);
    MUST(cuMemAllocAsync(&pointer, sizeof data, stream));
    *(float **)(pinned + COUNT) = data;
    MUST(cuMemcpyHtoDAsync(pointer, pinned + COUNT, sizeof data, stream));
    increment_through((float **)pointer, stream);
    MUST(cuMemcpyDtoHAsync(pinned, CUdeviceptr(data), COUNT / 2 * sizeof *data, stream));
    MUST(cuMemcpyDtoHAsync(pinned + COUNT / 2, ordered, COUNT / 2 * sizeof *data, stream));
    MUST(cuMemFreeAsync(pointer, stream));
    MUST(cuMemFreeAsync(ordered, stream));
    MUST(cuStreamSynchronize(stream));
    for (int i = 0; i < COUNT; i++) add_to_sum(pinned[i]);
    module.unload();
    std::shared_lock<std::shared_mutex> guard(racing);
    MUST(cudaFree(data));
}

// Each thread takes turns between a stream of its own and one that it shares. All start their first launch together.
static void storm(int count, int wrong) {
    cudaStream_t shared[SHARED_STREAMS];
    for (cudaStream_t &stream : shared) stream = new_stream();
    pthread_barrier_t start;
    pthread_barrier_init(&start, nullptr, count);
    std::vector<std::thread> threads;
    for (int number = 0; number < count; number++) {
        threads.emplace_back([&, number] {
            MUST(cudaFree(nullptr));
            cudaStream_t own = new_stream();
            float *pinned, *segment = new_unwritten(1024);
            MUST(cuMemHostAlloc((void **)&pinned, 2 * COUNT * sizeof *pinned, 0));
            pthread_barrier_wait(&start);
            for (int round = 0; round < ROUNDS; round++) {
                one_round(number, (number + round) % 2 ? own : shared[number / 2 % SHARED_STREAMS], pinned);
                use_a_piece(segment, own);
                if (round == 1 && number == count / 2) make_mistakes(wrong);
            }
            MUST(cuStreamSynchronize(own));
            std::shared_lock<std::shared_mutex> guard(racing);
            MUST(cudaFree(segment));
            MUST(cuMemFreeHost(pinned));
            MUST(cuStreamDestroy(own));
            MUST(cudaGetLastError());
        });
    }
    for (std::thread &thread : threads) thread.join();
}

CASE(threads) {
    storm(size, wrong);
    print_memory();
}

template <class Work>
static pid_t start_child(Work work) {
    fflush(stdout);
    pid_t child = fork();
    if (child) return child;
    work();
    _exit(0);
}

static void wait_for(pid_t child) {
    int status;
    waitpid(child, &status, 0);
    MUST(status);
}

// Each child has a context of its own.
CASE(forks_before_cuda) {
    std::vector<pid_t> children;
    for (int i = 0; i < size; i++) {
        children.push_back(start_child([=] {
            MUST(cudaFree(nullptr));
            make_mistakes(wrong && i == size / 2);
            exit(0);
        }));
    }
    for (pid_t child : children) wait_for(child);
    MUST(cudaFree(nullptr));
    make_mistakes(0);
}

// A child inherits launches whose findings have not been read, and ends with its exit handlers.
CASE(forks_after_cuda) {
    Mistakes mistakes;
    mistakes.launch(wrong);
    for (int i = 0; i < size; i++) wait_for(start_child([] { exit(0); }));
    mistakes.free();
    make_mistakes(0);
}

// The driver's exit handlers can wait for a lock that another thread held at the fork, so these children skip them.
CASE(forks_among_threads) {
    std::atomic<bool> is_over(false);
    std::thread forker([&] {
        for (; !is_over; usleep(5000)) wait_for(start_child([] { quick_exit(0); }));
    });
    storm(size, wrong);
    is_over = true;
    forker.join();
}
