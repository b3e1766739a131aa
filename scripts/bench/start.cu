// A short program with many kernels, whose whole run bench.py times.
#include <thrust/device_vector.h>
#include <thrust/random.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

struct random_at {
    __device__ int operator()(int index) const { return thrust::minstd_rand(index + 1)() % 1000; }
};

int main() {
    thrust::device_vector<int> keys(1 << 20), ones(keys.size(), 1), distinct(1000), counts(1000);
    thrust::tabulate(keys.begin(), keys.end(), random_at());
    thrust::sort(keys.begin(), keys.end());
    thrust::reduce_by_key(keys.begin(), keys.end(), ones.begin(), distinct.begin(), counts.begin());
    thrust::inclusive_scan(counts.begin(), counts.end(), counts.begin());
    keys.erase(thrust::unique(keys.begin(), keys.end()), keys.end());
    return counts.back() != thrust::reduce(ones.begin(), ones.end()) || keys != distinct;
}
