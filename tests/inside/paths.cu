// Each way in which a pointer reaches an access. The fake driver runs these too.
#include <cstdint>

#include "inside.h"

struct image {
    int width;
    char *bytes;
    size_t offset;
};

__global__ void clear(image image) {
    image.bytes[image.offset + threadIdx.x] = 1;  // here: clear
}

CASE(in_a_struct) {
    // finds overrun global write in clear: 1 byte past the end
    clear<<<1, 4>>>({0, (char *)new_floats(), 396u + wrong});
}

__global__ void copy_by_four(float4 *out, const float4 *in) {
    out[threadIdx.x] = in[threadIdx.x];  // here: copy_by_four
}

CASE(vector_across_the_end) {
    // finds overrun global read in copy_by_four: 4 bytes past the end of the 28-byte
    copy_by_four<<<1, 2>>>((float4 *)new_floats(), (float4 *)new_floats(8 - wrong));
}

__global__ void count(float *bins, int bin) {
    atomicAdd(&bins[bin], 1);  // here: count
}

CASE(atomic) {
    // finds overrun global atomic in count: 400-byte
    count<<<2, 2>>>(new_floats(), COUNT - 1 + wrong);
}

__global__ void stage_async(float *out, const float *in, int index, int size) {
    __shared__ float staged[1];
    unsigned to = (unsigned)__cvta_generic_to_shared(staged);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(to), "l"(in + index), "r"(size));  // here: async
    asm volatile("cp.async.wait_all;" ::: "memory");
    *out = staged[0];
}

CASE(asynchronous_copy) {
    // finds overrun global read in async: 400-byte
    stage_async<<<1, 1>>>(new_floats(), new_floats(), COUNT, 4 * wrong);
}

__device__ __noinline__ float pick(const float *data, int index) {
    return data[index];  // here: pick
}

__global__ void pick_from(float *out, int global_index, int shared_index) {
    __shared__ float tile[6];
    for (int i = 0; i < 6; i++) tile[i] = i;
    __syncthreads();
    *out = pick(out, global_index) + pick(tile, shared_index);
}

CASE(global_through_a_function) {
    // finds overrun global read in pick: 400-byte
    pick_from<<<1, 1>>>(new_floats(), COUNT - 1 + wrong, 0);
}

CASE(shared_through_a_function) {
    // finds overrun shared read in pick: 24-byte shared array `tile`
    pick_from<<<1, 1>>>(new_floats(), 0, 5 + wrong);
}

#ifdef __CUDACC_RDC__
__device__ float element_of(const float *data, int index);

__global__ void pick_elsewhere(float *data, int index) { *data = element_of(data, index); }

CASE(through_another_unit) {
    // finds overrun global read in element_of: 400-byte
    pick_elsewhere<<<1, 1>>>(new_floats(), COUNT - 1 + wrong);
}
#endif

__global__ void sum_column(float *out, const float *matrix, int rows, int width) {
    float sum = 0;
    for (int row = 0; row < rows; row++) sum += matrix[row * width + threadIdx.x] + row;  // here: sum_column
    out[threadIdx.x] = sum;
}

CASE(last_turn_of_a_loop) {
    // finds overrun global read in sum_column: 396-byte
    sum_column<<<1, 5>>>(new_floats(), new_floats(COUNT - wrong), 20, 5);
}

__global__ void gather(float *out, const float *data, const int *indices, int count) {
    float sum = 0;
    for (int i = 0; i < count; i++) sum += data[indices[i]] + i;  // here: gather
    *out = sum;
}

CASE(loaded_index) {
    const int indices[8] = {0, 1, 2, 3, 4, 5, COUNT - 1 + wrong, 7};
    // finds overrun global read in gather: 400-byte
    gather<<<1, 1>>>(new_floats(), new_floats(), on_gpu(indices, 8), 8);
}

__global__ void ping_pong(float *a, float *b, int turns, int index) {
#pragma unroll 1
    for (int turn = 0; turn < turns; turn++) {
        a[turn % 2 ? index : 0] = turn;  // here: ping_pong
        float *other = a;
        a = b;
        b = other;
    }
}

CASE(swapped_pointers) {
    // finds overrun global write in ping_pong: 40-byte
    ping_pong<<<1, 1>>>(new_floats(), new_floats(10), 4, 9 + wrong);
}

__global__ void double_buffer(float *out, int which, int index) {
    __shared__ float even[8], odd[6];
    float *buffers[2] = {even, odd};
    for (int i = 0; i < 6; i++) even[i] = odd[i] = i;
    *out = buffers[which][index];  // here: double_buffer
}

CASE(shared_through_a_loaded_pointer) {
    // finds overrun shared read in double_buffer: 32-byte shared array `even`
    double_buffer<<<1, 1>>>(new_floats(), 0, 7 + wrong);
}

__global__ void shifted_buffer(float *out, int which, int shift) {
    __shared__ float even[8], odd[8];
    float *buffers[2] = {even - shift, odd - shift};
    for (int i = 0; i < 8; i++) even[i] = odd[i] = i;
    *out = buffers[which][shift + 3] + buffers[!which][shift + 3];
}

CASE(shared_pointers_that_are_stored_shifted) { shifted_buffer<<<1, 1>>>(new_floats(), 0, 8); }

struct node {
    node *next;
    float *values;
};

