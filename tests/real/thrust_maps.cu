// Thrust's algorithms that treat each element by itself.
#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/fill.h>
#include <thrust/for_each.h>
#include <thrust/gather.h>
#include <thrust/generate.h>
#include <thrust/replace.h>
#include <thrust/reverse.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/swap.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>
#include <thrust/uninitialized_copy.h>
#include <thrust/uninitialized_fill.h>

#include "thrust_each.h"

struct Seven {
    __device__ int operator()() const { return 7; }
};

struct Negate {
    __device__ void operator()(int &value) const { value = -value; }
};

int main() {
    WRITES(out, adjacent_difference, ALL(a), out);
    WRITES(out, binary_search, ALL(sorted), ALL(a), out);
    WRITES(out, lower_bound, ALL(sorted), ALL(a), out);
    WRITES(out, upper_bound, ALL(sorted), ALL(a), out);
    PLACE(.second, sorted, equal_range, ALL(sorted), 1);
    WRITES(out, copy, ALL(a), out);
    WRITES(out, copy_n, a, n, out);
    WRITES(out, fill, ALL(out), 3);
    WRITES(out, fill_n, out, n, 4);
    WRITES(a, for_each, ALL(a), Negate());
    WRITES(a, for_each_n, a, n / 2, Negate());
    WRITES(out, gather, ALL(places), a, out);
    WRITES(b, gather_if, ALL(places), sorted, a, b, Below{1});
    WRITES(out, generate, ALL(out), Seven());
    WRITES(out, generate_n, out, n, Seven());
    WRITES(a, replace, ALL(a), 1, 9);
    WRITES(a, replace_if, ALL(a), Below{0}, 9);
    WRITES(out, replace_copy, ALL(a), out, 1, 9);
    WRITES(out, replace_copy_if, ALL(a), b, out, Below{0}, 9);
    WRITES(a, reverse, ALL(a));
    WRITES(out, reverse_copy, ALL(a), out);
    WRITES(out, scatter, ALL(a), places, out);
    WRITES(b, scatter_if, ALL(a), places, sorted, b, Below{1});
    WRITES(out, sequence, ALL(out), 5, 2);
    WRITES(b, swap_ranges, ALL(a), b);
    WRITES(out, tabulate, ALL(out), Triple());
    WRITES(out, transform, ALL(a), out, Triple());
    WRITES(out, transform, ALL(a), b, out, Minus());
    WRITES(b, transform_if, ALL(a), b, Triple(), Below{2});
    WRITES(out, uninitialized_copy, ALL(a), out);
    WRITES(out, uninitialized_copy_n, a, n, out);
    WRITES(out, uninitialized_fill, ALL(out), 6);
    WRITES(out, uninitialized_fill_n, out, n, 6);
}
