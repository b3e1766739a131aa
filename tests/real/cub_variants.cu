// The reductions, scans, selections and histograms of CUB that tests/gpu/healthy leaves out.
#include <cub/device/device_adjacent_difference.cuh>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_partition.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>

#include "corpus.h"

struct Square {
    __host__ __device__ int operator()(int value) const { return value * value; }
};

static void reduce(int count) {
    Block<int> in(small_integers<int>(count, 1)), out(6);
    Block<long> places(2);
    WITH_SPACE(cub::DeviceReduce::Max, in.data, out.data, count);
    WITH_SPACE(cub::DeviceReduce::Reduce, in.data, out.data + 1, count, Plus(), 5);
    WITH_SPACE(cub::DeviceReduce::TransformReduce, in.data, out.data + 2, count, Plus(), Square(), 0);
    WITH_SPACE(cub::DeviceReduce::ArgMin, in.data, out.data + 3, places.data, count);
    WITH_SPACE(cub::DeviceReduce::ArgMax, in.data, out.data + 4, places.data + 1, count);
    show("reductions", out, 5), show("places", places);
}

static void reduce_segments(int count) {
    Block<int> in(small_integers<int>(count, 2)), starts(segment_starts(count));
    int segments = starts.count - 1, *ends = starts.data + 1;
    Block<int> out(segments), pairs(2 * segments);
    auto *found = reinterpret_cast<cub::KeyValuePair<int, int> *>(pairs.data);
    WITH_SPACE(cub::DeviceSegmentedReduce::Min, in.data, out.data, segments, starts.data, ends);
    show("least", out);
    WITH_SPACE(cub::DeviceSegmentedReduce::Max, in.data, out.data, segments, starts.data, ends);
    show("most", out);
    WITH_SPACE(cub::DeviceSegmentedReduce::Reduce, in.data, out.data, segments, starts.data, ends, Plus(), 1);
    show("sums", out);
    WITH_SPACE(cub::DeviceSegmentedReduce::ArgMin, in.data, found, segments, starts.data, ends);
    show("place of the least", pairs);
    WITH_SPACE(cub::DeviceSegmentedReduce::ArgMax, in.data, found, segments, starts.data, ends);
    show("place of the most", pairs);
}

#define SHOW(algorithm, ...)                \
    do {                                    \
        Block<short> out(count);            \
        WITH_SPACE(algorithm, __VA_ARGS__); \
        show(#algorithm, out);              \
    } while (0)

static void scan(int count) {
    Block<short> in(small_integers<short>(count, 3));
    Block<char> keys(small_integers<char>(count, 4));
    SHOW(cub::DeviceScan::ExclusiveSum, in.data, out.data, count);
    SHOW(cub::DeviceScan::InclusiveScan, in.data, out.data, cuda::maximum<>(), count);
    SHOW(cub::DeviceScan::InclusiveScanInit, in.data, out.data, Plus(), short(2), count);
    SHOW(cub::DeviceScan::InclusiveSumByKey, keys.data, in.data, out.data, count);
    SHOW(cub::DeviceScan::InclusiveScanByKey, keys.data, in.data, out.data, cuda::maximum<>(), count);
    SHOW(cub::DeviceScan::ExclusiveScanByKey, keys.data, in.data, out.data, Plus(), short(1), count);
    SHOW(cub::DeviceAdjacentDifference::SubtractRightCopy, in.data, out.data, count, Minus());
    WITH_SPACE(cub::DeviceAdjacentDifference::SubtractLeft, in.data, count, Minus());
    show("left differences", in);
}

static void choose(int count) {
    Block<double> in(small_integers<double>(count, 5)), chosen(count), parted(count);
    Block<int> flags(small_integers<int>(count, 6)), found(1);
    WITH_SPACE(cub::DeviceSelect::FlaggedIf, in.data, flags.data, chosen.data, found.data, count, Below{1});
    show("flagged if", chosen, first_of(found));
    WITH_SPACE(cub::DevicePartition::Flagged, in.data, flags.data, parted.data, found.data, count);
    show("flagged partition", parted);
}

// Of three channels in pixels of four.
static void count_colours(int count) {
    Block<unsigned char> pixels(small_integers<unsigned char>(4 * count, 7));
    Block<int> even(3 * 16), ranges(3 * 2), edges(std::vector<int>{0, 3, 256});
    using Three = cuda::std::array<int, 3>;
    using Pointers = cuda::std::array<int *, 3>;
    auto by_even = [&](void *space, size_t &bytes, int) {
        return cub::DeviceHistogram::MultiHistogramEven<4, 3>(space, bytes, pixels.data,
                                                              Pointers{even.data, even.data + 16, even.data + 32},
                                                              Three{17, 17, 17}, Three{}, Three{256, 256, 256}, count);
    };
    auto by_range = [&](void *space, size_t &bytes, int) {
        return cub::DeviceHistogram::MultiHistogramRange<4, 3>(
            space, bytes, pixels.data, Pointers{ranges.data, ranges.data + 2, ranges.data + 4}, Three{3, 3, 3},
            cuda::std::array<const int *, 3>{edges.data, edges.data, edges.data}, count);
    };
    WITH_SPACE(by_even, 0);
    WITH_SPACE(by_range, 0);
    show("even colours", even), show("ranges of colours", ranges);
}

int main() {
    for (int count : SIZES) reduce(count), reduce_segments(count), scan(count), choose(count), count_colours(count);
}