__global__ void walk(node *list, int index) {
    for (; list; list = list->next) list->values[index] += 1;  // here: walk
}

CASE(linked_list) {
    node last = {nullptr, new_floats(3)}, first = {on_gpu(&last, 1), new_floats()};
    // finds overrun global read in walk: 12-byte
    walk<<<1, 1>>>(on_gpu(&first, 1), 2 + wrong);
}

__global__ void rebase(const char *from, char *to, const char *place, size_t delta) {
    to[place - from] = 1;
    ((char *)((uintptr_t)from + ((uintptr_t)to - (uintptr_t)from)))[delta] = 2;
}

CASE(differences_of_pointers) {
    char *from = (char *)new_floats();
    rebase<<<1, 1>>>(from, (char *)new_floats(), from + 7, 9);
}

__global__ void cross_over(float *a, const float *b) { a[b - a + threadIdx.x] = 1; }

CASE(difference_in_elements) { cross_over<<<1, 4>>>(new_floats(), new_floats()); }

__global__ void from_the_back(char *out, const char *text, size_t length, size_t back) {
    *out = text[length - back];  // here: from_the_back
}

CASE(difference_of_sizes) {
    char *out = (char *)new_floats(), *text = (char *)new_floats(), *gap;
    cudaMalloc(&gap, 8192);
    cudaFree(gap);
    // finds overrun global read in from_the_back: of the 400-byte
    from_the_back<<<1, 1>>>(out, text, wrong ? gap + 4000 - text : 400, 1);
}

__global__ void tile_from_the_back(char *out, size_t length, size_t back) {
    __shared__ char tile[24];
    tile[threadIdx.x] = 1;
    __syncthreads();
    *out = tile[length - back];  // here: tile_from_the_back
}

CASE(difference_of_sizes_in_shared_memory) {
    // finds overrun shared read in tile_from_the_back: 24-byte shared array
    tile_from_the_back<<<1, 24>>>((char *)new_floats(), 24, 1 - wrong);
}

__device__ __noinline__ float *moved(float *data, long by) { return data + by; }

__global__ void through_result(float *data, const float *other, long index) {
    *moved(data, other - data + index) = 1;  // here: through_result
}

CASE(returned_pointer) {
    // finds overrun global write in through_result: 4 bytes past the end of the 40-byte
    through_result<<<1, 1>>>(new_floats(), new_floats(10), 9 + wrong);
}

__global__ void count_middle(float *bins, long low, long high) {
    atomicAdd(&bins[low + (high - low) / 2], 1);  // here: count_middle
}

CASE(halved_difference) {
    // finds overrun global atomic in count_middle: 400-byte
    count_middle<<<1, 1>>>(new_floats(), 0, 2 * (COUNT - 1 + wrong));
}

__global__ void count_down(float *out, const float *data, unsigned count) {
    float sum = 0;
    for (unsigned i = count; i > 0; i -= 2) sum += data[i];  // here: count_down
    *out = sum;
}

CASE(fault_once_a_counter_wraps) {
    // finds overrun global read in count_down: past the end
    count_down<<<1, 1>>>(new_floats(), new_floats(), 80 + wrong);
}

__global__ void run_on(float *out, const float *data, size_t length) {
    float sum = 0;
    for (size_t i = 0; i < length - 1; i++) sum += data[i * 4096 + 1];  // here: run_on
    *out = sum;
}

CASE(fault_long_after_the_edge) {
    // finds overrun global read in run_on: past the end
    run_on<<<1, 1>>>(new_floats(), new_floats(4097), 2 - 2 * wrong);
}

__global__ void last_word(float *out, const char *text, size_t length) {
    *out = *(const int *)(text + (length & ~size_t(3)));  // here: last_word
}

#ifndef __CUDACC_DEBUG__  // where nothing tells the pointer from the length
CASE(length_rounded_down) {
    // finds overrun global read in last_word: 2 bytes past the end
    last_word<<<1, 1>>>(new_floats(), on_gpu("abcdefghi", 10), wrong ? 10 : 7);
}
#endif

__global__ void add_by_word(char *text, int index) {
    char *byte = text + index;
    atomicAdd((unsigned *)(byte - ((size_t)byte & 3)), 1);
}

CASE(atomic_around_the_last_byte) { add_by_word<<<1, 1>>>(on_gpu("abcd", 5), 4); }

__global__ void read_by_word(float *out, const char *byte) {
    *out = *(const unsigned *)((uintptr_t)byte & ~uintptr_t(3)) & 0xff;
}

CASE(word_around_the_last_byte) { read_by_word<<<1, 1>>>(new_floats(), on_gpu("abcd", 5) + 4); }

__global__ void fill(float *data) {
    data[blockIdx.x * blockDim.x + threadIdx.x] = 1;  // here: fill
}

CASE(many_threads_and_launches) {
    float *data = new_floats(64);
    // finds overrun global write in fill: 256-byte
    for (int i = 0; i < 3; i++) fill<<<1 + wrong, 64>>>(data);
}

__device__ __noinline__ float depth_of(const float *data, int index) {
    return index ? depth_of(data, index / 2) * depth_of(data, index / 3) + data[index] : 1;
}

__global__ void recurse(float *data, int index) { *data = depth_of(data, index); }

CASE(recursion) {
    recurse<<<1, 1>>>(new_floats(), 9);  // unchecked: recursive
}
