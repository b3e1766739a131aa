// Many threads at once, and calls from odd places.
#include <pthread.h>
#include <sys/wait.h>

#include <atomic>

#include "cases.h"

const int THREADS = 64, SMALL_STACK = 64 << 10;

static std::atomic<int> rounds, surprises;
static std::atomic<bool> stops;
static pthread_t workers[THREADS];

static void do_everything(cudaStream_t stream, bool from_pool) {
    float *block, value = 0;
    surprises += (from_pool ? cudaMallocAsync(&block, 64, stream) : cudaMalloc(&block, 64)) != cudaSuccess;
    cudaMemsetAsync(block, 0, 64, stream);
    harmless<<<1, 1, 0, stream>>>(block);
    store<<<1, 1, 0, stream>>>(block, 15);
    cudaMemcpyAsync(&value, block, sizeof value, cudaMemcpyDeviceToHost, stream);
    surprises += cudaStreamSynchronize(stream) != cudaSuccess || value != 1;
    cudaFree(&value);  // here: storm
    surprises += cudaGetLastError() != cudaErrorInvalidValue;
    surprises += (from_pool ? cudaFreeAsync(block, stream) : cudaFree(block)) != cudaSuccess;
    rounds++;
}

static void *work(void *most) {
    cudaStream_t stream = new_stream();
    for (long i = 0; i != (long)most && !stops; i++) do_everything(stream, i % 2);
    return nullptr;
}

// For -1 they go on until they are stopped.
static void start_storm(long rounds_each) {
    pthread_attr_t small_stack;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, SMALL_STACK);
    for (pthread_t &worker : workers) {
        if (pthread_create(&worker, &small_stack, work, (void *)rounds_each)) abort();
    }
    while (rounds < THREADS) usleep(100);
}

static void end_storm() {
    for (pthread_t worker : workers) pthread_join(worker, nullptr);
}

CASE(storm) {
    start_storm(20);
    end_storm();
    show(surprises);
}

CASE(forks_in_a_storm) {
    start_storm(-1);
    for (int i = 0, status; i < 20; i++) {
        if (fork() == 0) alarm(20), _exit(0);
        wait(&status);
        surprises += status != 0;
    }
    stops = true;
    end_storm();
    show(surprises);
}

CASE(quits_in_a_storm) {
    start_storm(-1);
    _exit(7);
}

CASE(exits_in_a_storm) {
    start_storm(-1);
    exit(7);
}

CASE(faults_in_a_storm) {
    start_storm(-1);
    cudaStream_t stream = new_stream();
    store<<<1, 1, 0, stream>>>(data, FAR);  // here: faults_in_a_storm
    cudaStreamSynchronize(stream);
    stops = true;
    end_storm();
}

static void call_from_callback(void *) {
    show(cudaFree(data));  // here: in_host_callback
}

CASE(in_host_callback) {
    cudaStream_t stream = new_stream();
    harmless<<<1, 1, 0, stream>>>(data);
    cudaLaunchHostFunc(stream, call_from_callback, nullptr);
    store<<<1, 1, 0, stream>>>(data, 0);
    show(cudaStreamSynchronize(stream));
}
