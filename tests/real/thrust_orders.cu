// Thrust's sorts and shuffles, and the operations on sets that tests/gpu/healthy leaves out.
#include <thrust/random.h>
#include <thrust/set_operations.h>
#include <thrust/shuffle.h>
#include <thrust/sort.h>

#include "thrust_each.h"

int main() {
    WRITES(a, sort, ALL(a));
    WRITES(a, stable_sort, ALL(a), Less());
    WRITES(a, sort_by_key, ALL(a), places);
    WRITES(places, stable_sort_by_key, ALL(a), places);
    WRITES(places, shuffle, ALL(places), thrust::default_random_engine(1));
    WRITES(out, shuffle_copy, ALL(places), out, thrust::default_random_engine(2));
    KEEPS(.second, more, set_intersection_by_key, ALL(sorted), sorted + n / 2, sorted + n, a, out, more);
    KEEPS(.second, more, set_symmetric_difference_by_key, ALL(sorted), sorted + n / 2, sorted + n, a, b, out, more);
}
