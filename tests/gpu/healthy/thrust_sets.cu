// Thrust's merges and operations on sorted sets.
#include <thrust/execution_policy.h>
#include <thrust/merge.h>
#include <thrust/set_operations.h>

#include "corpus.h"

// With repeats, and with gaps.
static std::vector<int> ascending(int count, unsigned seed) {
    std::vector<int> values = small_integers<int>(count, seed);
    int last = 0;
    for (int &value : values) value = last += std::max(value, 0);
    return values;
}

#define COMBINE(algorithm)                                                                          \
    do {                                                                                            \
        Block<int> out(left.count + right.count);                                                   \
        int *end = algorithm(thrust::device, left.data, left_end, right.data, right_end, out.data); \
        show(#algorithm, out, end - out.data);                                                      \
    } while (0)

#define COMBINE_BY_KEY(algorithm)                                                                      \
    do {                                                                                               \
        Block<int> keys(left.count + right.count);                                                     \
        Block<double> out(keys.count);                                                                 \
        auto ends = algorithm(thrust::device, left.data, left_end, right.data, right_end, values.data, \
                              values.data + left.count, keys.data, out.data);                          \
        show(#algorithm, out, ends.second - out.data);                                                 \
    } while (0)

int main() {
    for (int count : SIZES) {
        Block<int> left(ascending(count, 1)), right(ascending(count / 2 + 7, 2));
        Block<double> values(small_integers<double>(left.count + right.count, 3));
        int *left_end = left.data + left.count, *right_end = right.data + right.count;
        COMBINE(thrust::merge);
        COMBINE(thrust::set_union);
        COMBINE(thrust::set_intersection);
        COMBINE(thrust::set_difference);
        COMBINE(thrust::set_symmetric_difference);
        COMBINE_BY_KEY(thrust::merge_by_key);
        COMBINE_BY_KEY(thrust::set_union_by_key);
        COMBINE_BY_KEY(thrust::set_difference_by_key);
    }
}
