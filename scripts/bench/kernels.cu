// A worker of bench.py, as workloads.cu is, for the cost of the checks inside kernels. Each workload is one kind of
// kernel.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <iostream>
#include <map>
#include <string>

#include "measure.h"
#include "orderings.h"

const int COUNT = 1 << 25, SIDE = 1024, GRID_SIDE = 4096, TILE = 32, THREADS = 256, ROW_LENGTH = 32, TAPS = 33;
const double BATCH_SECONDS = 0.005, SLOW_SECONDS = 1;

__device__ int thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void scramble(unsigned *numbers, unsigned mask) {
    unsigned bits = thread_number() * 0x9e3779b1u;
    numbers[thread_number()] = ((bits ^ bits >> 13) * 0x85ebca6bu >> 7) & mask;
}

__global__ void scale_and_add(float *sum, const float *left, const float *right, float factor, int count) {
    if (int at = thread_number(); at < count) sum[at] = factor * left[at] + right[at];
}

__global__ void multiply_in_tiles(float *product, const float *left, const float *right, int side) {
    __shared__ float left_tile[TILE][TILE], right_tile[TILE][TILE];
    int y = blockIdx.y * TILE + threadIdx.y, x = blockIdx.x * TILE + threadIdx.x;
    float dot = 0;
    for (int start = 0; start < side; start += TILE) {
        left_tile[threadIdx.y][threadIdx.x] = left[y * side + start + threadIdx.x];
        right_tile[threadIdx.y][threadIdx.x] = right[(start + threadIdx.y) * side + x];
        __syncthreads();
        for (int step = 0; step < TILE; step++) dot += left_tile[threadIdx.y][step] * right_tile[step][threadIdx.x];
        __syncthreads();
    }
    product[y * side + x] = dot;
}

__global__ void multiply_plainly(float *product, const float *left, const float *right, int side) {
    int y = blockIdx.y * blockDim.y + threadIdx.y, x = thread_number();
    float dot = 0;
    for (int step = 0; step < side; step++) dot += left[y * side + step] * right[step * side + x];
    product[y * side + x] = dot;
}

__global__ void diffuse(float *next, const float *heat, int side) {
    int y = blockIdx.y * blockDim.y + threadIdx.y, x = thread_number();
    const float *own = &heat[y * side + x];
    bool is_inner = x > 0 && y > 0 && x < side - 1 && y < side - 1;
    next[y * side + x] = is_inner ? (own[-side] + own[-1] + own[0] + own[1] + own[side]) / 5 : own[0];
}

__global__ void sum_blocks(float *totals, const float *values) {
    __shared__ float partial[THREADS];
    partial[threadIdx.x] = values[thread_number()];
    for (int width = THREADS / 2; width > 0; width >>= 1) {
        __syncthreads();
        if (threadIdx.x < width) partial[threadIdx.x] += partial[threadIdx.x + width];
    }
    if (threadIdx.x == 0) totals[blockIdx.x] = partial[0];
}

__global__ void look_up(float *found, const float *table, const unsigned *keys) {
    found[thread_number()] = table[keys[thread_number()]];
}

__global__ void count_bytes(unsigned *counts, const unsigned char *bytes, int length) {
    __shared__ unsigned own[THREADS];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (int at = thread_number(); at < length; at += gridDim.x * THREADS) atomicAdd(&own[bytes[at]], 1);
    __syncthreads();
    atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
}

__global__ void transpose(float *flipped, const float *matrix, int side) {
    __shared__ float tile[TILE][TILE + 1];
    for (int row = threadIdx.y; row < TILE; row += blockDim.y)
        tile[row][threadIdx.x] = matrix[(blockIdx.y * TILE + row) * side + blockIdx.x * TILE + threadIdx.x];
    __syncthreads();
    for (int row = threadIdx.y; row < TILE; row += blockDim.y)
        flipped[(blockIdx.x * TILE + row) * side + blockIdx.y * TILE + threadIdx.x] = tile[threadIdx.x][row];
}

__global__ void multiply_sparse(float *product, const float *entries, const unsigned *columns, const float *vector,
                                int length) {
    float dot = 0;
    for (int step = 0; step < length; step++) {
        int at = step * gridDim.x * blockDim.x + thread_number();
        dot += entries[at] * vector[columns[at] % 4096];
    }
    product[thread_number()] = dot;
}

__constant__ float taps[TAPS];

__global__ void filter(float *smooth, const float *signal, int length) {
    float sum = 0;
    for (int tap = 0; tap < length; tap++) sum += taps[tap] * signal[thread_number() + tap];
    smooth[thread_number()] = sum;
}

