#include <cusparse.h>

#include "healthy.h"

const int N = 300, COLUMNS = 8;
const float ONE = 1, ZERO = 0;
const cusparseOperation_t AS_IT_IS = CUSPARSE_OPERATION_NON_TRANSPOSE;

using Values = std::vector<float>;

static void times_vector(cusparseHandle_t handle, cusparseSpMatDescr_t a, const Values &dense) {
    Values host = small_integers<float>(N, 2);
    Block<float> in(host), out(Values(N, 0));
    cusparseDnVecDescr_t x, y;
    CHECK(cusparseCreateDnVec(&x, N, in.data, CUDA_R_32F));
    CHECK(cusparseCreateDnVec(&y, N, out.data, CUDA_R_32F));
    size_t bytes;
    CHECK(
        cusparseSpMV_bufferSize(handle, AS_IT_IS, &ONE, a, x, &ZERO, y, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, &bytes));
    Block<char> work(bytes);
    CHECK(cusparseSpMV(handle, AS_IT_IS, &ONE, a, x, &ZERO, y, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, work.data));
    compare("SpMV", out.read(), product(dense, host, N));
    CHECK(cusparseDestroyDnVec(x));
    CHECK(cusparseDestroyDnVec(y));
}

static void times_matrix(cusparseHandle_t handle, cusparseSpMatDescr_t a, const Values &dense) {
    Values host = small_integers<float>(N * COLUMNS, 3);
    Block<float> in(host), out(Values(N * COLUMNS, 0));
    cusparseDnMatDescr_t b, c;
    CHECK(cusparseCreateDnMat(&b, N, COLUMNS, N, in.data, CUDA_R_32F, CUSPARSE_ORDER_COL));
    CHECK(cusparseCreateDnMat(&c, N, COLUMNS, N, out.data, CUDA_R_32F, CUSPARSE_ORDER_COL));
    size_t bytes;
    CHECK(cusparseSpMM_bufferSize(handle, AS_IT_IS, AS_IT_IS, &ONE, a, b, &ZERO, c, CUDA_R_32F,
                                  CUSPARSE_SPMM_ALG_DEFAULT, &bytes));
    Block<char> work(bytes);
    CHECK(cusparseSpMM(handle, AS_IT_IS, AS_IT_IS, &ONE, a, b, &ZERO, c, CUDA_R_32F, CUSPARSE_SPMM_ALG_DEFAULT,
                       work.data));
    compare("SpMM", out.read(), product(dense, host, N));
    CHECK(cusparseDestroyDnMat(b));
    CHECK(cusparseDestroyDnMat(c));
}

int main() {
    Values dense = small_integers<float>(N * N, 1), kept;
    std::vector<int> row_starts{0}, kept_columns;
    for (int row = 0; row < N; row++) {
        for (int column = 0; column < N; column++) {
            float &value = dense[column * N + row];
            if (std::fabs(value) < 4) value = 0;
            if (value == 0) continue;
            kept.push_back(value);
            kept_columns.push_back(column);
        }
        row_starts.push_back(kept.size());
    }
    Block<float> values(kept);
    Block<int> starts(row_starts), columns(kept_columns);

    cusparseHandle_t handle;
    cusparseSpMatDescr_t a;
    CHECK(cusparseCreate(&handle));
    CHECK(cusparseCreateCsr(&a, N, N, values.count, starts.data, columns.data, values.data, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    times_vector(handle, a, dense);
    times_matrix(handle, a, dense);
    CHECK(cusparseDestroySpMat(a));
    CHECK(cusparseDestroy(handle));
}
