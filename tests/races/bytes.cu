// Which bytes two operations share.
#include "races.h"

CASE(even_and_odd_elements) {
    int *data = device_ints();
    fill<<<1, 64, 0, new_stream()>>>(data, 2);                    // earlier
    fill<<<1, 64, 0, new_stream()>>>(data + (wrong ? 2 : 1), 2);  // later: 8 bytes into
}

__global__ void fill_bytes(char *data) { data[2 * threadIdx.x] = 1; }

CASE(neighbouring_bytes) {
    char *data = (char *)device_ints();
    fill_bytes<<<1, 64, 0, new_stream()>>>(data);                     // earlier
    cuMemsetD8Async(address(data + 33), 0, 1 + wrong, new_stream());  // later: 34 bytes into
}

CASE(chunks_that_share_one_element) {
    int *data = device_ints(1 << 16);
    fill<<<128, 256, 0, new_stream()>>>(data, 1);                      // earlier
    fill<<<128, 256, 0, new_stream()>>>(data + (1 << 15) - wrong, 1);  // later: 131068 bytes into
}

__global__ void scatter(int *data, const int *places) { data[places[threadIdx.x]] = 1; }

CASE(scattered_by_indices) {
    int *data = device_ints(), *places = device_ints(), host[64];
    for (int i = 0; i < 64; i++) host[i] = i * 37 % COUNT;
    if (wrong) host[50] = host[7];
    cudaMemcpy(places, host, sizeof host, cudaMemcpyHostToDevice);
    cudaDeviceSynchronize();
    scatter<<<1, 32, 0, new_stream()>>>(data, places);       // earlier
    scatter<<<1, 32, 0, new_stream()>>>(data, places + 32);  // later: 12 bytes into
}

CASE(readers_and_atomics) {
    int *input = device_ints(), *total = device_ints(), *outs[] = {device_ints(), device_ints()};
    CUstream first = new_stream(), second = new_stream();
    copy<<<1, 32, 0, first>>>(outs[0], input);
    count<<<1, 32, 0, first>>>(total);  // earlier
    count<<<1, 32, 0, second>>>(total);
    copy<<<1, 32, 0, second>>>(outs[1], wrong ? total : input);  // later: updates
}

static CUDA_MEMCPY2D columns(int *to, const int *from, int first, int count) {
    CUDA_MEMCPY2D copy = {};
    copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.srcDevice = address(from);
    copy.dstDevice = address(to);
    copy.srcPitch = copy.dstPitch = 16 * sizeof(int);
    copy.dstXInBytes = first * sizeof(int);
    copy.WidthInBytes = count * sizeof(int);
    copy.Height = 16;
    return copy;
}

CASE(columns_of_a_matrix) {
    int *data = device_ints(), *source = device_ints();
    CUDA_MEMCPY2D left = columns(data, source, 0, 7 + wrong), right = columns(data, source, 7, 8);
    fill<<<1, 16, 0, new_stream()>>>(data + 15, 16);
    cuMemcpy2DAsync(&left, new_stream());   // earlier
    cuMemcpy2DAsync(&right, new_stream());  // later: 28 bytes into
}

__global__ void fill_if(int *data, int is_wanted) {
    if (is_wanted) data[threadIdx.x] = 1;
}

CASE(pointer_that_is_not_followed) {
    int *data = device_ints();
    fill_if<<<1, 32, 0, new_stream()>>>(data, wrong);  // earlier
    fill<<<1, 32, 0, new_stream()>>>(data, 1);         // later: kernel fill_if
}

__noinline__ __device__ void store(int *place) { *place = 1; }

__global__ void fill_listed(int *const *list) { store(&list[0][threadIdx.x]); }

CASE(pointer_that_is_loaded) {
    int *data[] = {device_ints(), device_ints()}, **list = (int **)device_ints();
    cudaMemcpy(list, data, sizeof data, cudaMemcpyHostToDevice);
    cudaDeviceSynchronize();
    fill_listed<<<1, 32, 0, new_stream()>>>(list);           // earlier
    fill_listed<<<1, 32, 0, new_stream()>>>(list + !wrong);  // later: two streams
}

__constant__ int factors[4];
__device__ int scratch[COUNT];

__global__ void read_factor(int *out, int index) { *out = factors[index]; }
__global__ void fill_scratch(int first) { scratch[first + threadIdx.x] = 1; }

CASE(variable_of_the_module) {
    fill_scratch<<<1, 32, 0, new_stream()>>>(0);           // earlier
    fill_scratch<<<1, 32, 0, new_stream()>>>(32 - wrong);  // later: two streams
}

CASE(constant_changed_under_a_kernel) {
    int *out = device_ints(), *place;
    cudaGetSymbolAddress((void **)&place, factors);
    read_factor<<<1, 1, 0, new_stream()>>>(out, wrong);                 // earlier
    cuMemsetD8Async(address(place + 1), 0, sizeof(int), new_stream());  // later: reads
}

__noinline__ __device__ int sum_of(const int *values, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) sum += values[i];
    return sum;
}

__global__ void sum_own_memory(int *out, int count) {
    __shared__ int shared[32];
    int local[32];
    for (int i = 0; i < 32; i++) shared[i] = local[i] = i;
    store(&local[count]);
    store(&shared[count]);
    *out = sum_of(shared, count) + sum_of(local, count);
}

CASE(shared_and_local_memory_are_a_kernels_own) {
    for (int *out : {device_ints(), device_ints()}) sum_own_memory<<<1, 1, 0, new_stream()>>>(out, 7);
}

__global__ void sum_row(int *out, const int *row, int count) { *out = sum_of(row, count); }

CASE(end_of_a_long_loop) {
    int *data = device_ints(4096), *out = device_ints();
    sum_row<<<1, 1, 0, new_stream()>>>(out, data, 3000 + wrong);  // earlier
    fill<<<1, 32, 0, new_stream()>>>(data + 3000, 1);             // later: 12000 bytes into
}

CASE(large_launch_that_is_sampled) {
    int *data = device_ints(1 << 14), *out = device_ints(1 << 14);
    CUstream first = new_stream(), second = new_stream();
    for (int turn = 0; turn < 300; turn++) {
        int size = turn < 299 ? 1 : 128;
        fill<<<size, size, 0, first>>>(data, 1);  // earlier
        if (!wrong || turn < 299) order(first, second);
        copy<<<size, size, 0, second>>>(out, data);  // later: two streams
        cuStreamSynchronize(second);
    }
}
