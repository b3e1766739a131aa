// The ways in which kernels leave gaps in global and shared memory, and read them.
// check: initcheck
#include <cuda_fp16.h>

#include "../../include/cudacheck.h"
#include "unwritten.h"

CASE(unwritten_value_that_is_only_copied) {
    float *data = fresh();
    fill<<<1, COUNT - 1>>>(data);
    // finds uninitialized global read of 4 in peek: that nothing wrote
    peek<<<1, 1>>>(new_floats(), data, COUNT - 2 + wrong);
}

template <class T>
__global__ void fill_all_but(T *data, int skipped) {
    if (threadIdx.x != skipped) data[threadIdx.x] = T(int(threadIdx.x % 32));
}

CASE(byte_that_a_kernel_skips) {
    char *bytes = fresh<char>(64);
    fill_all_but<<<1, 64>>>(bytes, wrong ? 41 : -1);
    // finds uninitialized global read of 4 in twice: that nothing wrote
    twice<<<1, 16>>>(new_floats(), (float *)bytes);
}

__global__ void widen(float *out, const __half *halves) {
    out[threadIdx.x] = __half2float(halves[threadIdx.x]) + 1;  // here: widen
}

CASE(half_that_a_kernel_skips) {
    __half *halves = fresh<__half>(64);
    fill_all_but<<<1, 64>>>(halves, 41);
    // finds uninitialized global read of 2 in widen: that nothing wrote
    widen<<<1, 41 + wrong>>>(new_floats(), halves);
}

__global__ void add_parts(float *out, const float4 *vectors) {
    float4 vector = vectors[threadIdx.x];  // here: add_parts
    out[threadIdx.x] = vector.x + vector.y + vector.z + vector.w;
}

// Under -G the vector is first moved to local memory, as a struct with padding is.
#ifndef __CUDACC_DEBUG__
CASE(one_element_in_a_float4) {
    float *data = fresh(64);
    fill_all_but<<<1, 64>>>(data, wrong ? 42 : -1);
    // finds uninitialized global read in add_parts: that nothing wrote
    add_parts<<<1, 16>>>(new_floats(), (float4 *)data);
}
#endif

__global__ void add_three_parts(float *out, const float4 *vectors) {
    float4 vector = vectors[threadIdx.x];
    out[threadIdx.x] = vector.x + vector.y + vector.z;
}

CASE(unused_part_of_a_vector) {
    float *data = fresh(64);
    fill_all_but<<<1, 64>>>(data, 43);
    add_three_parts<<<1, 16>>>(new_floats(), (float4 *)data);
}

__global__ void accumulate(float *sums) {
    sums[threadIdx.x] += 1;  // here: accumulate
}

CASE(sum_that_starts_from_nothing) {
    float *sums = wrong ? fresh() : new_floats();
    // finds uninitialized global read of 4 in accumulate: that nothing wrote
    accumulate<<<1, COUNT>>>(sums);
    twice<<<1, COUNT>>>(new_floats(), sums);
}

__global__ void count_threads(int *counter) {
    atomicAdd(counter, 1);  // here: count_threads
}

CASE(counter_that_is_not_cleared) {
    int *counters = fresh<int>(2);
    cudaMemset(counters, 0, sizeof(int));
    // finds uninitialized global atomic|read of 4 in count_threads: that nothing wrote
    count_threads<<<2, 32>>>(counters + wrong);
}

__global__ void exchange(float *data) { atomicExch(&data[threadIdx.x], 2.0f); }

CASE(first_written_by_an_exchange) {
    float *data = fresh();
    exchange<<<1, COUNT>>>(data);
    twice<<<1, COUNT>>>(new_floats(), data);
}

__global__ void fill_rows(float *const *rows) { rows[blockIdx.x][threadIdx.x] = threadIdx.x; }

__global__ void add_rows(float *out, float *const *rows) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = rows[blockIdx.x][threadIdx.x] + 1;  // here: add_rows
}

CASE(rows_behind_loaded_pointers) {
    float *rows[] = {fresh(), fresh(), fresh()}, **table = on_gpu(rows, 3);
    fill_rows<<<3 - wrong, 32>>>(table);
    twice<<<1, 32>>>(new_floats(), rows[1]);
    // finds uninitialized global read of 4 in add_rows: that nothing wrote
    add_rows<<<3, 32>>>(new_floats(), table);
}

__global__ void ping_pong(float *from, float *to, int rounds, int width) {
    for (int round = 0; round < rounds; round++) {
        if (threadIdx.x < width) to[threadIdx.x] = from[(threadIdx.x + 1) % 32] + 1;  // here: swapped_read
        __syncthreads();
        float *old = from;
        from = to, to = old;
    }
}

