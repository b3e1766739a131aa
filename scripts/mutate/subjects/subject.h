// What the subjects of ../mutate.py share. Each is a whole program, which prints whether its result is right.
#pragma once

#include <cmath>
#include <cstdio>
#include <vector>

// Whole numbers below the limit, so that sums of floats are exact.
template <class T>
std::vector<T> numbers(int count, int limit) {
    std::vector<T> values(count);
    unsigned state = count;
    for (T &value : values) value = ((state = state * 1664525 + 1013904223) >> 16) % limit;
    return values;
}

template <class T>
void verify(const T *results, const std::vector<T> &expected) {
    bool is_right = true;
    for (T each : expected) is_right &= std::fabs(double(*results++) - each) <= 1e-4 * std::fabs(each);
    puts(is_right ? "right" : "wrong");
}

inline int blocks_for(int count, int threads) { return (count + threads - 1) / threads; }