__global__ void attract(float4 *forces, const float4 *bodies, int count) {
    __shared__ float4 others[THREADS];
    float4 own = bodies[thread_number()], force = {};
    for (int start = 0; start < count; start += THREADS) {
        others[threadIdx.x] = bodies[start + threadIdx.x];
        __syncthreads();
        for (float4 other : others) {
            float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
            float closeness = rsqrtf(x * x + y * y + z * z + 1), pull = other.w * closeness * closeness * closeness;
            force = {force.x + x * pull, force.y + y * pull, force.z + z * pull};
        }
        __syncthreads();
    }
    forces[thread_number()] = force;
}

__global__ void add_in_batches(float *const *arrays) {
    arrays[0][thread_number()] = arrays[1][thread_number()] + arrays[2][thread_number()];
}

__global__ void sum_any_blocks(float *totals, const float *values) {
    extern __shared__ float sums[];
    sums[threadIdx.x] = values[thread_number()];
    for (int width = blockDim.x / 2; width > 0; width >>= 1) {
        __syncthreads();
        if (threadIdx.x < width) sums[threadIdx.x] += sums[threadIdx.x + width];
    }
    if (threadIdx.x == 0) totals[blockIdx.x] = sums[0];
}

__global__ void scan_blocks(float *prefixes, const float *values) {
    extern __shared__ float sums[];
    float *from = sums, *to = sums + blockDim.x;
    from[threadIdx.x] = values[thread_number()];
    for (int distance = 1; distance < blockDim.x; distance *= 2) {
        __syncthreads();
        to[threadIdx.x] = from[threadIdx.x] + (threadIdx.x >= distance ? from[threadIdx.x - distance] : 0);
        float *old = from;
        from = to, to = old;
    }
    prefixes[thread_number()] = from[threadIdx.x];
}

__global__ void sort_blocks(unsigned *sorted, const unsigned *keys) {
    extern __shared__ unsigned tile_keys[];
    int own = threadIdx.x;
    tile_keys[own] = keys[thread_number()];
    __syncthreads();
    for (int size = 2; size <= blockDim.x; size *= 2) {
        for (int distance = size / 2; distance > 0; distance /= 2) {
            if (int other = own ^ distance; other > own) {
                unsigned low = tile_keys[own], high = tile_keys[other];
                if ((low > high) == !(own & size)) tile_keys[own] = high, tile_keys[other] = low;
            }
            __syncthreads();
        }
    }
    sorted[thread_number()] = tile_keys[own];
}

__global__ void multiply_in_two_buffers(float *product, const float *left, const float *right, int side) {
    __shared__ float left_tiles[2][TILE][TILE], right_tiles[2][TILE][TILE];
    int row = threadIdx.y, column = threadIdx.x, y = blockIdx.y * TILE + row, x = blockIdx.x * TILE + column;
    float dot = 0;
    left_tiles[0][row][column] = left[y * side + column];
    right_tiles[0][row][column] = right[row * side + x];
    for (int next = TILE, now = 0; next <= side; next += TILE, now ^= 1) {
        __syncthreads();
        if (next < side) {
            left_tiles[now ^ 1][row][column] = left[y * side + next + column];
            right_tiles[now ^ 1][row][column] = right[(next + row) * side + x];
        }
        for (int step = 0; step < TILE; step++) dot += left_tiles[now][row][step] * right_tiles[now][step][column];
    }
    product[y * side + x] = dot;
}

static float *out, *first, *second, **pointers;
static float *between;  // which only a kernel writes, and never to its end
static unsigned *numbers;
static void *sort_space, *scan_space;
static size_t sort_bytes, scan_bytes;
static long launches;

static void sort() { cub::DeviceRadixSort::SortKeys(sort_space, sort_bytes, numbers, (unsigned *)out, COUNT / 4); }

static void scan() { cub::DeviceScan::InclusiveSum(scan_space, scan_bytes, first, out, COUNT); }

// As dynamic shared memory, it keeps a launch from repeating an earlier one.
static int novelty() {
    static int count;
    return count++ % 2048;
}

static void produce_and_consume() {
    scale_and_add<<<COUNT / THREADS, THREADS>>>(between, first, second, 3, COUNT - 100);
    scale_and_add<<<COUNT / THREADS, THREADS>>>(out, between, second, 3, COUNT - 100);
}

static const dim3 ROWS(TILE, 8), TILES(SIDE / TILE, SIDE / TILE), WIDE_TILES(SIDE / WIDE_TILE, SIDE / WIDE_TILE);
static const int BLOCK_BYTES = THREADS * sizeof(float);

#define KERNEL(...)                                  \
    [](int count) {                                  \
        for (int i = 0; i < count; i++) __VA_ARGS__; \
        launches += count;                           \
    }

