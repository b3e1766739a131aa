// CUB's sorts of whole arrays and of segments.
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <string>

#include "corpus.h"

template <class T>
void radix_sort(int count) {
    Block<T> keys(small_integers<T>(count, 1)), sorted(count), descending(count);
    Block<int> values(small_integers<int>(count, 2)), moved(count);
    WITH_SPACE(cub::DeviceRadixSort::SortKeys, keys.data, sorted.data, count);
    WITH_SPACE(cub::DeviceRadixSort::SortPairsDescending, keys.data, descending.data, values.data, moved.data, count);
    show("radix keys", sorted), show("radix descending", descending), show("radix values", moved);
}

static void merge_sort(int count) {
    Block<int> keys(small_integers<int>(count, 3)), sorted(count);
    Block<double> values(small_integers<double>(count, 4));
    WITH_SPACE(cub::DeviceMergeSort::SortKeysCopy, keys.data, sorted.data, count, Less());
    WITH_SPACE(cub::DeviceMergeSort::StableSortPairs, keys.data, values.data, count, Less());
    show("merge keys", sorted), show("merge values", values);
}

static void sort_segments(int count) {
    Block<int> keys(small_integers<int>(count, 5)), values(small_integers<int>(count, 6)),
        starts(segment_starts(count)), sorted(count), moved(count), by_radix(count);
    int segments = starts.count - 1;
    WITH_SPACE(cub::DeviceSegmentedSort::StableSortPairs, keys.data, sorted.data, values.data, moved.data, count,
               segments, starts.data, starts.data + 1);
    WITH_SPACE(cub::DeviceSegmentedRadixSort::SortKeys, keys.data, by_radix.data, count, segments, starts.data,
               starts.data + 1);
    show("segment keys", sorted), show("segment values", moved), show("segments by radix", by_radix);
}

// An argument picks one of them.
int main(int word_count, char **words) {
    auto is_picked = [&](const std::string &name) { return word_count == 1 || name == words[1]; };
    for (int count : SIZES) {
        if (is_picked("radix")) radix_sort<float>(count), radix_sort<signed char>(count);
        if (is_picked("merge")) merge_sort(count);
        if (is_picked("segments")) sort_segments(count);
    }
}
