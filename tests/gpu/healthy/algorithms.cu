// Kernels that take liberties with pointers, for the checks inside kernels. Only the runs of this program are compared.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/device_vector.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/merge.h>
#include <thrust/partition.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

#include <cub/cub.cuh>
#include <cuda/barrier>
#include <cuda/pipeline>

#include "corpus.h"

namespace cg = cooperative_groups;
using Ints = thrust::device_vector<int>;

template <class T>
T *raw(thrust::device_vector<T> &values) {
    return thrust::raw_pointer_cast(values.data());
}

template <class T>
void show(const char *name, const thrust::device_vector<T> &values) {
    std::vector<T> host(values.size());
    thrust::copy(values.begin(), values.end(), host.begin());
    compare(name, host, host);
}

struct is_odd {
    __device__ bool operator()(int value) const { return value & 1; }
};

struct by_size {
    __device__ bool operator()(int a, int b) const { return abs(a) < abs(b); }
};

static void with_thrust(int count) {
    Ints keys = small_integers<int>(count, 1), other = small_integers<int>(count, 2), out(2 * count), order(count);
    thrust::sequence(order.begin(), order.end());
    thrust::stable_sort_by_key(keys.begin(), keys.end(), order.begin(), by_size());
    thrust::copy_n(thrust::make_permutation_iterator(other.rbegin(), order.begin()), count, out.rbegin());
    show("merge sort", out);
    thrust::stable_sort_by_key(keys.begin(), keys.end(), order.begin());
    thrust::inclusive_scan_by_key(keys.begin(), keys.end(), other.begin(), out.begin());
    thrust::stable_partition(order.begin(), order.end(), is_odd());
    show("scan by key", out), show("partition", order);
    thrust::sort(other.begin(), other.end());
    thrust::merge(keys.begin(), keys.end(), other.begin(), other.end(), out.begin());
    show("merge", out);
    thrust::set_intersection(keys.begin(), keys.end(), other.begin(), other.end(), out.begin());
    thrust::lower_bound(keys.begin(), keys.end(), other.begin(), other.end(), order.begin());
    thrust::adjacent_difference(order.begin(), order.end(), order.begin());
    show("intersection", out), show("search", order);
    thrust::unique_by_key(keys.begin(), keys.end(), other.begin());
    thrust::device_vector<char> bytes(keys.begin(), keys.end());
    thrust::transform(bytes.begin() + 1, bytes.end(), bytes.begin(), out.begin() + 1, thrust::plus<char>());
    show("unique", other), show("bytes", out);
    printf("%d\n", int(thrust::max_element(order.begin(), order.end()) - order.begin()));
}

#define SHOW_WITH_SPACE(algorithm, ...)     \
    do {                                    \
        WITH_SPACE(algorithm, __VA_ARGS__); \
        show(#algorithm, out);              \
    } while (0)

static void with_cub(int count) {
    Ints in = small_integers<int>(count, 3), out(count), lengths(count), found(1),
         starts(std::vector<int>{0, 3, 3, count / 2, count});
    SHOW_WITH_SPACE(cub::DeviceHistogram::HistogramEven, raw(in), raw(out), 10, -4, 5, count);
    SHOW_WITH_SPACE(cub::DeviceRunLengthEncode::Encode, raw(in), raw(out), raw(lengths), raw(found), count);
    SHOW_WITH_SPACE(cub::DeviceSelect::If, raw(in), raw(out), raw(found), count, is_odd());
    SHOW_WITH_SPACE(cub::DeviceSegmentedReduce::Sum, raw(in), raw(out), 4, raw(starts), raw(starts) + 1);
    SHOW_WITH_SPACE(cub::DeviceSegmentedSort::SortKeys, raw(in), raw(out), count, 4, raw(starts), raw(starts) + 1);
    SHOW_WITH_SPACE(cub::DeviceSegmentedRadixSort::SortKeys, raw(in), raw(out), count, 4, raw(starts), raw(starts) + 1);
}

__global__ void in_groups(int *out, const int *in, int count) {
    __shared__ alignas(16) int tiles[2][128];
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    cg::thread_block block = cg::this_thread_block();
    if (block.thread_rank() == 0) init(&barrier, block.size());
    block.sync();
    cuda::memcpy_async(block, tiles[0], in, cuda::aligned_size_t<16>(sizeof tiles[0]), barrier);
    barrier.arrive_and_wait();
    cg::memcpy_async(block, tiles[1], in + count - 128, sizeof tiles[1]);
    cg::wait(block);
    auto warp = cg::tiled_partition<32>(block);
    int sum =
        cg::reduce(warp, tiles[0][threadIdx.x], cg::plus<int>()) + cg::inclusive_scan(warp, tiles[1][threadIdx.x]);
    auto pipeline = cuda::make_pipeline();
    for (int at = threadIdx.x; at < count; at += 128) {
        pipeline.producer_acquire();
        cuda::memcpy_async(&tiles[at / 128 % 2][threadIdx.x], &in[at], sizeof(int), pipeline);
        pipeline.producer_commit();
        pipeline.consumer_wait();
        sum += tiles[at / 128 % 2][threadIdx.x];
        pipeline.consumer_release();
    }
    out[threadIdx.x] = sum;
}

int main() {
    for (int count : {131, 100003}) {
        with_thrust(count);
        with_cub(count);
        Ints in = small_integers<int>(count, 4), out(128);
        in_groups<<<1, 128>>>(raw(out), raw(in), count);
        show("groups", out);
    }
}
