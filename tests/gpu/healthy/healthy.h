// Correct programs, one for each library. Each compares its results with the host's, and prints their checksums.
#pragma once

#include <cuda_runtime.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

// Success is 0 in each of the libraries.
#define CHECK(call) check(int(call), #call, __LINE__)

inline void check(int code, const char *call, int line) {
    if (code == 0) return;
    fprintf(stderr, "line %d: %s gave %d\n", line, call, code);
    exit(1);
}

template <class T>
struct Block {
    T *data = nullptr;
    const size_t count;

    explicit Block(size_t count) : count(count) { CHECK(cudaMalloc(&data, count * sizeof(T))); }

    // A copy from pageable memory can return before it has arrived.
    explicit Block(const std::vector<T> &values) : Block(values.size()) {
        CHECK(cudaMemcpy(data, values.data(), count * sizeof(T), cudaMemcpyHostToDevice));
        CHECK(cudaDeviceSynchronize());
    }

    Block(const Block &) = delete;
    ~Block() { CHECK(cudaFree(data)); }

    std::vector<T> read() const {
        std::vector<T> values(count);
        CHECK(cudaDeviceSynchronize());
        CHECK(cudaMemcpy(values.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost));
        return values;
    }
};

// From -4 to 4, so that sums of products are exact in any order.
template <class T>
std::vector<T> small_integers(size_t count, unsigned seed) {
    std::vector<T> values(count);
    for (T &value : values) {
        seed = seed * 1664525 + 1013904223;
        value = T(int((seed >> 16) % 9) - 4);
    }
    return values;
}

// Of a square matrix and any number of columns, all in column-major order.
template <class T>
std::vector<T> product(const std::vector<T> &matrix, const std::vector<T> &columns, size_t n) {
    std::vector<T> result(columns.size());
    for (size_t at = 0; at < result.size(); at++) {
        for (size_t k = 0; k < n; k++) result[at] += matrix[k * n + at % n] * columns[at / n * n + k];
    }
    return result;
}

// The expected values are whole numbers, so rounding hides a library's choice of algorithm.
template <class T>
void compare(const char *name, const std::vector<T> &actual, const std::vector<T> &expected) {
    CHECK(actual.size() != expected.size());
    long long checksum = 0;
    for (size_t i = 0; i < actual.size(); i++) {
        if (!(std::fabs(double(actual[i]) - double(expected[i])) < 0.01)) {
            fprintf(stderr, "%s: element %zu is %g, not %g\n", name, i, double(actual[i]), double(expected[i]));
            exit(1);
        }
        checksum += std::llround(double(actual[i])) * (long long)(i % 251 + 1);
    }
    printf("%s %lld\n", name, checksum);
}