CASE(pointers_that_swap) {
    float *first = new_floats(), *second = fresh();
    // finds uninitialized global read of 4 in swapped_read: that nothing wrote
    ping_pong<<<1, 32>>>(first, second, 4, 32 - wrong);
}

__global__ void fill_backwards(float *end, int count) {
    while (count--) *--end = count;
}

__global__ void add_backwards(float *out, const float *begin, const float *end) {
    float sum = 0;
    while (end != begin) sum += *--end;  // here: add_backwards
    *out = sum;
}

CASE(backwards_from_the_end) {
    float *data = fresh();
    fill_backwards<<<1, 1>>>(data + COUNT, COUNT - wrong);
    // finds uninitialized global read of 4 in add_backwards: that nothing wrote
    add_backwards<<<1, 1>>>(new_floats(), data, data + COUNT);
}

CASE(backwards_from_the_start_of_the_next) {
    float *data = fresh(4096);
    cudacheck_pool_allocated(data, 128 * sizeof *data, 0, 0, nullptr);
    cudacheck_pool_allocated(data + 128, 128 * sizeof *data, 0, 0, nullptr);
    fill_backwards<<<1, 1>>>(data + 128, 128);  // gap: through a pointer into another
    twice<<<1, 128>>>(new_floats(128), data);
}

__device__ __noinline__ void put(float *cell, float value) { *cell = value; }

__device__ __noinline__ float tripled(const float *data, int index) {
    return 3 * data[index];  // here: tripled
}

__global__ void through_functions(float *out, float *data, int written) {
    if (threadIdx.x < written) put(&data[threadIdx.x], 1);
    __syncthreads();
    out[threadIdx.x] = tripled(data, 63 - threadIdx.x);
}

CASE(in_functions_that_are_not_inlined) {
    // finds uninitialized global read of 4 in tripled: that nothing wrote
    through_functions<<<1, 64>>>(new_floats(), fresh(), 64 - wrong);
}

struct Tagged {
    char tag;
    double value;
};

struct alignas(16) Point {
    float x, y, z;
};

__global__ void set_fields(Tagged *tagged, Point *points) {
    int i = threadIdx.x;
    tagged[i].tag = i, tagged[i].value = i;
    points[i].x = i, points[i].y = 2, points[i].z = 3;
}

template <class T>
__global__ void reverse_through_shared(T *to, const T *from) {
    __shared__ T tile[32];
    tile[threadIdx.x] = from[threadIdx.x];
    __syncthreads();
    to[threadIdx.x] = tile[31 - threadIdx.x];
}

__global__ void add_fields(float *out, const Tagged *tagged, const Point *points) {
    Tagged own = tagged[threadIdx.x];
    Point point = points[threadIdx.x];
    out[threadIdx.x] = own.tag + own.value + point.x + point.y + point.z;
}

CASE(structs_with_padding) {
    Tagged *tagged = fresh<Tagged>(64);
    Point *points = fresh<Point>(64);
    set_fields<<<1, 32>>>(tagged, points);
    reverse_through_shared<<<1, 32>>>(tagged + 32, tagged);
    reverse_through_shared<<<1, 32>>>(points + 32, points);
    add_fields<<<1, 64>>>(new_floats(), tagged, points);
}

// The loads are volatile, so that the compiler does not move them behind the condition.
__global__ void load_and_discard(float *out, const volatile float *data, int count) {
    __shared__ volatile float tile[64];
    if (threadIdx.x < count) tile[threadIdx.x] = 1;
    __syncthreads();
    float global = data[threadIdx.x], shared = tile[threadIdx.x];
    out[threadIdx.x] = threadIdx.x < count ? global + shared : 0;
}

CASE(discarded_by_a_condition) {
    float *data = fresh();
    fill<<<1, 40>>>(data);
    load_and_discard<<<1, 64>>>(new_floats(), data, 40);
}

__device__ float starts_as_zeros[32];

__global__ void read_variable(float *out) { out[threadIdx.x] = starts_as_zeros[threadIdx.x]++ + 1; }

CASE(variable_without_an_initializer) { read_variable<<<1, 32>>>(new_floats()); }

// Only the last block leaves a gap, where an earlier one can have left its values.
__global__ void partial_tile(float *out, int count) {
    __shared__ float tile[32];
    int i = blockIdx.x * 32 + threadIdx.x;
    if (i < count) tile[threadIdx.x] = i;
    __syncthreads();
    out[i] = tile[31 - threadIdx.x] + 1;  // here: partial_tile
}