static const std::map<std::string, void (*)(int count)> kernels = {
    {"saxpy", KERNEL(scale_and_add<<<COUNT / THREADS, THREADS>>>(out, first, second, 3, COUNT))},
    {"tiled", KERNEL(multiply_in_tiles<<<TILES, dim3(TILE, TILE)>>>(out, first, second, SIDE))},
    {"naive", KERNEL(multiply_plainly<<<dim3(SIDE / TILE, SIDE / ROWS.y), ROWS>>>(out, first, second, SIDE))},
    {"stencil", KERNEL(diffuse<<<dim3(GRID_SIDE / TILE, GRID_SIDE / ROWS.y), ROWS>>>(out, first, GRID_SIDE))},
    {"reduction", KERNEL(sum_blocks<<<COUNT / THREADS, THREADS>>>(out, first))},
    {"gather", KERNEL(look_up<<<COUNT / 4 / THREADS, THREADS>>>(out, first, numbers))},
    {"histogram", KERNEL(count_bytes<<<2000, THREADS>>>((unsigned *)out, (unsigned char *)numbers, 4 * COUNT))},
    {"transpose", KERNEL(transpose<<<dim3(GRID_SIDE / TILE, GRID_SIDE / TILE), ROWS>>>(out, first, GRID_SIDE))},
    {"sparse",
     KERNEL(multiply_sparse<<<COUNT / ROW_LENGTH / THREADS, THREADS>>>(out, first, numbers, second, ROW_LENGTH))},
    {"filter", KERNEL(filter<<<COUNT / 4 / THREADS, THREADS>>>(out, first, TAPS))},
    {"bodies", KERNEL(attract<<<132, THREADS>>>((float4 *)out, (float4 *)first, 8192))},
    {"batches", KERNEL(add_in_batches<<<COUNT / THREADS, THREADS>>>(pointers))},
    {"sort", KERNEL(sort())},
    {"dynamic", KERNEL(sum_any_blocks<<<COUNT / THREADS, THREADS, BLOCK_BYTES>>>(out, first))},
    {"scan", KERNEL(scan_blocks<<<COUNT / THREADS, THREADS, 2 * BLOCK_BYTES>>>(out, first))},
    {"bitonic", KERNEL(sort_blocks<<<COUNT / 4 / THREADS, THREADS, BLOCK_BYTES>>>((unsigned *)out, numbers))},
    {"buffered", KERNEL(multiply_in_two_buffers<<<TILES, dim3(TILE, TILE)>>>(out, first, second, SIDE))},
    {"chain", KERNEL(produce_and_consume())},
    {"copied", KERNEL(multiply_with_copies<<<WIDE_TILES, THREADS>>>(out, first, second, SIDE))},
    {"groups", KERNEL(sum_in_groups<<<COUNT / THREADS, THREADS, BLOCK_BYTES>>>(out, first))},
    {"fenced", KERNEL(sum_in_one_pass<<<2000, THREADS, BLOCK_BYTES>>>(out, first, COUNT))},
    {"buckets", KERNEL(fill_buckets<<<COUNT / THREADS, THREADS, 5 * BUCKETS * 4>>>((unsigned *)out, numbers))},
    {"prefix", KERNEL(scan())},
    {"buffered-anew",
     KERNEL(multiply_in_two_buffers<<<TILES, dim3(TILE, TILE), novelty()>>>(out, first, second, SIDE))},
    {"copied-anew", KERNEL(multiply_with_copies<<<WIDE_TILES, THREADS, novelty()>>>(out, first, second, SIDE))},
};

static void set_up() {
    for (float **array : {&out, &first, &second}) {
        check(cudaMalloc(array, COUNT * sizeof(float)));
        check(cudaMemset(*array, 0, COUNT * sizeof(float)));
    }
    check(cudaMalloc(&between, COUNT * sizeof *between));
    float *arrays[] = {out, first, second};
    check(cudaMalloc(&pointers, sizeof arrays));
    check(cudaMemcpy(pointers, arrays, sizeof arrays, cudaMemcpyHostToDevice));
    check(cudaMalloc(&numbers, COUNT * sizeof *numbers));
    scramble<<<COUNT / THREADS, THREADS>>>(numbers, COUNT - 1);
    sort();
    check(cudaMalloc(&sort_space, sort_bytes));
    scan();
    check(cudaMalloc(&scan_space, scan_bytes));
    check(cudaDeviceSynchronize());
}

// The first launch compiles the kernel, and the third can again. Under BENCH_BRIEF a slow first one is the sample.
static double time_kernel(void (*run)(int count)) {
    double seconds = time_batch({run, 1});
    if (getenv("BENCH_BRIEF") && seconds > SLOW_SECONDS) return seconds;
    if (!getenv("BENCH_BRIEF")) time_batch({run, 2});
    seconds = measure({run, 1});
    return seconds < BATCH_SECONDS ? measure({run, int(BATCH_SECONDS / seconds)}) : seconds;
}

int main() {
    set_up();
    std::cout << "ready" << std::endl;
    for (std::string name; std::cin >> name;) {
        double seconds = time_kernel(kernels.at(name));
        std::cout << seconds << " " << launches << std::endl;
    }
}
