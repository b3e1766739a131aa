// CUB's algorithms for a block, in each of their variants. The last tile is partial.
#include <cub/block/block_adjacent_difference.cuh>
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

#include "corpus.h"

const int ITEMS = 4, COUNT = 1777;

template <int THREADS>
struct Tile {
    int start, valid, items[ITEMS];

    __device__ Tile() : start(blockIdx.x * THREADS * ITEMS), valid(min(COUNT - start, THREADS * ITEMS)) {}
    __device__ explicit Tile(const int *in) : Tile() {
        cub::LoadDirectBlocked(threadIdx.x, in + start, items, valid, 9);
    }
    __device__ void store(int *out) { cub::StoreDirectBlocked(threadIdx.x, out + start, items, valid); }
};

// Nothing is loaded past the end, so the exchanges move values that were never set.
template <int THREADS, cub::BlockLoadAlgorithm LOAD, cub::BlockStoreAlgorithm STORE>
__global__ void move(int *out, const int *in) {
    using Load = cub::BlockLoad<int, THREADS, ITEMS, LOAD>;
    using Store = cub::BlockStore<int, THREADS, ITEMS, STORE>;
    __shared__ union {
        typename Load::TempStorage load;
        typename Store::TempStorage store;
    } space;
    Tile<THREADS> tile;
    bool is_full = tile.valid == THREADS * ITEMS;
    Load load(space.load);
    is_full ? load.Load(in + tile.start, tile.items) : load.Load(in + tile.start, tile.items, tile.valid);
    __syncthreads();
    for (int &item : tile.items) item *= 3;
    Store store(space.store);
    is_full ? store.Store(out + tile.start, tile.items) : store.Store(out + tile.start, tile.items, tile.valid);
}

template <int THREADS, cub::BlockScanAlgorithm ALGORITHM>
__global__ void scan(int *out, const int *in) {
    using Scan = cub::BlockScan<int, THREADS, ALGORITHM>;
    __shared__ typename Scan::TempStorage space;
    Tile<THREADS> tile(in);
    int total;
    Scan(space).InclusiveSum(tile.items, tile.items, total);
    __syncthreads();
    Scan(space).ExclusiveScan(tile.items, tile.items, total, Plus());
    tile.store(out);
}

template <int THREADS, cub::BlockReduceAlgorithm ALGORITHM>
__global__ void reduce(int *out, const int *in) {
    using Reduce = cub::BlockReduce<int, THREADS, ALGORITHM>;
    __shared__ typename Reduce::TempStorage space;
    Tile<THREADS> tile(in);
    int whole = Reduce(space).Sum(tile.items);
    __syncthreads();
    int part = Reduce(space).Reduce(tile.items[0], Plus(), tile.valid / ITEMS);
    if (threadIdx.x == 0) tile.items[0] = whole + part;
    tile.store(out);
}

template <int THREADS>
__global__ void radix_sort(int *out, const int *in) {
    using Sort = cub::BlockRadixSort<int, THREADS, ITEMS>;
    __shared__ typename Sort::TempStorage space;
    Tile<THREADS> tile(in);
    Sort(space).Sort(tile.items);
    tile.store(out);
}

template <int THREADS>
__global__ void merge_sort(int *out, const int *in) {
    using Sort = cub::BlockMergeSort<int, THREADS, ITEMS>;
    __shared__ typename Sort::TempStorage space;
    Tile<THREADS> tile(in);
    Sort(space).Sort(tile.items, Less(), tile.valid, 9);
    tile.store(out);
}

template <int THREADS>
__global__ void compare_neighbours(int *out, const int *in) {
    using Heads = cub::BlockDiscontinuity<int, THREADS>;
    using Differences = cub::BlockAdjacentDifference<int, THREADS>;
    __shared__ typename Heads::TempStorage heads_space;
    __shared__ typename Differences::TempStorage differences_space;
    Tile<THREADS> tile(in);
    int heads[ITEMS], tails[ITEMS], differences[ITEMS];
    Heads(heads_space).FlagHeadsAndTails(heads, tails, tile.items, Differ());
    Differences(differences_space).SubtractLeftPartialTile(tile.items, differences, Minus(), tile.valid);
    for (int i = 0; i < ITEMS; i++) tile.items[i] = 4 * differences[i] + 2 * heads[i] + tails[i];
    tile.store(out);
}

template <int THREADS, cub::BlockHistogramAlgorithm ALGORITHM>
__global__ void count_values(int *out, const int *in) {
    using Histogram = cub::BlockHistogram<unsigned char, THREADS, ITEMS, 16, ALGORITHM>;
    __shared__ typename Histogram::TempStorage space;
    __shared__ unsigned bins[16];
    Tile<THREADS> tile(in);
    unsigned char samples[ITEMS];
    for (int i = 0; i < ITEMS; i++) samples[i] = tile.items[i] + 4;
    Histogram(space).Histogram(samples, bins);
    __syncthreads();
    tile.items[0] = bins[threadIdx.x % 16];
    tile.store(out);
}

static void run(const char *name, void (*kernel)(int *, const int *), int threads) {
    Block<int> in(small_integers<int>(COUNT, 1)), out(COUNT);
    kernel<<<(COUNT - 1) / (threads * ITEMS) + 1, threads>>>(out.data, in.data);
    show(name, out);
}

#define RUN(kernel, ...) run(#kernel " " #__VA_ARGS__, kernel<THREADS, ##__VA_ARGS__>, THREADS)

template <int THREADS>
void in_any_block() {
    RUN(move, cub::BLOCK_LOAD_DIRECT, cub::BLOCK_STORE_DIRECT);
    RUN(move, cub::BLOCK_LOAD_STRIPED, cub::BLOCK_STORE_STRIPED);
    RUN(move, cub::BLOCK_LOAD_VECTORIZE, cub::BLOCK_STORE_VECTORIZE);
    RUN(move, cub::BLOCK_LOAD_TRANSPOSE, cub::BLOCK_STORE_TRANSPOSE);
    RUN(scan, cub::BLOCK_SCAN_RAKING);
    RUN(scan, cub::BLOCK_SCAN_RAKING_MEMOIZE);
    RUN(scan, cub::BLOCK_SCAN_WARP_SCANS);
    RUN(reduce, cub::BLOCK_REDUCE_RAKING);
    RUN(reduce, cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY);
    RUN(reduce, cub::BLOCK_REDUCE_WARP_REDUCTIONS);
    RUN(radix_sort);
    RUN(compare_neighbours);
    RUN(count_values, cub::BLOCK_HISTO_ATOMIC);
    RUN(count_values, cub::BLOCK_HISTO_SORT);
}

template <int THREADS>
void in_whole_warps() {
    in_any_block<THREADS>();
    RUN(move, cub::BLOCK_LOAD_WARP_TRANSPOSE, cub::BLOCK_STORE_WARP_TRANSPOSE);
    RUN(move, cub::BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED, cub::BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED);
    RUN(merge_sort);
}

int main() {
    in_whole_warps<32>();
    in_any_block<100>();
    in_whole_warps<256>();
}
