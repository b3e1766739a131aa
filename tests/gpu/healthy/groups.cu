// Cooperative groups, and libcu++'s barriers and pipelines.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>

#include "corpus.h"

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;
using Barrier = cuda::barrier<cuda::thread_scope_block>;

const int THREADS = 128, BLOCKS = 3, TILES = 7;

__device__ int &own(int *out) { return out[blockIdx.x * THREADS + threadIdx.x]; }

template <int WIDTH>
__global__ void in_tiles(int *out, const int *in) {
    __shared__ int values[THREADS];
    auto tile = cg::tiled_partition<WIDTH>(cg::this_thread_block());
    values[threadIdx.x] = in[threadIdx.x];
    tile.sync();
    int value = values[threadIdx.x ^ (WIDTH - 1)];
    int sums = cg::reduce(tile, value, cg::plus<int>()) + cg::exclusive_scan(tile, value);
    own(out) = sums + tile.shfl(value, 1) + tile.any(value == 4);
}

__global__ void in_partitions(int *out, const int *in) {
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    int value = in[threadIdx.x];
    int by_label = cg::reduce(cg::labeled_partition(warp, value + 4), int(threadIdx.x), cg::greater<int>());
    own(out) = by_label + cg::inclusive_scan(cg::binary_partition(warp, value < 0), value);
}

// Which threads are coalesced can vary, but the total cannot.
__global__ void coalesced(int *out, const int *in) {
    __shared__ int total;
    if (threadIdx.x == 0) total = 0;
    __syncthreads();
    if (int value = in[threadIdx.x]; value > 0) {
        cg::coalesced_group active = cg::coalesced_threads();
        int sum = cg::reduce(active, value, cg::plus<int>());
        if (active.thread_rank() == 0) atomicAdd(&total, sum);
    }
    __syncthreads();
    own(out) = total;
}

__global__ void reduce_into_an_atomic(int *out, const int *in) {
    __shared__ int total;
    cg::thread_block block = cg::this_thread_block();
    if (threadIdx.x == 0) total = 0;
    block.sync();
    cuda::atomic_ref<int, cuda::thread_scope_block> shared_total(total);
    cg::reduce_update_async(cg::tiled_partition<32>(block), shared_total, in[threadIdx.x], cg::plus<int>());
    block.sync();
    own(out) = total;
}

template <int LENGTH>
__global__ void copy_in_a_group(int *out, const int *in) {
    __shared__ alignas(16) int tiles[2][THREADS];
    cg::thread_block block = cg::this_thread_block();
    int sum = 0;
    for (int i = 0; i < TILES; i++) {
        cg::memcpy_async(block, tiles[i % 2], in + i * LENGTH, LENGTH * sizeof(int));
        cg::wait(block);
        if (threadIdx.x < LENGTH) sum += tiles[i % 2][LENGTH - 1 - threadIdx.x];
    }
    own(out) = sum;
}

// A size that is aligned to 16 bytes makes it a bulk copy.
template <int ALIGNMENT>
__global__ void copy_with_a_barrier(int *out, const int *in) {
    __shared__ alignas(16) int tile[THREADS];
    __shared__ Barrier barrier;
    cg::thread_block block = cg::this_thread_block();
    if (threadIdx.x == 0) init(&barrier, THREADS);
    block.sync();
    int sum = 0;
    for (int i = 0; i < TILES; i++) {
        cuda::memcpy_async(block, tile, in + i * THREADS, cuda::aligned_size_t<ALIGNMENT>(sizeof tile), barrier);
        barrier.arrive_and_wait();
        sum += tile[THREADS - 1 - threadIdx.x];
        barrier.arrive_and_wait();
    }
    own(out) = sum;
}

// The first warp fills two buffers in turn for the others.
__global__ void produce_and_consume(int *out, const int *in) {
    __shared__ int tiles[2][32];
    __shared__ Barrier empty[2], full[2];
    if (threadIdx.x < 2) init(&empty[threadIdx.x], THREADS), init(&full[threadIdx.x], THREADS);
    __syncthreads();
    int sum = 0;
    if (threadIdx.x < 32) {
        for (int i = 0; i < TILES; i++) {
            empty[i % 2].arrive_and_wait();
            tiles[i % 2][threadIdx.x] = in[i * 32 + threadIdx.x];
            (void)full[i % 2].arrive();
        }
    } else {
        for (Barrier &each : empty) (void)each.arrive();
        for (int i = 0; i < TILES; i++) {
            full[i % 2].arrive_and_wait();
            sum += tiles[i % 2][31 - threadIdx.x % 32];
            (void)empty[i % 2].arrive();
        }
    }
    own(out) = sum;
}

template <int STAGES>
__global__ void pipeline_of_the_block(int *out, const int *in) {
    __shared__ alignas(16) int tiles[STAGES][THREADS];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, STAGES> state;
    cg::thread_block block = cg::this_thread_block();
    auto pipeline = cuda::make_pipeline(block, &state);
    int sum = 0;
    for (int i = 0, next = 0; i < TILES; i++) {
        for (; next < TILES && next < i + STAGES; next++) {
            pipeline.producer_acquire();
            cuda::memcpy_async(block, tiles[next % STAGES], in + next * THREADS, sizeof tiles[0], pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        sum += tiles[i % STAGES][THREADS - 1 - threadIdx.x];
        pipeline.consumer_release();
    }
    own(out) = sum;
}

template <int STAGES>
__global__ void pipeline_of_each_thread(int *out, const int *in) {
    __shared__ int tiles[STAGES][THREADS];
    auto pipeline = cuda::make_pipeline();
    int sum = 0;
    for (int i = 0, next = 0; i < TILES; i++) {
        for (; next < i + STAGES; next++) {
            pipeline.producer_acquire();
            if (next < TILES)
                cuda::memcpy_async(&tiles[next % STAGES][threadIdx.x], &in[next * THREADS + threadIdx.x], sizeof(int),
                                   pipeline);
            pipeline.producer_commit();
        }
        cuda::pipeline_consumer_wait_prior<STAGES - 1>(pipeline);
        __syncthreads();
        sum += tiles[i % STAGES][THREADS - 1 - threadIdx.x];
        __syncthreads();
    }
    own(out) = sum;
}

static void run(const char *name, void (*kernel)(int *, const int *)) {
    Block<int> in(small_integers<int>(TILES * THREADS, 1)), out(BLOCKS * THREADS);
    kernel<<<BLOCKS, THREADS>>>(out.data, in.data);
    show(name, out);
}

int main() {
    for (auto kernel : {in_tiles<4>, in_tiles<16>, in_tiles<32>, in_tiles<64>}) run("tiles", kernel);
    run("partitions", in_partitions);
    run("coalesced", coalesced);
    run("atomic", reduce_into_an_atomic);
    for (auto kernel : {copy_in_a_group<THREADS>, copy_in_a_group<101>}) run("copy in a group", kernel);
    for (auto kernel : {copy_with_a_barrier<4>, copy_with_a_barrier<16>}) run("copy with a barrier", kernel);
    run("producer", produce_and_consume);
    for (auto kernel : {pipeline_of_the_block<1>, pipeline_of_the_block<3>}) run("block's pipeline", kernel);
    for (auto kernel : {pipeline_of_each_thread<2>, pipeline_of_each_thread<4>}) run("thread's pipeline", kernel);
}
