// Accesses to shared memory that conflict, with and without __syncthreads between them.
// check: racecheck
#include "inside.h"

template <bool WRONG>
__global__ void reverse(float *out) {
    __shared__ float tile[64];
    tile[threadIdx.x] = threadIdx.x + 1;  // here: reverse_write
    if (!WRONG) __syncthreads();
    out[threadIdx.x] = 2 * tile[63 - threadIdx.x];  // here: reverse_read
}

CASE(read_after_write_and_so_not_unwritten) {
    // finds shared-race shared read|write of 4 in reverse_write and reverse_read: race in shared memory
    EITHER(reverse)<<<1, 64>>>(new_floats());
}

template <bool WRONG>
__global__ void add_tiles(float *out, int tiles) {
    __shared__ float tile[64];
    float sum = 0;
    for (int i = 0; i < tiles; i++) {
        tile[threadIdx.x] = i * 64 + threadIdx.x;  // here: add_tiles_write
        __syncthreads();
        sum += tile[63 - threadIdx.x];  // here: add_tiles_read
        if (!WRONG) __syncthreads();
    }
    out[threadIdx.x] = sum;
}

CASE(write_after_read_in_the_next_turn) {
    // finds shared-race shared read|write of 4 in add_tiles_write and add_tiles_read: race in shared memory
    EITHER(add_tiles)<<<1, 64>>>(new_floats(), 6);
}

__global__ void alternate(float *out, int tiles, int buffers) {
    __shared__ float tile[2][64];
    float sum = 0;
    for (int i = 0; i < tiles; i++) {
        tile[i % buffers][threadIdx.x] = i * 64 + threadIdx.x;  // here: alternate_write
        __syncthreads();
        sum += tile[i % buffers][63 - threadIdx.x];  // here: alternate_read
    }
    out[threadIdx.x] = sum;
}

CASE(one_buffer_where_two_are_needed) {
    // finds shared-race shared read|write of 4 in alternate_write and alternate_read: race in shared memory
    alternate<<<1, 64>>>(new_floats(), 5, 2 - wrong);
}

__global__ void claim(float *out, int step) {
    __shared__ int winner;
    winner = 7 + threadIdx.x * step;  // here: claim
    __syncthreads();
    out[threadIdx.x] = winner;
}

CASE(writes_of_different_values) {
    // finds shared-race shared write of 4 in claim and claim: race in shared memory
    claim<<<1, 64>>>(new_floats(), wrong);
}

CASE(writes_of_different_values_in_a_warp) {
    // finds shared-race shared write of 4 in claim and claim: race in shared memory
    claim<<<1, 2>>>(new_floats(), wrong);
}

__global__ void write_from_two_lines(float *out, int first, int second) {
    __shared__ volatile int cell;
    if (threadIdx.x == 3) cell = first;    // here: first_writer
    if (threadIdx.x == 40) cell = second;  // here: second_writer
    __syncthreads();
    out[threadIdx.x] = cell;
}

CASE(writes_from_two_lines) {
    // finds shared-race shared write of 4 in first_writer and second_writer: race in shared memory
    write_from_two_lines<<<1, 64>>>(new_floats(), 5, 5 + wrong);
}

// Many threads read the cell, and one of them then changes it.
template <bool WRONG>
__global__ void change_after_all_read(float *out, int writer) {
    __shared__ int cell;
    if (threadIdx.x == 0) cell = 1;
    __syncthreads();
    out[threadIdx.x] = cell;  // here: all_read
    if (!WRONG) __syncthreads();
    if (threadIdx.x == writer) cell = 2;  // here: one_changes
    __syncthreads();
    out[threadIdx.x] += cell;
}

CASE(changed_by_the_first_reader) {
    // finds shared-race shared read|write of 4 in all_read and one_changes: race in shared memory
    EITHER(change_after_all_read)<<<1, 64>>>(new_floats(), 0);
}

CASE(changed_by_the_last_reader) {
    // finds shared-race shared read|write of 4 in all_read and one_changes: race in shared memory
    EITHER(change_after_all_read)<<<1, 64>>>(new_floats(), 63);
}

