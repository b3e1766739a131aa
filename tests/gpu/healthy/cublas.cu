#include <cublas_v2.h>

#include <numeric>

#include "healthy.h"

const int N = 200, BATCH = 4;

int main() {
    const float one = 1, zero = 0;
    auto left = small_integers<float>(N * N, 1), right = small_integers<float>(N * N, 2);
    auto column = small_integers<float>(N, 3);
    auto expected = product(left, right, N);
    Block<float> a(left), b(right), x(column), c(N * N), batched(N * N), replayed(N * N), y(N);

    cudaStream_t stream;
    cublasHandle_t handle;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cublasCreate(&handle));
    CHECK(cublasSetStream(handle, stream));

    CHECK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, N, N, N, &one, a.data, N, b.data, N, &zero, c.data, N));
    compare("gemm", c.read(), expected);

    CHECK(cublasSgemv(handle, CUBLAS_OP_N, N, N, &one, a.data, N, x.data, 1, &zero, y.data, 1));
    compare("gemv", y.read(), product(left, column, N));

    float dot;
    CHECK(cublasSdot(handle, N * N, a.data, 1, b.data, 1, &dot));
    compare<float>("dot", {dot}, {std::inner_product(left.begin(), left.end(), right.begin(), zero)});

    CHECK(cublasGemmStridedBatchedEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, N, N / BATCH, N, &one, a.data, CUDA_R_32F, N, 0,
                                     b.data, CUDA_R_32F, N, N * N / BATCH, &zero, batched.data, CUDA_R_32F, N,
                                     N * N / BATCH, BATCH, CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_GEMM_DEFAULT));
    compare("batched", batched.read(), expected);

    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, N, N, N, &one, a.data, N, b.data, N, &zero, replayed.data, N));
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    for (int round = 0; round < 3; round++) CHECK(cudaGraphLaunch(executable, stream));
    compare("graph", replayed.read(), expected);

    CHECK(cudaGraphExecDestroy(executable));
    CHECK(cudaGraphDestroy(graph));
    CHECK(cublasDestroy(handle));
    CHECK(cudaStreamDestroy(stream));
}
