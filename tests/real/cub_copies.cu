// CUB's batched copies, loops, transforms and merges.
#include <cub/device/device_copy.cuh>
#include <cub/device/device_for.cuh>
#include <cub/device/device_memcpy.cuh>
#include <cub/device/device_merge.cuh>
#include <cub/device/device_transform.cuh>
#include <cuda/std/mdspan>

#include "corpus.h"

// The buffers are segments, so they start at every alignment.
template <class T>
void copy_segments(int count) {
    std::vector<int> starts = segment_starts(count), lengths, bytes;
    Block<T> in(small_integers<T>(count, 1)), by_bytes(count), by_items(count);
    std::vector<T *> sources, byte_targets, item_targets;
    for (size_t i = 0; i + 1 < starts.size(); i++) {
        sources.push_back(in.data + starts[i]);
        byte_targets.push_back(by_bytes.data + starts[i]);
        item_targets.push_back(by_items.data + count - starts[i + 1]);
        lengths.push_back(starts[i + 1] - starts[i]);
        bytes.push_back(lengths.back() * sizeof(T));
    }
    Block<T *> from(sources), to_bytes(byte_targets), to_items(item_targets);
    Block<int> byte_sizes(bytes), item_sizes(lengths);
    WITH_SPACE(cub::DeviceMemcpy::Batched, from.data, to_bytes.data, byte_sizes.data, from.count);
    WITH_SPACE(cub::DeviceCopy::Batched, from.data, to_items.data, item_sizes.data, from.count);
    show("memcpy", by_bytes), show("copy", by_items);
}

static void loop(int count) {
    Block<int> values(count), total(std::vector<int>{0}), table(3 * count);
    int *data = values.data, *sum = total.data, *cells = table.data;
    auto number = [=] __device__(int i) { data[i] = i % 7; };
    auto twice = [] __device__(int &value) { value *= 2; };
    auto add = [=] __device__(int value) { atomicAdd(sum, value); };
    auto fill = [=] __device__(int at, int row, int column) { cells[at] = row + column % 5; };
    CHECK(cub::DeviceFor::Bulk(count, number));
    CHECK(cub::DeviceFor::ForEach(data, data + count, twice));
    CHECK(cub::DeviceFor::ForEachN(data, count / 2, twice));
    CHECK(cub::DeviceFor::ForEachCopy(data, data + count, add));
    CHECK(cub::DeviceFor::ForEachCopyN(data + 1, count - 1, add));
    CHECK(cub::DeviceFor::ForEachInExtents(cuda::std::dextents<int, 2>(3, count), fill));
    show("for each", values), show("for each copy", total), show("extents", table);
}

template <class T>
void transform(int count) {
    Block<T> left(small_integers<T>(count, 2)), right(small_integers<T>(count + 1, 3)), sums(count), differences(count);
    auto inputs = cuda::std::make_tuple(left.data, right.data + 1);
    CHECK(cub::DeviceTransform::Transform(inputs, sums.data, count, Plus()));
    CHECK(cub::DeviceTransform::TransformStableArgumentAddresses(inputs, differences.data, count, Minus()));
    show("transform", sums), show("stable addresses", differences);
}

static void merge(int count) {
    std::vector<int> first = small_integers<int>(count, 4), second = small_integers<int>(count / 3 + 2, 5);
    std::sort(first.begin(), first.end()), std::sort(second.begin(), second.end());
    Block<int> left(first), right(second), keys(left.count + right.count), pair_keys(keys.count);
    Block<short> values(small_integers<short>(keys.count, 6)), merged(keys.count);
    WITH_SPACE(cub::DeviceMerge::MergeKeys, left.data, count, right.data, right.count, keys.data);
    WITH_SPACE(cub::DeviceMerge::MergePairs, left.data, values.data, count, right.data, values.data + count,
               right.count, pair_keys.data, merged.data);
    show("merge keys", keys), show("merge pairs", merged);
}

int main() {
    for (int count : SIZES) {
        copy_segments<char>(count), copy_segments<double>(count);
        loop(count);
        transform<char>(count), transform<float>(count), transform<double>(count);
        merge(count);
    }
}
