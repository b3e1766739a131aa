// What orders work, and what only seems to.
#include <unistd.h>

#include <thread>

#include "races.h"

static void set(int *data, CUstream stream) { cuMemsetD8Async(address(data), 0, BYTES, stream); }

CASE(event_recorded_too_early) {
    int *data = device_ints(), *out = device_ints();
    CUstream first = new_stream(), second = new_stream();
    if (wrong) order(first, second);
    fill<<<1, 32, 0, first>>>(data, 1);  // earlier
    if (!wrong) order(first, second);
    copy<<<1, 32, 0, second>>>(out, data);  // later: kernel copy on stream
}

CASE(event_recorded_anew) {
    int *data = device_ints();
    CUstream first = new_stream(), second = new_stream();
    CUevent event = new_event();
    cuMemsetD8Async(address(data), 0, BYTES, first);  // earlier
    cuEventRecord(event, first);
    if (wrong) cuEventRecord(event, new_stream());
    cuStreamWaitEvent(second, event, 0);
    cuMemsetD8Async(address(data), 1, BYTES, second);  // later: cuStreamWaitEvent(stream, event, 0)
}

CASE(through_a_third_stream) {
    int *data = device_ints();
    CUstream first = new_stream(), between = new_stream(), last = new_stream();
    fill<<<1, 32, 0, first>>>(data, 1);  // earlier
    if (wrong) order(between, last);
    order(first, between);
    if (!wrong) order(between, last);
    fill<<<1, 32, 0, last>>>(data, 1);  // later: two streams
}

CASE(legacy_stream_and_a_non_blocking_one) {
    int *data = device_ints(), host[COUNT];
    fill<<<1, 32, 0, new_stream(wrong ? CU_STREAM_NON_BLOCKING : 0)>>>(data, 1);  // earlier
    cudaMemcpy(host, data, BYTES, cudaMemcpyDeviceToHost);                        // later: do not wait for each other
}

CASE(two_blocking_streams) {
    int *data = device_ints(), *other = device_ints();
    CUstream first = new_stream(0), second = new_stream(0);
    fill<<<1, 32, 0, first>>>(data, 1);  // earlier
    if (!wrong) set(other, CU_STREAM_LEGACY);
    fill<<<1, 32, 0, second>>>(data, 1);  // later: two streams
}

CASE(per_thread_streams) {
    int *data = device_ints();
    std::thread([&] {
        fill<<<1, 32, 0, CU_STREAM_PER_THREAD>>>(data, 1);  // earlier
        if (!wrong) cuStreamSynchronize(CU_STREAM_PER_THREAD);
    }).join();
    fill<<<1, 32, 0, CU_STREAM_PER_THREAD>>>(data, 1);  // later: a per-thread stream
}

CASE(wait_for_the_legacy_stream_covers_blocking_ones) {
    int *data = device_ints();
    fill<<<1, 32, 0, new_stream(wrong ? CU_STREAM_NON_BLOCKING : 0)>>>(data, 1);  // earlier
    cuStreamSynchronize(CU_STREAM_LEGACY);
    fill<<<1, 32, 0, new_stream()>>>(data, 1);  // later: two streams
}

CASE(wait_for_a_blocking_stream_does_not_cover_the_legacy_one) {
    int *data = managed_ints(), *other = device_ints();
    CUstream stream = new_stream(0);
    fill<<<1, 32>>>(data, 1);  // earlier
    if (!wrong) set(other, stream);
    cuStreamSynchronize(stream);
    printf("%d\n", *data);  // later: the host reads
}

CASE(memset_returns_early) {
    int *data = device_ints();
    cudaMemset(data, 0, BYTES);  // earlier
    if (!wrong) cudaDeviceSynchronize();
    count<<<1, 32, 0, new_stream()>>>(data);  // later: cudaMemset can return before it has finished
}

CASE(copy_within_the_device_returns_early) {
    int *data = device_ints(), *source = device_ints(), *pinned = pinned_ints();
    cudaMemcpyKind kind = wrong ? cudaMemcpyDeviceToDevice : cudaMemcpyHostToDevice;
    cudaMemcpy(data, wrong ? source : pinned, BYTES, kind);  // earlier
    count<<<1, 32, 0, new_stream()>>>(data);                 // later: cudaMemcpy can return
}

CASE(copy_from_pageable_memory_waits_only_for_earlier_work) {
    int *data = device_ints(), *before = device_ints(), host[COUNT] = {};
    fill<<<1, 32>>>(before, 1);
    cudaMemcpy(data, host, BYTES, cudaMemcpyHostToDevice);     // earlier
    count<<<1, 32, 0, new_stream()>>>(wrong ? data : before);  // later: cudaMemcpy can return
}

CASE(copy_to_pageable_memory_waits) {
    int *data = device_ints(), *pinned = pinned_ints(), host[COUNT];
    cuMemcpyAsync(address(wrong ? pinned : host), address(data), BYTES, new_stream());  // earlier
    fill<<<1, 32, 0, new_stream()>>>(data, 1);                                          // later: cuMemcpyAsync
}

