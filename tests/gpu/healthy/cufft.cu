#include <cufft.h>

#include <numeric>

#include "healthy.h"

const int BATCH = 4, ROWS = 48, COLUMNS = 64;

template <class T>
static std::vector<T> divided(std::vector<T> values, int by) {
    for (T &value : values) value /= by;
    return values;
}

static void real_round_trip(int n) {
    auto host = small_integers<double>(n * BATCH, n);
    Block<double> signal(host), back(n * BATCH);
    Block<cufftDoubleComplex> spectrum((n / 2 + 1) * BATCH);
    cufftHandle forward, inverse;
    CHECK(cufftPlan1d(&forward, n, CUFFT_D2Z, BATCH));
    CHECK(cufftPlan1d(&inverse, n, CUFFT_Z2D, BATCH));

    CHECK(cufftExecD2Z(forward, signal.data, spectrum.data));
    compare<double>("sum", {spectrum.read()[0].x}, {std::accumulate(host.begin(), host.begin() + n, 0.0)});
    CHECK(cufftExecZ2D(inverse, spectrum.data, back.data));
    compare("real", divided(back.read(), n), host);

    CHECK(cufftDestroy(forward));
    CHECK(cufftDestroy(inverse));
}

static void plane_in_place() {
    auto host = small_integers<float>(2 * ROWS * COLUMNS, 1);
    Block<float> plane(host);
    auto *values = reinterpret_cast<cufftComplex *>(plane.data);
    cudaStream_t stream;
    cufftHandle plan;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cufftPlan2d(&plan, ROWS, COLUMNS, CUFFT_C2C));
    CHECK(cufftSetStream(plan, stream));

    CHECK(cufftExecC2C(plan, values, values, CUFFT_FORWARD));
    CHECK(cufftExecC2C(plan, values, values, CUFFT_INVERSE));
    compare("plane", divided(plane.read(), ROWS * COLUMNS), host);

    CHECK(cufftDestroy(plan));
    CHECK(cudaStreamDestroy(stream));
}

int main() {
    // A power of two, a product of small primes and a large prime each take another algorithm.
    for (int n : {4096, 1000, 1009}) real_round_trip(n);
    plane_in_place();
}
