// Thrust's algorithms that keep some elements, or part them.
#include <thrust/copy.h>
#include <thrust/partition.h>
#include <thrust/remove.h>
#include <thrust/unique.h>

#include "thrust_each.h"

int main() {
    KEEPS(, out, copy_if, ALL(a), out, Below{1});
    KEEPS(, out, copy_if, ALL(a), b, out, Below{1});
    KEEPS(, a, partition, ALL(a), Below{1});
    KEEPS(, a, stable_partition, ALL(a), Below{1});
    KEEPS(.second, more, partition_copy, ALL(a), out, more, Below{1});
    KEEPS(.first, out, stable_partition_copy, ALL(a), out, more, Below{1});
    KEEPS(, a, remove, ALL(a), 2);
    KEEPS(, a, remove_if, ALL(a), Below{0});
    KEEPS(, out, remove_copy, ALL(a), out, 2);
    KEEPS(, out, remove_copy_if, ALL(a), out, Below{0});
    KEEPS(, a, unique, ALL(a));
    KEEPS(, out, unique_copy, ALL(a), out);
    KEEPS(.second, b, unique_by_key, ALL(a), b);
    KEEPS(.second, more, unique_by_key_copy, ALL(a), b, out, more);
}
