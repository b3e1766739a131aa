// Order that flags and host functions give.
#include <atomic>

#include "races.h"

CASE(value_is_written_too_early) {
    int *data = device_ints(), *out = device_ints(), *flag = device_ints();
    CUstream first = new_stream(), second = new_stream();
    if (wrong) cuStreamWriteValue32(first, address(flag), 1, 0);
    fill<<<1, 32, 0, first>>>(data, 1);  // earlier
    if (!wrong) cuStreamWriteValue32(first, address(flag), 1, 0);
    cuStreamWaitValue32(second, address(flag), 1, 0);
    copy<<<1, 32, 0, second>>>(out, data);  // later: two streams
}

CASE(wait_for_a_value_is_queued_first) {
    int *data = device_ints(), *flag = device_ints();
    CUstream first = new_stream(), second = new_stream();
    cuStreamWaitValue32(second, address(flag), 1, 0);
    cuMemsetD8Async(address(data), 0, BYTES, second);  // earlier
    if (wrong) cuStreamWriteValue32(first, address(flag), 1, 0);
    cuMemsetD8Async(address(data), 1, BYTES, first);  // later: two streams
    if (!wrong) cuStreamWriteValue32(first, address(flag), 1, 0);
}

CASE(host_lets_a_copy_go) {
    int *data = device_ints(), *batch = pinned_ints(), *flag = pinned_ints();
    CUstream stream = new_stream();
    cuStreamWaitValue32(stream, address(flag), 1, 0);
    cuMemcpyAsync(address(data), address(batch), BYTES, stream);
    batch[3] = 7;
    *(volatile int *)flag = 1;
}

__global__ void raise_flag(volatile int *flag) {
    __threadfence_system();
    *flag = 1;
}

__global__ void await_flag(volatile int *flag) {
    for (int turn = 0; !*flag && turn < 1'000'000; turn++) continue;
    __threadfence();
}

CASE(kernels_pass_a_flag) {
    int *data = device_ints(), *out = device_ints(), *flags[] = {device_ints(), device_ints()};
    CUstream first = new_stream(), second = new_stream();
    raise_flag<<<1, 1>>>(flags[1]);
    cudaDeviceSynchronize();
    fill<<<1, 32, 0, first>>>(data, 1);  // earlier
    raise_flag<<<1, 1, 0, first>>>(flags[0]);
    await_flag<<<1, 1, 0, second>>>(flags[wrong]);
    copy<<<1, 32, 0, second>>>(out, data);  // later: two streams
}

CASE(host_polls_a_flag) {
    int *data = device_ints(), *result = pinned_ints(), *flag = pinned_ints();
    CUstream stream = new_stream();
    if (wrong) raise_flag<<<1, 1, 0, stream>>>(flag);
    cuMemcpyAsync(address(result), address(data), BYTES, stream);  // earlier
    if (!wrong) raise_flag<<<1, 1, 0, stream>>>(flag);
    while (!*(volatile int *)flag) continue;
    printf("%d\n", result[3]);  // later: the host reads
}

__global__ void count_when_done(int *out, int *done) {
    *out = 1;
    __threadfence();
    atomicAdd(done, 1);
}

__global__ void fill_unless_stopped(int *out, int *stop) {
    if (!atomicAdd(stop, 0)) out[threadIdx.x] = 1;
}

CASE(host_and_kernels_talk_by_atomics) {
    int *result = pinned_ints(), *done = pinned_ints(), *stop = pinned_ints(), *progress = managed_ints(), seen = 0;
    count_when_done<<<1, 1>>>(result, done);
    while (!__atomic_load_n(done, __ATOMIC_ACQUIRE)) continue;
    fill_unless_stopped<<<1, 32>>>(device_ints(), stop);
    __atomic_store_n(stop, *result, __ATOMIC_RELEASE);
    count<<<1, 32>>>(progress);
    for (int turn = 0; turn < 3; turn++) seen += __atomic_load_n(progress, __ATOMIC_RELAXED);
}

static std::atomic<bool> has_run;

static void tell(CUstream, CUresult, void *) { has_run = true; }

CASE(host_function_tells_the_host) {
    int *data = device_ints(), *result = pinned_ints();
    CUstream stream = new_stream();
    cuMemcpyAsync(address(result), address(data), BYTES, stream);  // earlier
    cuStreamAddCallback(wrong ? new_stream() : stream, tell, nullptr, 0);
    while (!has_run) continue;
    printf("%d\n", result[3]);  // later: the host reads
}

CASE(host_function_orders_no_other_stream) {
    int *data = device_ints();
    CUstream first = new_stream(), second = new_stream();
    cuStreamAddCallback(first, tell, nullptr, 0);
    fill<<<1, 32, 0, first>>>(data, 1);  // earlier
    if (!wrong) order(first, second);
    cuStreamAddCallback(second, tell, nullptr, 0);
    fill<<<1, 32, 0, second>>>(data, 1);  // later: two streams
}

CASE(host_function_on_another_stream) {
    int *data = device_ints(), *buffer = pinned_ints();
    CUstream stream = new_stream(), its_own = wrong ? new_stream() : stream;
    cuMemcpyAsync(address(buffer), address(data), BYTES, stream);  // earlier
    auto change = [](CUstream, CUresult, void *word) {
        *(int *)word = 1;  // later: the host writes
    };
    cuStreamAddCallback(its_own, change, buffer, 0);
    if (!wrong) cuMemcpyAsync(address(data), address(buffer), BYTES, stream);
    cuStreamSynchronize(its_own);
}
