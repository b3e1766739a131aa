// CUB's algorithms that keep some elements of an array, and so write only part of their outputs.
#include <cub/device/device_partition.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_select.cuh>

#include "corpus.h"

template <class T>
void choose(int count) {
    Block<T> in(small_integers<T>(count, 1)), chosen(count), flagged(count), unique(count), parted(count);
    Block<char> flags(small_integers<char>(count, 2));
    Block<int> found(1);
    WITH_SPACE(cub::DeviceSelect::If, in.data, chosen.data, found.data, count, Below{0});
    show("if", chosen, first_of(found));
    WITH_SPACE(cub::DeviceSelect::Flagged, in.data, flags.data, flagged.data, found.data, count);
    show("flagged", flagged, first_of(found));
    WITH_SPACE(cub::DeviceSelect::Unique, in.data, unique.data, found.data, count);
    show("unique", unique, first_of(found));
    WITH_SPACE(cub::DevicePartition::If, in.data, parted.data, found.data, count, Below{2});
    show("partition", parted);
}

static void part_in_three(int count) {
    Block<int> in(small_integers<int>(count, 3)), low(count), middle(count), high(count), found(2);
    WITH_SPACE(cub::DevicePartition::If, in.data, low.data, middle.data, high.data, found.data, count, Below{-2},
               Below{2});
    std::vector<int> sizes = found.read();
    show("low", low, sizes[0]), show("middle", middle, sizes[1]), show("high", high, count - sizes[0] - sizes[1]);
}

static void find_runs(int count) {
    Block<int> in(small_integers<int>(count, 4)), found(1), values(count), lengths(count), starts(count),
        long_lengths(count), keys(count);
    Block<double> weights(small_integers<double>(count, 5)), first_weights(count);
    WITH_SPACE(cub::DeviceRunLengthEncode::Encode, in.data, values.data, lengths.data, found.data, count);
    show("values", values, first_of(found)), show("lengths", lengths, first_of(found));
    WITH_SPACE(cub::DeviceRunLengthEncode::NonTrivialRuns, in.data, starts.data, long_lengths.data, found.data, count);
    show("starts", starts, first_of(found)), show("long lengths", long_lengths, first_of(found));
    WITH_SPACE(cub::DeviceSelect::UniqueByKey, in.data, weights.data, keys.data, first_weights.data, found.data, count);
    show("unique by key", first_weights, first_of(found));
}

int main() {
    for (int count : SIZES) {
        choose<short>(count), choose<float>(count);
        part_in_three(count);
        find_runs(count);
    }
}
