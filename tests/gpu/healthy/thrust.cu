#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

#include <algorithm>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/util_allocator.cuh>
#include <numeric>

#include "healthy.h"

const int N = 100003;

static std::vector<int> on_host(const thrust::device_vector<int> &values) {
    std::vector<int> copy(values.size());
    thrust::copy(values.begin(), values.end(), copy.begin());
    return copy;
}

static std::vector<int> running_sums(std::vector<int> values) {
    std::partial_sum(values.begin(), values.end(), values.begin());
    return values;
}

static void with_thrust(std::vector<int> host) {
    thrust::device_vector<int> values(host.begin(), host.end()), sums(N);
    compare<int>("reduce", {thrust::reduce(values.begin(), values.end())}, {running_sums(host).back()});

    thrust::inclusive_scan(values.begin(), values.end(), sums.begin());
    compare("scan", on_host(sums), running_sums(host));

    thrust::sort(values.begin(), values.end());
    std::sort(host.begin(), host.end());
    compare("sort", on_host(values), host);

    values.resize(thrust::unique(values.begin(), values.end()) - values.begin());
    host.erase(std::unique(host.begin(), host.end()), host.end());
    compare("unique", on_host(values), host);
}

static void with_cub(const std::vector<int> &host) {
    Block<int> values(host), sums(N), total(1);
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    void *scratch;
    size_t bytes = 0;

    cub::CachingDeviceAllocator pool;
    CHECK(cub::DeviceScan::InclusiveSum(nullptr, bytes, values.data, sums.data, N, stream));
    for (int round = 0; round < 3; round++) {
        CHECK(pool.DeviceAllocate(&scratch, bytes, stream));
        CHECK(cub::DeviceScan::InclusiveSum(scratch, bytes, values.data, sums.data, N, stream));
        CHECK(pool.DeviceFree(scratch));
    }
    compare("DeviceScan", sums.read(), running_sums(host));
    CHECK(pool.FreeAllCached());

    CHECK(cub::DeviceReduce::Sum(nullptr, bytes, values.data, total.data, N, stream));
    CHECK(cudaMallocAsync(&scratch, bytes, stream));
    CHECK(cub::DeviceReduce::Sum(scratch, bytes, values.data, total.data, N, stream));
    CHECK(cudaFreeAsync(scratch, stream));
    compare("DeviceReduce", total.read(), {running_sums(host).back()});
    CHECK(cudaStreamDestroy(stream));
}

int main() {
    with_thrust(small_integers<int>(N, 1));
    with_cub(small_integers<int>(N, 2));
}
