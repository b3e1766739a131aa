// The kernels of kernels.cu that order their accesses to shared memory in other ways than by __syncthreads alone.
#pragma once

#include <cooperative_groups.h>
#include <cuda_pipeline.h>

const int WIDE_TILE = 64, DEPTH = 16, PART = 4, BUCKETS = 64;

// Each of 256 threads has 4 by 4 elements of the product.
__global__ void multiply_with_copies(float *product, const float *left, const float *right, int side) {
    __shared__ __align__(16) float left_tiles[2][WIDE_TILE][DEPTH], right_tiles[2][DEPTH][WIDE_TILE];
    int own = threadIdx.x, top = blockIdx.y * WIDE_TILE, edge = blockIdx.x * WIDE_TILE;
    int row = own / 16 * PART, column = own % 16 * PART;
    float dots[PART][PART] = {};
    for (int start = 0, next = 0; start <= side; start += DEPTH, next ^= 1) {
        if (start < side) {
            __pipeline_memcpy_async(&left_tiles[next][own / 4][own % 4 * 4],
                                    &left[(top + own / 4) * side + start + own % 4 * 4], 16);
            __pipeline_memcpy_async(&right_tiles[next][own / 16][column],
                                    &right[(start + own / 16) * side + edge + column], 16);
        }
        __pipeline_commit();
        if (start == 0) continue;
        __pipeline_wait_prior(1);
        __syncthreads();
        for (int step = 0; step < DEPTH; step++) {
            for (int y = 0; y < PART; y++) {
                for (int x = 0; x < PART; x++)
                    dots[y][x] += left_tiles[next ^ 1][row + y][step] * right_tiles[next ^ 1][step][column + x];
            }
        }
        __syncthreads();
    }
    for (int y = 0; y < PART; y++) {
        for (int x = 0; x < PART; x++) product[(top + row + y) * side + edge + column + x] = dots[y][x];
    }
}

__global__ void sum_in_groups(float *totals, const float *values) {
    extern __shared__ float sums[];
    auto group = cooperative_groups::tiled_partition<16>(cooperative_groups::this_thread_block());
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    sums[threadIdx.x] = values[at];
    for (int width = group.size() / 2; width > 0; width /= 2) {
        group.sync();
        if (group.thread_rank() < width) sums[threadIdx.x] += sums[threadIdx.x + width];
    }
    if (group.thread_rank() == 0) totals[at / group.size()] = sums[threadIdx.x];
}

__device__ float sum_of_block(float *sums, float value) {
    sums[threadIdx.x] = value;
    for (int width = blockDim.x / 2; width > 0; width /= 2) {
        __syncthreads();
        if (threadIdx.x < width) sums[threadIdx.x] += sums[threadIdx.x + width];
    }
    __syncthreads();
    return sums[0];
}

__device__ unsigned finished_blocks;

// The last block to finish adds up the totals of all.
__global__ void sum_in_one_pass(float *totals, const float *values, int count) {
    extern __shared__ float sums[];
    float sum = 0;
    for (int at = blockIdx.x * blockDim.x + threadIdx.x; at < count; at += gridDim.x * blockDim.x) sum += values[at];
    sum = sum_of_block(sums, sum);
    if (threadIdx.x == 0) totals[blockIdx.x] = sum;
    __threadfence();
    if (!__syncthreads_or(threadIdx.x == 0 && atomicInc(&finished_blocks, gridDim.x - 1) == gridDim.x - 1)) return;
    sum = 0;
    for (int at = threadIdx.x; at < gridDim.x; at += blockDim.x) sum += __ldcg(&totals[at]);
    sum = sum_of_block(sums, sum);
    if (threadIdx.x == 0) totals[gridDim.x] = sum;
}

// Each key goes to the next free place of its bucket, which has room for four.
__global__ void fill_buckets(unsigned *buckets, const unsigned *keys) {
    extern __shared__ unsigned table[];
    unsigned *counts = table + 4 * BUCKETS, at = blockIdx.x * blockDim.x + threadIdx.x, key = keys[at];
    table[threadIdx.x] = 0;
    if (threadIdx.x < BUCKETS) counts[threadIdx.x] = 0;
    __syncthreads();
    unsigned place = atomicAdd(&counts[key % BUCKETS], 1);
    if (place < 4) table[key % BUCKETS * 4 + place] = key;
    __syncthreads();
    buckets[at] = table[threadIdx.x];
}
