// The collectives of a block that tests/gpu/healthy leaves out.
#include <cub/block/block_exchange.cuh>
#include <cub/block/block_radix_rank.cuh>
#include <cub/block/block_run_length_decode.cuh>
#include <cub/block/block_shuffle.cuh>

#include "corpus.h"

enum { THREADS = 128, ITEMS = 4, TILE = THREADS * ITEMS, BLOCKS = 3 };

struct Items {
    int each[ITEMS];
};

template <bool IN_SLICES>
__device__ void exchange(int (&items)[ITEMS]) {
    using Exchange = cub::BlockExchange<int, THREADS, ITEMS, IN_SLICES>;
    __shared__ typename Exchange::TempStorage storage;
    int ranks[ITEMS];
    for (int i = 0; i < ITEMS; i++) ranks[i] = (threadIdx.x * ITEMS + i) * 7 % TILE;
    Exchange(storage).BlockedToStriped(items, items);
    __syncthreads();
    Exchange(storage).WarpStripedToBlocked(items, items);
    __syncthreads();
    Exchange(storage).ScatterToBlocked(items, items, ranks);
}

__device__ void shuffle(int (&items)[ITEMS]) {
    using Shuffle = cub::BlockShuffle<int, THREADS>;
    __shared__ Shuffle::TempStorage storage;
    Shuffle(storage).Up(items, items);
    __syncthreads();
    Shuffle(storage).Down(items, items);
    __syncthreads();
    Shuffle(storage).Rotate(items[0], items[1], 5);
}

template <class Rank>
__device__ void rank(int (&items)[ITEMS]) {
    __shared__ typename Rank::TempStorage storage;
    unsigned keys[ITEMS];
    for (int i = 0; i < ITEMS; i++) keys[i] = items[i] + 4;
    Rank(storage).RankKeys(keys, items, cub::BFEDigitExtractor<unsigned>(0, 4));
}

__device__ void decode_runs(int (&items)[ITEMS]) {
    using Decode = cub::BlockRunLengthDecode<int, THREADS, ITEMS, ITEMS>;
    __shared__ Decode::TempStorage storage;
    unsigned lengths[ITEMS], total;
    for (int i = 0; i < ITEMS; i++) lengths[i] = items[i] + 5;
    Decode(storage, items, lengths, total).RunLengthDecode(items);
}

template <void (*COLLECTIVE)(int (&)[ITEMS])>
__global__ void apply(Items *out, const Items *in) {
    Items items = in[blockIdx.x * THREADS + threadIdx.x];
    COLLECTIVE(items.each);
    out[blockIdx.x * THREADS + threadIdx.x] = items;
}

#define RUN(...)                                                                            \
    do {                                                                                    \
        Block<int> in(small_integers<int>(BLOCKS * TILE, 1)), out(in.count);                \
        apply<__VA_ARGS__><<<BLOCKS, THREADS>>>((Items *)out.data, (const Items *)in.data); \
        show(#__VA_ARGS__, out);                                                            \
    } while (0)

int main() {
    RUN(exchange<false>);
    RUN(exchange<true>);
    RUN(shuffle);
    RUN(rank<cub::BlockRadixRank<THREADS, 4, false>>);
    RUN(rank<cub::BlockRadixRankMatch<THREADS, 4, false>>);
    RUN(decode_runs);
}
