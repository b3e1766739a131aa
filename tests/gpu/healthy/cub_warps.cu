// CUB's algorithms for a warp or part of one. Widths that are no power of two go through shared memory.
#include <cub/warp/warp_exchange.cuh>
#include <cub/warp/warp_load.cuh>
#include <cub/warp/warp_merge_sort.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cub/warp/warp_store.cuh>

#include "corpus.h"

const int THREADS = 128, ITEMS = 4;

// A warp holds several teams only if their width is a power of two.
template <int WIDTH>
constexpr int STRIDE = WIDTH &(WIDTH - 1) ? 32 : WIDTH;

template <int WIDTH>
__global__ void scan(int *out, const int *in) {
    using Scan = cub::WarpScan<int, WIDTH>;
    __shared__ typename Scan::TempStorage spaces[2][THREADS / STRIDE<WIDTH>];
    int team = threadIdx.x / STRIDE<WIDTH>, inclusive = 0, exclusive = 0, total = 0;
    if (threadIdx.x % STRIDE<WIDTH> < WIDTH) {
        Scan(spaces[0][team]).InclusiveSum(in[threadIdx.x], inclusive, total);
        Scan(spaces[1][team]).ExclusiveScan(inclusive, exclusive, 1, Plus());
    }
    out[threadIdx.x] = exclusive + total;
}

template <int WIDTH>
__global__ void reduce(int *out, const int *in) {
    using Reduce = cub::WarpReduce<int, WIDTH>;
    __shared__ typename Reduce::TempStorage spaces[3][THREADS / STRIDE<WIDTH>];
    int team = threadIdx.x / STRIDE<WIDTH>, lane = threadIdx.x % STRIDE<WIDTH>, own = in[threadIdx.x], result = 0;
    if (lane < WIDTH) {
        int whole = Reduce(spaces[0][team]).Sum(own), part = Reduce(spaces[1][team]).Sum(own, WIDTH - 3);
        int segment = Reduce(spaces[2][team]).HeadSegmentedSum(own, lane % 3 == 0);
        result = (lane == 0 ? whole + part : 0) + (lane % 3 == 0 ? segment : 0);
    }
    out[threadIdx.x] = result;
}

template <int WIDTH>
__global__ void sort(int *out, const int *in) {
    using Load = cub::WarpLoad<int, ITEMS, cub::WARP_LOAD_TRANSPOSE, WIDTH>;
    using Sort = cub::WarpMergeSort<int, ITEMS, WIDTH>;
    using Exchange = cub::WarpExchange<int, ITEMS, WIDTH>;
    using Store = cub::WarpStore<int, ITEMS, cub::WARP_STORE_TRANSPOSE, WIDTH>;
    __shared__ union {
        typename Load::TempStorage load;
        typename Sort::TempStorage sort;
        typename Exchange::TempStorage exchange;
        typename Store::TempStorage store;
    } spaces[THREADS / WIDTH];
    int team = threadIdx.x / WIDTH, start = team * WIDTH * ITEMS, items[ITEMS], striped[ITEMS];
    Load(spaces[team].load).Load(in + start, items, WIDTH * ITEMS - 3, 9);
    __syncwarp();
    Sort(spaces[team].sort).Sort(items, Less());
    __syncwarp();
    Exchange(spaces[team].exchange).BlockedToStriped(items, striped);
    __syncwarp();
    Store(spaces[team].store).Store(out + start, striped);
}

static void run(const char *name, void (*kernel)(int *, const int *), int count) {
    Block<int> in(small_integers<int>(count, 1)), out(count);
    kernel<<<1, THREADS>>>(out.data, in.data);
    show(name, out);
}

int main() {
    for (auto kernel : {scan<32>, scan<8>, scan<7>, scan<24>}) run("scan", kernel, THREADS);
    for (auto kernel : {reduce<32>, reduce<8>, reduce<7>, reduce<24>}) run("reduce", kernel, THREADS);
    for (auto kernel : {sort<32>, sort<16>, sort<4>}) run("sort", kernel, THREADS * ITEMS);
}