__global__ void write_bytes(float *out, int threads_per_byte) {
    __shared__ unsigned char bytes[64];
    bytes[threadIdx.x / threads_per_byte] = threadIdx.x;  // here: write_bytes
    __syncthreads();
    out[threadIdx.x] = bytes[threadIdx.x / 2];
}

CASE(bytes_of_one_word_or_one_byte) {
    // finds shared-race shared write of 1 in write_bytes and write_bytes: race in shared memory
    write_bytes<<<1, 64>>>(new_floats(), 1 + wrong);
}

__global__ void read_beside_a_write(float *out, int offset) {
    __shared__ volatile short shorts[128];
    shorts[2 * threadIdx.x + 1] = 1;
    __syncthreads();
    shorts[2 * threadIdx.x] = 2;                                 // here: even_shorts
    out[threadIdx.x] = shorts[2 * (63 - threadIdx.x) + offset];  // here: odd_shorts
}

CASE(halves_of_one_word) {
    // finds shared-race shared read|write of 2 in even_shorts and odd_shorts: race in shared memory
    read_beside_a_write<<<1, 64>>>(new_floats(), 1 - wrong);
}

__global__ void read_part_of_a_vector(float *out, int offset) {
    __shared__ float4 vectors[33];
    if (threadIdx.x == 0) vectors[32] = {};
    __syncthreads();
    vectors[threadIdx.x] = make_float4(threadIdx.x + 1, 2, 3, 4);     // here: whole_vector
    out[threadIdx.x] = ((float *)vectors)[4 * threadIdx.x + offset];  // here: part_of_vector
}

CASE(last_part_of_a_neighbours_vector) {
    // finds shared-race shared read|write in whole_vector and part_of_vector: race in shared memory
    read_part_of_a_vector<<<1, 32>>>(new_floats(), wrong ? 7 : 3);
}

// No write is narrower, and so each vector has one cell.
template <class Vector>
__global__ void write_only_vectors(float *out, int distance, float last) {
    __shared__ Vector vectors[32];
    Vector own = {};
    ((float *)&own)[sizeof own / sizeof last - 1] = threadIdx.x & 32 ? last : 1;
    vectors[threadIdx.x % 32] = own;  // here: only_vectors
    if (!distance) __syncthreads();
    out[threadIdx.x] = ((volatile float *)&vectors[(threadIdx.x + distance) % 32])[1];  // here: part_of_only_vectors
}

CASE(vectors_that_differ_only_at_their_end) {
    // finds shared-race shared write of 16 in only_vectors and only_vectors: race in shared memory
    write_only_vectors<float4><<<1, 64>>>(new_floats(), 0, 1 + wrong);
}

CASE(pairs_that_differ_only_at_their_end) {
    // finds shared-race shared write in only_vectors and only_vectors: race in shared memory
    write_only_vectors<float2><<<1, 64>>>(new_floats(), 0, 1 + wrong);
}

CASE(part_of_the_next_of_only_vectors) {
    // finds shared-race shared read|write in only_vectors and part_of_only_vectors: race in shared memory
    write_only_vectors<float4><<<1, 32>>>(new_floats(), 32 + wrong, 1);
}

__global__ void stray_in_one_block(float *out, int block) {
    __shared__ float tile[64];
    int from = blockIdx.x == block && threadIdx.x == 9 ? 50 : threadIdx.x;
    tile[threadIdx.x] = threadIdx.x + 1;              // here: stray_write
    out[blockIdx.x * 64 + threadIdx.x] = tile[from];  // here: stray_read
}

CASE(two_threads_in_one_block_of_many) {
    // finds shared-race shared read|write of 4 in stray_write and stray_read: race in shared memory
    stray_in_one_block<<<40, 64>>>(new_floats(40 * 64), wrong ? 37 : -1);
}

template <bool WRONG>
__global__ void reduce(float *out) {
    extern __shared__ float partial[];
    partial[threadIdx.x] = threadIdx.x + 1;
    __syncthreads();
    for (int width = blockDim.x / 2; width > 0; width /= 2) {
        if (threadIdx.x < width) partial[threadIdx.x] += partial[threadIdx.x + width];  // here: reduce
        if (!WRONG) __syncthreads();
    }
    if (threadIdx.x == 0) *out = partial[0];
}

