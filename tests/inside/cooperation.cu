// Matrix instructions, groups beyond a warp or a block, and large shared memory. These need a GPU.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <mma.h>

#include "unwritten.h"

namespace cg = cooperative_groups;
namespace wmma = nvcuda::wmma;

__device__ __forceinline__ void square(float *out, const __half *matrix) {
    wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> left;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::row_major> right;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> product;
    wmma::load_matrix_sync(left, matrix, 16), wmma::load_matrix_sync(right, matrix, 16);  // here: load_matrix
    wmma::fill_fragment(product, 0);
    wmma::mma_sync(product, left, right, product);
    wmma::store_matrix_sync(out, product, 32, wmma::mem_row_major);
}

__global__ void square_global(float *out, const __half *matrix) { square(out, matrix); }

// check: initcheck
CASE(between_the_rows_of_a_stored_matrix) {
    float *product = fresh(16 * 32);
    square_global<<<1, 32>>>(product, (__half *)new_floats(128));
    twice<<<1, 16>>>(new_floats(), product + 15 * 32);
    // finds uninitialized global read of 4 in twice: that nothing wrote
    twice<<<1, 16 + wrong>>>(new_floats(), product + 32);
}

__global__ void __cluster_dims__(2, 1, 1) write_to_the_other_block(float *out) {
    __shared__ float tile[32];
    cg::cluster_group cluster = cg::this_cluster();
    cluster.sync();
    cluster.map_shared_rank(tile, cluster.block_rank() ^ 1)[threadIdx.x] = blockIdx.x * 32 + threadIdx.x;
    cluster.sync();
    out[blockIdx.x * 32 + threadIdx.x] = tile[31 - threadIdx.x] + 1;
}

CASE(shared_memory_that_another_block_wrote) { write_to_the_other_block<<<4, 32>>>(new_floats(128)); }

__global__ void reverse_across_the_grid(float *out, float *between, int written) {
    cg::grid_group grid = cg::this_grid();
    int i = grid.thread_rank();
    if (i < written) between[i] = i;
    grid.sync();
    out[i] = between[grid.size() - 1 - i] + 1;  // here: across_the_grid
}

CASE(gap_across_a_barrier_of_the_grid) {
    float *out = new_floats(512), *between = fresh(512);
    int written = 512 - wrong;
    void *arguments[] = {&out, &between, &written};
    // finds uninitialized global read of 4 in across_the_grid: that nothing wrote
    cudaLaunchCooperativeKernel((const void *)reverse_across_the_grid, 8, 64, arguments);
}

// check: racecheck
template <bool WRONG>
__global__ void square_shared(float *out) {
    __shared__ alignas(32) __half matrix[256];
    matrix[threadIdx.x] = int(threadIdx.x % 5 + 1);  // here: matrix_write
    if (!WRONG) __syncthreads();
    if (threadIdx.x < 32) square(out, matrix);
}

CASE(matrix_that_other_warps_write) {
    // finds shared-race shared read|write in matrix_write and load_matrix: race in shared memory
    EITHER(square_shared)<<<1, 256>>>(new_floats(16 * 32));
}

__global__ void store_from_two_warps(float *out, float step) {
    __shared__ alignas(32) float matrix[256];
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
    wmma::fill_fragment(sums, 1 + threadIdx.x / 32 * step);
    wmma::store_matrix_sync(matrix, sums, 16, wmma::mem_row_major);  // here: store_matrix
    __syncthreads();
    out[threadIdx.x] = matrix[threadIdx.x];
}

CASE(two_warps_store_different_matrices_or_the_same) {
    // finds shared-race shared write in store_matrix and store_matrix: race in shared memory
    store_from_two_warps<<<1, 64>>>(new_floats(), wrong);
}

template <bool WRONG>
__global__ void load_rows(float *out) {
    __shared__ alignas(16) unsigned rows[8][4];
    unsigned own, row = __cvta_generic_to_shared(rows[threadIdx.x % 8]);
    if (threadIdx.x >= 32) rows[threadIdx.x / 4 % 8][threadIdx.x % 4] = threadIdx.x;  // here: rows_write
    if (!WRONG) __syncthreads();
    if (threadIdx.x >= 32) return;
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(own) : "r"(row));  // here: ldmatrix
    out[threadIdx.x] = own;
}