CASE(gap_in_a_shared_array) {
    partial_tile<<<3, 32>>>(new_floats(), 96);
    // finds uninitialized shared read of 4 in partial_tile: that nothing wrote
    partial_tile<<<3, 32>>>(new_floats(), 96 - wrong);
}

__global__ void dynamic_bytes(float *out, int written) {
    extern __shared__ unsigned char shared_bytes[];
    if (threadIdx.x < written) shared_bytes[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = shared_bytes[blockDim.x - 1 - threadIdx.x] + 1;  // here: dynamic_bytes
}

CASE(gap_in_dynamic_shared_memory) {
    // finds uninitialized shared read of 1 in dynamic_bytes: that nothing wrote
    dynamic_bytes<<<1, 43, 43>>>(new_floats(), 43 - wrong);
}

__global__ void shared_bins(float *out, int cleared) {
    __shared__ int bins[8];
    if (threadIdx.x < cleared) bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[threadIdx.x % 8], 1);  // here: shared_bins
    __syncthreads();
    out[threadIdx.x] = bins[threadIdx.x % 8];
}

CASE(shared_bin_that_is_not_cleared) {
    // finds uninitialized shared atomic|read of 4 in shared_bins: that nothing wrote
    shared_bins<<<1, 64>>>(new_floats(), 8 - wrong);
}

__global__ void add_totals_of_warps(float *out, int warps) {
    __shared__ float totals[32];
    if (threadIdx.x % 32 == 0) totals[threadIdx.x / 32] = threadIdx.x;
    __syncthreads();
    float sum = 0;
    for (int warp = 0; warp < warps; warp++) sum += totals[warp];  // here: add_totals_of_warps
    out[threadIdx.x] = sum;
}

CASE(totals_of_warps_that_do_not_exist) {
    // finds uninitialized shared read in add_totals_of_warps: that nothing wrote
    add_totals_of_warps<<<1, 96>>>(new_floats(), wrong ? 32 : 3);
}

__global__ void scan_totals_of_warps(float *out) {
    __shared__ float totals[32];
    if (threadIdx.x % 32 == 0) totals[threadIdx.x / 32] = threadIdx.x + 1;
    __syncthreads();
    if (threadIdx.x < 32) {
        float sum = totals[threadIdx.x];
        for (int distance = 1; distance < 32; distance *= 2) {
            float earlier = __shfl_up_sync(~0u, sum, distance);
            if (threadIdx.x >= distance) sum += earlier;
        }
        totals[threadIdx.x] = sum;
    }
    __syncthreads();
    out[threadIdx.x] = totals[threadIdx.x / 32];
}

#ifndef __CUDACC_DEBUG__
CASE(scan_past_the_last_warp) { scan_totals_of_warps<<<1, 96>>>(new_floats()); }

__global__ void reduce_totals_of_warps(float *out, int warps) {
    __shared__ float totals[32];
    if (threadIdx.x % 32 == 0) totals[threadIdx.x / 32] = threadIdx.x + 1;
    __syncthreads();
    if (threadIdx.x >= 32) return;
    float sum = threadIdx.x < warps ? totals[threadIdx.x] : 0;  // here: reduce_totals_of_warps
    for (int distance = 16; distance; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
    if (threadIdx.x == 0) *out = sum;
}

CASE(reduction_past_the_last_warp) {
    // finds uninitialized shared read in reduce_totals_of_warps: that nothing wrote
    reduce_totals_of_warps<<<1, 96>>>(new_floats(), wrong ? 32 : 3);
}
#endif

struct Fields {
    unsigned index : 10, is_set : 1, rest : 5;
};

__global__ void set_fields(Fields *fields) {
    fields[threadIdx.x].index = threadIdx.x;
    fields[threadIdx.x].is_set = 1;
}

CASE(bit_fields_in_fresh_memory) {
    Fields *fields;
    cudaMalloc(&fields, 64 * sizeof(Fields));
    set_fields<<<1, 64>>>(fields);
}

// The names are those by which cudacheck knows CUB's kernels that can keep their tiles in global memory.
namespace cub {
__global__ void add_neighbours_in_vsmem(float *out, const float *data, float *tile) {
    tile[threadIdx.x] = 2 * data[threadIdx.x];  // here: stage_in_vsmem
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x] + tile[threadIdx.x + 1];
}
}  // namespace cub

CASE(input_of_a_tile_in_global_memory) {
    float *data = fresh(), *tile = fresh();
    fill<<<1, 64 - wrong>>>(data);
    // finds uninitialized global read of 4 in stage_in_vsmem: that nothing wrote
    cub::add_neighbours_in_vsmem<<<1, 64>>>(fresh(), data, tile);
}
