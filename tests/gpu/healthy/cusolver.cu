#include <cusolverDn.h>

#include <numeric>

#include "healthy.h"

const int N = 100, DIAGONAL = 5 * N;
const cublasFillMode_t LOWER = CUBLAS_FILL_MODE_LOWER;

using Values = std::vector<double>;

// It is symmetric, and its diagonal outweighs the rest of each row.
static Values positive_definite() {
    Values matrix = small_integers<double>(N * N, 1);
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < i; j++) matrix[i * N + j] = matrix[j * N + i];
        matrix[i * N + i] = DIAGONAL;
    }
    return matrix;
}

static void lu(cusolverDnHandle_t handle, const Values &matrix, const Values &solution) {
    Block<double> a(matrix), b(product(matrix, solution, N));
    Block<int> pivots(N), info(1);
    int size;
    CHECK(cusolverDnDgetrf_bufferSize(handle, N, N, a.data, N, &size));
    Block<double> work(size);
    CHECK(cusolverDnDgetrf(handle, N, N, a.data, N, work.data, pivots.data, info.data));
    CHECK(info.read()[0]);
    CHECK(cusolverDnDgetrs(handle, CUBLAS_OP_N, N, 1, a.data, N, pivots.data, b.data, N, info.data));
    compare("lu", b.read(), solution);
}

static void cholesky(cusolverDnHandle_t handle, const Values &matrix, const Values &solution) {
    Block<double> a(matrix), b(product(matrix, solution, N));
    Block<int> info(1);
    int size;
    CHECK(cusolverDnDpotrf_bufferSize(handle, LOWER, N, a.data, N, &size));
    Block<double> work(size);
    CHECK(cusolverDnDpotrf(handle, LOWER, N, a.data, N, work.data, size, info.data));
    CHECK(info.read()[0]);
    CHECK(cusolverDnDpotrs(handle, LOWER, N, 1, a.data, N, b.data, N, info.data));
    compare("cholesky", b.read(), solution);
}

// The eigenvalues add up to the trace.
static void eigenvalues(cusolverDnHandle_t handle, const Values &matrix) {
    Block<double> a(matrix), w(N);
    Block<int> info(1);
    int size;
    CHECK(cusolverDnDsyevd_bufferSize(handle, CUSOLVER_EIG_MODE_VECTOR, LOWER, N, a.data, N, w.data, &size));
    Block<double> work(size);
    CHECK(cusolverDnDsyevd(handle, CUSOLVER_EIG_MODE_VECTOR, LOWER, N, a.data, N, w.data, work.data, size, info.data));
    CHECK(info.read()[0]);
    Values found = w.read();
    compare<double>("eigenvalues", {std::accumulate(found.begin(), found.end(), 0.0)}, {N * DIAGONAL});
}

int main() {
    Values matrix = positive_definite(), solution = small_integers<double>(N, 2);
    cusolverDnHandle_t handle;
    CHECK(cusolverDnCreate(&handle));
    lu(handle, matrix, solution);
    cholesky(handle, matrix, solution);
    eigenvalues(handle, matrix);
    CHECK(cusolverDnDestroy(handle));
}
