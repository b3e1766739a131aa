// For the programs that hunt false alarms of the checks inside kernels. Their outputs and their scratch space start
// unwritten, their sizes leave partial tiles, and only their runs are compared.
#pragma once

#include <algorithm>

#include "healthy.h"

const int SIZES[] = {1, 131, 4099, 100003};

template <class T>
T first_of(const Block<T> &block) {
    T value;
    CHECK(cudaMemcpy(&value, block.data, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

// The rest of the block can be unwritten.
template <class T>
void show(const char *name, const Block<T> &block, size_t count) {
    std::vector<T> values(count);
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpy(values.data(), block.data, count * sizeof(T), cudaMemcpyDeviceToHost));
    compare(name, values, values);
}

template <class T>
void show(const char *name, const Block<T> &block) {
    show(name, block, block.count);
}

// CUB is first asked how much space it needs.
#define WITH_SPACE(algorithm, ...)                        \
    do {                                                  \
        size_t bytes = 0;                                 \
        CHECK(algorithm(nullptr, bytes, __VA_ARGS__));    \
        Block<char> space(bytes);                         \
        CHECK(algorithm(space.data, bytes, __VA_ARGS__)); \
        CHECK(cudaDeviceSynchronize());                   \
    } while (0)

// The starts of segments that are empty, short and long, and the end of the last.
inline std::vector<int> segment_starts(int count) {
    std::vector<int> starts = {0};
    for (int i = 0; starts.back() < count; i++)
        starts.push_back(std::min(count, starts.back() + (i % 200 == 199 ? 9001 : i * i % 97)));
    return starts;
}

struct Less {
    template <class T>
    __host__ __device__ bool operator()(T left, T right) const {
        return left < right;
    }
};

struct Plus {
    template <class T>
    __host__ __device__ T operator()(T left, T right) const {
        return left + right;
    }
};

struct Minus {
    template <class T>
    __host__ __device__ T operator()(T left, T right) const {
        return left - right;
    }
};

struct Differ {
    __host__ __device__ bool operator()(int left, int right) const { return left != right; }
};

struct Below {
    int limit;
    __host__ __device__ bool operator()(int value) const { return value < limit; }
};
