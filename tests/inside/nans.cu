// Kernels that make a NaN, and kernels that only pass one on.
// check: nancheck
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>

#include "inside.h"

// Ones, but for one element.
template <class T>
static T *ones_and(T odd) {
    T values[64];
    for (T &value : values) value = T(1.0f);
    values[37] = odd;
    return on_gpu(values, 64);
}

template <class T>
static T *new_results() {
    return (T *)new_floats(64 * sizeof(T) / sizeof(float));
}

template <class T>
__global__ void divide(T *out, const T *data) {
    out[threadIdx.x] = data[threadIdx.x] / (data[threadIdx.x] + data[threadIdx.x]);  // here: divide
}

__global__ void add_one(float *out, const float *data) { out[threadIdx.x] = data[63 - threadIdx.x] + 1; }

CASE(zero_by_zero_and_passed_on) {
    float *first = new_floats(), *second = new_floats();
    // finds nan global write of 4 in divide: stored a NaN
    divide<<<1, 64>>>(first, ones_and(wrong ? 0.0f : 2.0f));
    add_one<<<1, 64>>>(second, first);
    add_one<<<1, 64>>>(first, second);
}

CASE(zero_by_zero_in_double) {
    // finds nan global write of 8 in divide: stored a NaN
    divide<<<1, 64>>>(new_results<double>(), ones_and(wrong ? 0.0 : 2.0));
}

template <class T>
__global__ void subtract(T *out, const T *left, const T *right) {
    out[threadIdx.x] = left[threadIdx.x] - right[threadIdx.x];  // here: subtract
}

CASE(difference_of_infinities) {
    // finds nan global write of 4 in subtract: stored a NaN
    subtract<<<1, 64>>>(new_floats(), ones_and(INFINITY), ones_and(wrong ? INFINITY : -INFINITY));
}

CASE(difference_of_infinities_in_half) {
    __half *left = ones_and<__half>(INFINITY), *right = ones_and<__half>(wrong ? INFINITY : -INFINITY);
    // finds nan global write of 2 in subtract: stored a NaN
    subtract<<<1, 64>>>(new_results<__half>(), left, right);
}

CASE(difference_of_infinities_in_the_upper_of_two_halves) {
    __half *left = ones_and<__half>(INFINITY), *right = ones_and<__half>(wrong ? INFINITY : -INFINITY);
    // finds nan global write of 4 in subtract: stored a NaN
    subtract<<<1, 32>>>(new_results<__half2>(), (__half2 *)left, (__half2 *)right);
}

CASE(difference_of_infinities_in_bfloat16) {
    __nv_bfloat16 *left = ones_and<__nv_bfloat16>(INFINITY);
    __nv_bfloat16 *right = ones_and<__nv_bfloat16>(wrong ? INFINITY : -INFINITY);
    // finds nan global write of 2 in subtract: stored a NaN
    subtract<<<1, 64>>>(new_results<__nv_bfloat16>(), left, right);
}

template <class T>
__global__ void root(T *out, const float *data) {
    out[threadIdx.x] = T(sqrtf(data[threadIdx.x]));  // here: root
}

CASE(root_of_a_negative_number) {
    // finds nan global write of 4 in root: stored a NaN
    root<<<1, 64>>>(new_floats(), ones_and(wrong ? -4.0f : 4.0f));
}

CASE(root_that_is_narrowed_to_half) {
    // finds nan global write of 2 in root: stored a NaN
    root<<<1, 64>>>(new_results<__half>(), ones_and(wrong ? -4.0f : 4.0f));
}

// As a half, the bits of the fixed twin's result would be a NaN.
CASE(root_that_is_narrowed_to_bfloat16) {
    // finds nan global write of 2 in root: stored a NaN
    root<<<1, 64>>>(new_results<__nv_bfloat16>(), ones_and(wrong ? -4.0f : INFINITY));
}

template <class T>
__global__ void logarithm(T *out, const T *data) {
    out[threadIdx.x] = log(data[threadIdx.x]);  // here: logarithm
}

CASE(logarithm_of_a_negative_number) {
    // finds nan global write of 4 in logarithm: stored a NaN
    logarithm<<<1, 64>>>(new_floats(), ones_and(wrong ? -1.0f : 0.0f));
}

CASE(logarithm_of_a_negative_double) {
    // finds nan global write of 8 in logarithm: stored a NaN
    logarithm<<<1, 64>>>(new_results<double>(), ones_and(wrong ? -1.0 : 0.0));
}