CASE(reduction_in_dynamic_shared_memory) {
    // finds shared-race shared read|write of 4 in reduce and reduce: race in shared memory
    EITHER(reduce)<<<1, 128, 128 * sizeof(float)>>>(new_floats());
}

template <bool WRONG>
__global__ void transpose(float *out) {
    __shared__ float tile[2][6][7];
    int x = threadIdx.x, y = threadIdx.y, z = threadIdx.z;
    tile[z][y][x] = z * 36 + y * 6 + x + 1;  // here: transpose_write
    if (!WRONG) __syncthreads();
    out[z * 36 + y * 6 + x] = tile[z][x][y];  // here: transpose_read
}

CASE(block_of_three_dimensions) {
    // finds shared-race shared read|write of 4 in transpose_write and transpose_read: race in shared memory
    EITHER(transpose)<<<1, dim3(6, 6, 2)>>>(new_floats());
}

// The index looks like each thread's own, and is not once the block has rows.
__global__ void index_by_column(float *out) {
    __shared__ float tile[16];
    tile[threadIdx.x] = threadIdx.y + 1;  // here: index_by_column
    __syncthreads();
    out[threadIdx.y * 16 + threadIdx.x] = tile[15 - threadIdx.x];
}

CASE(second_launch_with_more_rows) {
    index_by_column<<<1, 16>>>(new_floats());
    // finds shared-race shared write of 4 in index_by_column and index_by_column: race in shared memory
    index_by_column<<<1, dim3(16, 1 + wrong)>>>(new_floats());
}

__device__ __noinline__ void store_at(float *cell, float value) {
    *cell = value;  // here: store_at
}

__device__ __noinline__ float load_at(const float *cells, int index) {
    return cells[index];  // here: load_at
}

__device__ __noinline__ void meet() { __syncthreads(); }

__global__ void reverse_in_functions(float *out, bool meets) {
    __shared__ float tile[64];
    store_at(&tile[threadIdx.x], threadIdx.x + 1);
    if (meets) meet();
    store_at(&out[threadIdx.x], load_at(tile, 63 - threadIdx.x));
}

CASE(generic_pointers_in_functions) {
    // finds shared-race shared read|write of 4 in store_at and load_at: race in shared memory
    reverse_in_functions<<<1, 64>>>(new_floats(), !wrong);
}

template <bool WRONG>
__global__ void clear_and_count(float *out) {
    __shared__ int count;
    if (threadIdx.x == 0) count = 0;  // here: plain_clear
    if (!WRONG) __syncthreads();
    atomicAdd(&count, 1);  // here: atomic_after_clear
    __syncthreads();
    out[threadIdx.x] = count;
}

CASE(atomic_against_a_write) {
    // finds shared-race shared atomic|write of 4 in plain_clear and atomic_after_clear: race in shared memory
    EITHER(clear_and_count)<<<1, 64>>>(new_floats());
}

template <bool WRONG>
__global__ void count_and_read(float *out) {
    __shared__ int count;
    if (threadIdx.x == 0) count = 0;
    __syncthreads();
    atomicAdd(&count, 1);  // here: atomic_before_read
    if (!WRONG) __syncthreads();
    if (threadIdx.x == 0) *out = count;  // here: plain_read
}

CASE(atomic_against_a_read) {
    // finds shared-race shared atomic|read of 4 in atomic_before_read and plain_read: race in shared memory
    EITHER(count_and_read)<<<1, 64>>>(new_floats());
}

template <bool WRONG>
__global__ void large_tile(float *out) {
    const int SIZE = 10 * 1024;
    __shared__ float tile[SIZE];
    for (int i = threadIdx.x; i < SIZE; i += 64) tile[i] = i;
    __syncthreads();
    if (threadIdx.x == 0) tile[SIZE - 1] = -1;  // here: large_write
    if (!WRONG) __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x * 160 + 159];  // here: large_read
}

CASE(last_word_of_40_kibibytes) {
    // finds shared-race shared read|write of 4 in large_write and large_read: race in shared memory
    EITHER(large_tile)<<<1, 64>>>(new_floats());
}

