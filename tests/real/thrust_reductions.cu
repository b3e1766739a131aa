// Thrust's reductions, searches and scans.
#include <thrust/count.h>
#include <thrust/equal.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/inner_product.h>
#include <thrust/logical.h>
#include <thrust/mismatch.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>
#include <thrust/transform_scan.h>
#include <thrust/unique.h>

#include "thrust_each.h"

int main() {
    VALUE(count, ALL(a), 2);
    VALUE(count_if, ALL(a), Below{1});
    VALUE(equal, ALL(a), b);
    VALUE(inner_product, ALL(a), b, 0);
    VALUE(all_of, ALL(a), Below{5});
    VALUE(any_of, ALL(a), Below{-3});
    VALUE(none_of, ALL(a), Below{-4});
    VALUE(is_partitioned, ALL(sorted), Below{0});
    VALUE(is_sorted, ALL(sorted));
    VALUE(reduce, ALL(a));
    VALUE(transform_reduce, ALL(a), Triple(), 0, Plus());
    VALUE(unique_count, ALL(a));
    PLACE(, a, min_element, ALL(a));
    PLACE(, a, max_element, ALL(a));
    PLACE(.second, a, minmax_element, ALL(a));
    PLACE(, sorted, find, ALL(sorted), 3);
    PLACE(, a, find_if, ALL(a), Below{-3});
    PLACE(, sorted, find_if_not, ALL(sorted), Below{4});
    PLACE(, a, is_sorted_until, ALL(a));
    PLACE(.first, a, mismatch, ALL(a), b);
    PLACE(, sorted, partition_point, ALL(sorted), Below{2});
    KEEPS(.second, more, reduce_by_key, ALL(a), b, out, more);
    WRITES(out, inclusive_scan, ALL(a), out);
    WRITES(out, exclusive_scan, ALL(a), out);
    WRITES(out, inclusive_scan_by_key, ALL(sorted), a, out);
    WRITES(out, exclusive_scan_by_key, ALL(sorted), a, out);
    WRITES(out, transform_inclusive_scan, ALL(a), out, Triple(), Plus());
    WRITES(out, transform_exclusive_scan, ALL(a), out, Triple(), 1, Plus());
}