__global__ void roots_of_vector(float4 *out, const float4 *data) {
    float4 own = data[threadIdx.x], roots = {sqrtf(own.x), sqrtf(own.y), sqrtf(own.z), sqrtf(own.w)};
    out[threadIdx.x] = roots;  // here: roots_of_vector
}

CASE(one_part_of_a_vector) {
    // finds nan global write in roots_of_vector: stored a NaN
    roots_of_vector<<<1, 16>>>((float4 *)new_floats(), (float4 *)ones_and(wrong ? -4.0f : 4.0f));
}

__global__ void add_roots_by_shuffles(float *out, const float *data) {
    float sum = sqrtf(data[threadIdx.x]);
    for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
    if (threadIdx.x % 32 == 0) out[threadIdx.x / 32] = sum;  // here: add_roots_by_shuffles
}

CASE(made_by_another_lane) {
    // finds nan global write of 4 in add_roots_by_shuffles: stored a NaN
    add_roots_by_shuffles<<<1, 64>>>(new_floats(), ones_and(wrong ? -4.0f : 4.0f));
}

CASE(loaded_by_another_lane) { add_roots_by_shuffles<<<1, 64>>>(new_floats(), ones_and(NAN)); }

__global__ void add_roots_in_shared(float *out, const float *data) {
    __shared__ float partial[64];
    partial[threadIdx.x] = sqrtf(data[threadIdx.x]);
    for (int width = 32; width > 0; width /= 2) {
        __syncthreads();
        if (threadIdx.x < width) partial[threadIdx.x] += partial[threadIdx.x + width];
    }
    if (threadIdx.x == 0) *out = partial[0];  // here: add_roots_in_shared
}

CASE(made_by_another_warp) {
    // finds nan global write of 4 in add_roots_in_shared: stored a NaN
    add_roots_in_shared<<<1, 64>>>(new_floats(), ones_and(wrong ? -4.0f : 4.0f));
}

CASE(loaded_by_another_warp) { add_roots_in_shared<<<1, 64>>>(new_floats(), ones_and(NAN)); }

__global__ void add_roots_atomically(float *out, const float *data) {
    atomicAdd(out, sqrtf(data[threadIdx.x]));  // here: add_roots_atomically
}

CASE(added_atomically) {
    // finds nan global atomic of 4 in add_roots_atomically: stored a NaN
    add_roots_atomically<<<1, 64>>>(new_floats(), ones_and(wrong ? -4.0f : 4.0f));
}

CASE(passed_on_from_the_host) {
    add_one<<<1, 64>>>(new_floats(), ones_and(NAN));
    divide<<<1, 64>>>(new_results<double>(), ones_and<double>(NAN));
    subtract<<<1, 64>>>(new_results<__half>(), ones_and<__half>(NAN), ones_and<__half>(1.0f));
    root<<<1, 64>>>(new_results<__nv_bfloat16>(), ones_and(NAN));
}

__global__ void scale(float *out, const float *data, float factor) { out[threadIdx.x] = factor * data[threadIdx.x]; }

CASE(passed_on_from_an_argument) { scale<<<1, 64>>>(new_floats(), ones_and(2.0f), NAN); }

__global__ void root_or_zero(float *out, const float *data) {
    float value = sqrtf(data[threadIdx.x]);
    out[threadIdx.x] = isnan(value) ? 0 : value;
}

CASE(replaced_before_the_store) { root_or_zero<<<1, 64>>>(new_floats(), ones_and(-4.0f)); }

template <class T>
__global__ void count_down(T *out, const float *data) {
    out[threadIdx.x] = T(-data[threadIdx.x]) - T(threadIdx.x);
}

CASE(integers_that_look_like_one) {
    count_down<<<1, 64>>>(new_results<short>(), ones_and(2.0f));
    count_down<<<1, 64>>>(new_results<int>(), ones_and(2.0f));
    count_down<<<1, 64>>>(new_results<long>(), ones_and(2.0f));
}

template <class T>
__global__ void root_or_marker(T *out, const T *data, T least) {
    T value = data[threadIdx.x];
    out[threadIdx.x] = value < least ? T(NAN) : sqrt(value);  // here: root_or_marker
}

CASE(beside_a_constant_one) {
    // finds nan global write of 4 in root_or_marker: NaN
    root_or_marker<<<1, 64>>>(new_floats(), ones_and(-4.0f), wrong ? -5.0f : 0.0f);
}

CASE(beside_a_constant_double) {
    // finds nan global write of 8 in root_or_marker: NaN
    root_or_marker<<<1, 64>>>(new_results<double>(), ones_and(-4.0), wrong ? -5.0 : 0.0);
}