// A count of barriers that wraps around would take the first write and the last read for neighbours.
__global__ void read_much_later(float *out, int barriers) {
    __shared__ float tile[300];
    for (int i = threadIdx.x; i < 300; i += blockDim.x) tile[i] = i;
    float sum = 0;
    for (int i = 0; i < barriers; i++) {
        __syncthreads();
        sum += tile[i];
    }
    out[threadIdx.x] = sum;
}

CASE(hundreds_of_barriers_later) { read_much_later<<<1, 33>>>(new_floats(), 300); }

template <bool WRONG, bool COUNTS>
__global__ void raise_flag(float *out, int first) {
    __shared__ int is_found, raisers;
    if (threadIdx.x == 0) is_found = raisers = 0;
    __syncthreads();
    if (COUNTS) atomicAdd(&raisers, 1);          // an atomic takes the other kind of cells
    if (threadIdx.x - first < 32) is_found = 1;  // here: raise_flag
    if (!WRONG) __syncthreads();
    if (threadIdx.x == 63 - first * 63 / 32) *out = is_found;  // here: read_flag
}

CASE(flag_that_earlier_threads_raise) {
    // finds shared-race shared read|write of 4 in raise_flag and read_flag: race in shared memory
    (wrong ? raise_flag<true, false> : raise_flag<false, false>)<<<1, 64>>>(new_floats(), 0);
}

CASE(flag_that_later_threads_raise) {
    // finds shared-race shared read|write of 4 in raise_flag and read_flag: race in shared memory
    (wrong ? raise_flag<true, false> : raise_flag<false, false>)<<<1, 64>>>(new_floats(), 32);
}

CASE(flag_beside_an_atomic) {
    // finds shared-race shared read|write of 4 in raise_flag and read_flag: race in shared memory
    (wrong ? raise_flag<true, true> : raise_flag<false, true>)<<<1, 64>>>(new_floats(), 0);
}

template <bool WRONG>
__global__ void all_clear_and_count(float *out) {
    __shared__ int count;
    count = 0;  // here: clear_count
    if (!WRONG) __syncthreads();
    atomicAdd(&count, 1);  // here: raise_count
    __syncthreads();
    out[threadIdx.x] = count;
}

CASE(counter_that_all_threads_clear) {
    // finds shared-race shared atomic|write of 4 in clear_count and raise_count: race in shared memory
    EITHER(all_clear_and_count)<<<1, 64>>>(new_floats());
}

__global__ void rotate_often(float *out, int turns, int turn_without_barrier) {
    __shared__ float ring[64];
    float value = threadIdx.x;
    for (int turn = 0; turn < turns; turn++) {
        ring[threadIdx.x] = value;  // here: rotate_write
        __syncthreads();
        value = ring[(threadIdx.x + 1) % 64];  // here: rotate_read
        if (turn != turn_without_barrier) __syncthreads();
    }
    out[threadIdx.x] = value;
}

CASE(after_the_count_of_barriers_has_begun_again) {
    // finds shared-race shared read|write of 4 in rotate_write and rotate_read: race in shared memory
    rotate_often<<<1, 64>>>(new_floats(), 300, wrong ? 290 : -1);
}

// These two write past an array's end, on the line of another mistake that is no echo of that.
__global__ void race_beside_an_overrun(float *out, int wrong) {
    __shared__ int start;
    if (threadIdx.x == 32) start = out[64];
    if (!wrong) __syncthreads();
    out[threadIdx.x + wrong * (COUNT - 63)] = start;
}

CASE(race_on_the_line_of_a_global_overrun) { race_beside_an_overrun<<<1, 64>>>(new_floats(), wrong); }

__global__ void append_without_a_count(float *out, int wrong) {
    __shared__ float list[32];
    __shared__ unsigned count;
    if (threadIdx.x == 0 && !wrong) count = 0;
    __syncthreads();
    list[atomicAdd(&count, 1) % 32 + wrong] = 1;
    __syncthreads();
    out[threadIdx.x] = list[threadIdx.x];
}

CASE(unwritten_index_of_a_shared_overrun) { append_without_a_count<<<1, 32>>>(new_floats(), wrong); }
