// Much work without a wait of the host's, and many streams.
#include "races.h"

__global__ void append(int *log, int *length) { log[(*length)++] = 1; }

__global__ void increase(int *to, const int *from, int count) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) to[i] = from[i] + 1;
}

static void append_often(int *log, int times, CUstream stream) {
    int *length = device_ints();
    for (int i = 0; i < times; i++) append<<<1, 1, 0, stream>>>(log, length);
}

CASE(equal_launches_touch_other_bytes) {
    int *log = device_ints(), *length = device_ints();
    CUstream first = new_stream(), second = new_stream();
    for (int i = 0; i < 50; i++) append<<<1, 1, 0, first>>>(log, length);  // earlier
    cuMemsetD8Async(address(log + (wrong ? 0 : 50)), 0, 4, second);        // later: kernel append
}

CASE(beside_many_launches_that_follow_data) {
    int *log = device_ints(1024);
    append_often(log, 600, new_stream());
    cuMemsetD8Async(address(log + 600), 0, 4, new_stream());
}

CASE(beside_many_launches_that_do_not) {
    int *data = device_ints(), *source = device_ints();
    CUstream first = new_stream();
    for (int i = 0; i < 600; i++) increase<<<1, 2, 0, first>>>(data, source, 2);
    cuMemsetD8Async(address(data + 2), 0, 4, new_stream());
}

CASE(records_fill_their_memory) {
    int *data = device_ints(1 << 18), *source = device_ints(1 << 18), *other = device_ints(1 << 18);
    CUstream first = new_stream(), second = new_stream();
    for (int i = 0; i < 7000; i++) increase<<<1, 2, 0, first>>>(other, source, 2);
    increase<<<1, 32, 0, first>>>(data, source, 1 << 14);  // earlier
    if (!wrong) order(first, second);
    cuMemsetD8Async(address(data), 0, 1 << 20, second);  // later: kernel increase
}

template <int PLACES>
static void launch_from_places(int *data, const int *source) {
    increase<<<4, 256>>>(data, source, PLACES);
    if constexpr (PLACES > 1) launch_from_places<PLACES - 1>(data, source);
}

CASE(first_launch_after_many_large_ones) {
    int *data = device_ints(1 << 18);
    launch_from_places<8>(device_ints(1 << 21), device_ints(1 << 21));
    cuCtxSynchronize();
    fill<<<32, 256, 0, new_stream()>>>(data, 2);                        // earlier
    cuMemsetD8Async(address(data + 1001 - wrong), 0, 4, new_stream());  // later: kernel fill
}

CUstream last_of_very_many(CUstream first, CUstream second) {
    int *data = device_ints();
    CUstream last = nullptr;
    for (int i = 0; i < 2100; i++) {
        last = i == 0 ? first : i == 1 ? second : new_stream();
        cuMemsetD8Async(address(data), 1, 4, last);
        cuStreamSynchronize(last);
    }
    return last;
}

CASE(order_passes_through_one_of_very_many_streams) {
    int *data = device_ints(), *result = pinned_ints();
    CUstream first = new_stream(), second = new_stream(), last = last_of_very_many(first, second);
    cuMemsetD8Async(address(data), 1, 4, first);
    order(first, last);
    order(last, second);
    cuMemcpyDtoHAsync(result, address(data), 4, second);
    order(second, last);
    cuStreamSynchronize(last);
    printf("%d\n", result[0]);
}

CASE(race_after_very_many_streams) {
    int *data = device_ints();
    CUstream first = new_stream(), second = new_stream();
    last_of_very_many(first, second);
    cuCtxSynchronize();
    cuMemsetD8Async(address(data), 1, 4, first);            // earlier
    cuMemsetD8Async(address(data + !wrong), 1, 4, second);  // later: two streams
}
