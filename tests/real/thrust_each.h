// Runs one algorithm of Thrust's on fresh arrays.
#pragma once

#include <thrust/execution_policy.h>

#include "corpus.h"

// `sorted` ascends, and `places` is a permutation. `out` and `more` start unwritten.
struct Arrays {
    const int n;
    Block<int> a, b, sorted, places, out, more;

    explicit Arrays(int n)
        : n(n),
          a(small_integers<int>(n, 1)),
          b(small_integers<int>(n, 2)),
          sorted(ascending(n)),
          places(backwards(n)),
          out(2 * n),
          more(2 * n) {}

    static std::vector<int> ascending(int n) {
        std::vector<int> values = small_integers<int>(n, 3);
        std::sort(values.begin(), values.end());
        return values;
    }

    static std::vector<int> backwards(int n) {
        std::vector<int> values(n);
        for (int i = 0; i < n; i++) values[i] = n - 1 - i;
        return values;
    }
};

#define ALL(array) array, array + n

#define WITH_ARRAYS(...)                                                                                \
    for (int count : SIZES) {                                                                           \
        Arrays arrays(count);                                                                           \
        [[maybe_unused]] int n = count, *a = arrays.a.data, *b = arrays.b.data, *out = arrays.out.data; \
        [[maybe_unused]] int *sorted = arrays.sorted.data, *places = arrays.places.data;                \
        [[maybe_unused]] int *more = arrays.more.data;                                                  \
        __VA_ARGS__;                                                                                    \
    }

#define THRUST(algorithm, ...) thrust::algorithm(thrust::device, __VA_ARGS__)

// It gives a number, or a place in an array.
#define VALUE(algorithm, ...) WITH_ARRAYS(printf(#algorithm " %d\n", int(THRUST(algorithm, __VA_ARGS__))))
#define PLACE(member, array, algorithm, ...) \
    WITH_ARRAYS(printf(#algorithm " %d\n", int(THRUST(algorithm, __VA_ARGS__) member - array)))

// It writes n elements of that array, or up to the end that it returns.
#define WRITES(array, algorithm, ...) WITH_ARRAYS(THRUST(algorithm, __VA_ARGS__), show(#algorithm, arrays.array, n))
#define KEEPS(member, array, algorithm, ...) \
    WITH_ARRAYS(show(#algorithm, arrays.array, THRUST(algorithm, __VA_ARGS__) member - array))

struct Triple {
    __host__ __device__ int operator()(int value) const { return value % 1000 * 3; }
};
