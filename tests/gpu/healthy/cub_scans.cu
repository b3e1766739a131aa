// CUB's scans and reductions of whole arrays.
#include <cub/device/device_adjacent_difference.cuh>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>

#include "corpus.h"

template <class T>
void scan(int count) {
    Block<int> keys(small_integers<int>(count, 1));
    Block<T> in(small_integers<T>(count, 2)), inclusive(count), exclusive(count), by_key(count), differences(count);
    WITH_SPACE(cub::DeviceScan::InclusiveSum, in.data, inclusive.data, count);
    WITH_SPACE(cub::DeviceScan::ExclusiveScan, in.data, exclusive.data, Plus(), T(3), count);
    WITH_SPACE(cub::DeviceScan::ExclusiveSumByKey, keys.data, in.data, by_key.data, count);
    WITH_SPACE(cub::DeviceAdjacentDifference::SubtractLeftCopy, in.data, differences.data, count, Minus());
    WITH_SPACE(cub::DeviceAdjacentDifference::SubtractRight, in.data, count, Minus());
    show("inclusive", inclusive), show("exclusive", exclusive), show("scan by key", by_key);
    show("left differences", differences), show("right differences", in);
}

template <class T>
void reduce(int count) {
    Block<int> keys(small_integers<int>(count, 3)), starts(segment_starts(count)), unique(count), runs(1);
    int segments = starts.count - 1;
    Block<T> in(small_integers<T>(count, 4)), sum(1), least(1), by_key(count), by_segment(segments);
    WITH_SPACE(cub::DeviceReduce::Sum, in.data, sum.data, count);
    WITH_SPACE(cub::DeviceReduce::Min, in.data, least.data, count);
    WITH_SPACE(cub::DeviceReduce::ReduceByKey, keys.data, unique.data, in.data, by_key.data, runs.data, Plus(), count);
    WITH_SPACE(cub::DeviceSegmentedReduce::Sum, in.data, by_segment.data, segments, starts.data, starts.data + 1);
    show("sum", sum), show("least", least), show("by segment", by_segment);
    show("keys", unique, first_of(runs)), show("reduce by key", by_key, first_of(runs));
}

static void count_values(int count) {
    Block<int> in(small_integers<int>(count, 5)), levels(std::vector<int>{-4, -1, 0, 5}), even(9), ranges(3), wide(256);
    Block<unsigned char> octets(small_integers<unsigned char>(count, 6));
    WITH_SPACE(cub::DeviceHistogram::HistogramEven, in.data, even.data, 10, -4, 5, count);
    WITH_SPACE(cub::DeviceHistogram::HistogramRange, in.data, ranges.data, 4, levels.data, count);
    WITH_SPACE(cub::DeviceHistogram::HistogramEven, octets.data, wide.data, 257, 0, 256, count);
    show("even bins", even), show("ranges", ranges), show("bins of bytes", wide);
}

int main() {
    for (int count : SIZES) {
        scan<int>(count), scan<double>(count);
        reduce<float>(count), reduce<long>(count);
        count_values(count);
    }
}