CASE(only_a_successful_query_counts) {
    int *data = device_ints();
    CUstream first = new_stream();
    CUevent start = new_event(), end = new_event();
    float time;
    cuEventRecord(start, first);
    fill<<<1, 32, 0, first>>>(data, 1);  // earlier
    cuEventRecord(end, first);
    while (cuEventQuery(start) != CUDA_SUCCESS) continue;
    usleep(500'000);
    if (!wrong) cuEventElapsedTime(&time, start, end);
    fill<<<1, 32, 0, new_stream()>>>(data, 1);  // later: two streams
}

CASE(free_waits_and_an_allocation_does_not) {
    int *data = device_ints(), *other = device_ints();
    void *more;
    fill<<<1, 32, 0, new_stream()>>>(data, 1);  // earlier
    if (wrong) cudaMalloc(&more, BYTES);
    if (!wrong) cudaFree(other);
    fill<<<1, 32, 0, new_stream()>>>(data, 1);  // later: two streams
}

CASE(stream_is_destroyed) {
    int *data = device_ints();
    CUstream first = new_stream();
    fill<<<1, 32, 0, first>>>(data, 1);  // earlier
    if (!wrong) cuStreamSynchronize(first);
    cuStreamDestroy(first);
    fill<<<1, 32, 0, new_stream()>>>(data, 1);  // later: two streams
}

CASE(freed_in_the_order_of_another_stream) {
    int *out = device_ints(100);
    CUstream owner = new_stream(), user = new_stream();
    CUdeviceptr data;
    cuMemAllocAsync(&data, BYTES, owner);
    order(owner, user);
    copy<<<1, 32, 0, user>>>(out, (int *)data);  // earlier
    if (!wrong) order(user, owner);
    cuMemFreeAsync(data, owner);  // later: frees
}

CASE(used_before_its_allocation) {
    CUstream owner = new_stream(), user = new_stream();
    CUdeviceptr data;
    cuMemAllocAsync(&data, BYTES, owner);  // earlier
    if (!wrong) order(owner, user);
    cuMemsetD8Async(data, 0, BYTES, user);  // later: allocates
}

CASE(pool_passes_memory_between_streams) {
    for (int i = 0; i < 20; i++) {
        CUstream stream = new_stream();
        CUdeviceptr data;
        cuMemAllocAsync(&data, BYTES, stream);
        fill<<<1, 32, 0, stream>>>((int *)data, 1);
        cuMemFreeAsync(data, stream);
    }
}

CASE(event_of_a_whole_context) {
    int *data = device_ints();
    CUcontext context;
    CUevent event = new_event();
    cuCtxGetCurrent(&context);
    if (wrong) cuCtxRecordEvent(context, event);
    fill<<<1, 32, 0, new_stream()>>>(data, 1);  // earlier
    if (!wrong) cuCtxRecordEvent(context, event);
    cuCtxWaitEvent(context, event);
    fill<<<1, 32, 0, new_stream()>>>(data, 1);  // later: two streams
}

CASE(one_wait_is_one_finding) {
    int *data[] = {device_ints(), device_ints()};
    CUstream first = new_stream(), second = new_stream();
    for (int turn = 0; turn < 50; turn++) {
        fill<<<1, 32, 0, first>>>(data[0], 1);  // earlier
        set(data[1], first);
        if (!wrong) order(first, second);
        count<<<1, 32, 0, second>>>(data[0]);  // later: updates
        fill<<<1, 32, 0, second>>>(data[1], 1);
        order(second, first);
    }
}

CASE(late_in_a_long_run) {
    int *data = device_ints(), *out = device_ints();
    CUstream first = new_stream(), second = new_stream();
    for (int turn = 0; turn < 400; turn++) {
        fill<<<1, 32, 0, first>>>(data, 1);  // earlier
        if (!wrong || turn < 399) order(first, second);
        copy<<<1, 32, 0, second>>>(out, data);  // later: two streams
        cuStreamSynchronize(second);
    }
}

CASE(reset_between_two_runs) {
    for (int i = 0; i < 2; i++) {
        int *data = device_ints(), *result = pinned_ints();
        CUstream stream = new_stream();
        fill<<<1, 32, 0, stream>>>(data, 2);
        fill<<<1, 32, 0, new_stream()>>>(data + 1, 2);
        cuMemcpyAsync(address(result), address(data), sizeof(int), stream);
        cudaDeviceReset();
        cudaFree(nullptr);
    }
}

CASE(first_of_the_work_that_lacks_a_wait) {
    int *data = device_ints(), *other = device_ints(), *out = device_ints();
    CUstream first = new_stream(), second = new_stream();
    cuMemsetD8Async(address(data), 1, BYTES, first);  // earlier
    cuMemsetD8Async(address(other), 1, BYTES, first);
    if (!wrong) order(first, second);
    copy<<<1, 32, 0, second>>>(out, data);  // later: kernel copy
    cuMemcpyDtoDAsync(address(out), address(other), BYTES, second);
}

CASE(missing_link_of_a_chain) {
    int *data = device_ints(), *middle = device_ints(), *out = device_ints();
    CUstream first = new_stream(), second = new_stream(), third = new_stream();
    fill<<<1, 32, 0, first>>>(data, 1);
    order(first, second);
    copy<<<1, 32, 0, second>>>(middle, data);  // earlier
    if (!wrong) order(second, third);
    copy<<<1, 32, 0, third>>>(out, middle);  // later: two streams
    copy<<<1, 32, 0, third>>>(out, data);
}