CASE(rows_for_ldmatrix) {
    // finds shared-race shared read|write in rows_write and ldmatrix: race in shared memory
    EITHER(load_rows)<<<1, 64>>>(new_floats());
}

__global__ void __cluster_dims__(2, 1, 1) read_from_both_blocks(float *out) {
    __shared__ float tile[64];
    cg::cluster_group cluster = cg::this_cluster();
    tile[threadIdx.x] = blockIdx.x * 64 + threadIdx.x;
    cluster.sync();
    float *other = cluster.map_shared_rank(tile, cluster.block_rank() ^ 1);
    out[blockIdx.x * 64 + threadIdx.x] = tile[63 - threadIdx.x] * other[threadIdx.x];
    cluster.sync();
}

CASE(ordered_by_a_barrier_of_the_cluster) { read_from_both_blocks<<<2, 64>>>(new_floats(128)); }

__global__ void reverse_in_a_grid(float *out) {
    __shared__ float tile[64];
    tile[threadIdx.x] = threadIdx.x;
    cg::this_grid().sync();
    out[blockIdx.x * 64 + threadIdx.x] = tile[63 - threadIdx.x];
}

CASE(ordered_by_a_barrier_of_the_grid) {
    float *out = new_floats(256);
    void *arguments[] = {&out};
    cudaLaunchCooperativeKernel((const void *)reverse_in_a_grid, 4, 64, arguments);
}

__global__ void swap_in_large_tiles(float *out) {
    __shared__ int tile[256];
    auto two_warps = cg::tiled_partition<64>(cg::this_thread_block());
    tile[threadIdx.x] = threadIdx.x;
    two_warps.sync();
    out[threadIdx.x] = cg::reduce(two_warps, tile[threadIdx.x ^ 32], cg::plus<int>());
}

CASE(tiles_larger_than_a_warp) {
    swap_in_large_tiles<<<1, 256>>>(new_floats(256));  // gap: may poll shared memory
}

template <bool WRONG>
__device__ __forceinline__ void change_the_last(float *out, float *tile, int count) {
    for (int i = threadIdx.x; i < count; i += blockDim.x) tile[i] = i;
    __syncthreads();
    if (threadIdx.x == 100) tile[count - 1] = -1;  // here: last_write
    if (!WRONG) __syncthreads();
    out[blockIdx.x * blockDim.x + threadIdx.x] = tile[count - 1 - threadIdx.x];  // here: last_read
}

template <bool WRONG>
__global__ void in_static_memory(float *out) {
    __shared__ float tile[12 * 1024];
    change_the_last<WRONG>(out, tile, 12 * 1024);
}

template <bool WRONG>
__global__ void in_dynamic_memory(float *out, int bytes) {
    extern __shared__ float dynamic_tile[];
    change_the_last<WRONG>(out, dynamic_tile, bytes / sizeof(float));
}

CASE(all_48_static_kibibytes) {
    // finds shared-race shared read|write of 4 in last_write and last_read: race in shared memory
    EITHER(in_static_memory)<<<4, 256>>>(new_floats(1024));
}

CASE(over_100_dynamic_kibibytes) {
    int bytes = 120 * 1024;
    cudaFuncSetAttribute(EITHER(in_dynamic_memory), cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    // finds shared-race shared read|write of 4 in last_write and last_read: race in shared memory
    EITHER(in_dynamic_memory)<<<4, 256, bytes>>>(new_floats(1024), bytes);
}

CASE(all_shared_memory_that_a_block_can_have) {
    int bytes;
    cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0);
    cudaFuncSetAttribute(EITHER(in_dynamic_memory), cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    // gap: leaves no shared memory
    EITHER(in_dynamic_memory)<<<300, 1024, bytes>>>(new_floats(300 * 1024), bytes);
}
