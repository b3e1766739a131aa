// CUTLASS's products without tensor maps: on plain cores, double-buffered, with asynchronous copies, and split in
// depth.
#include <cutlass/gemm/device/gemm.h>
#include <cutlass/gemm/device/gemm_splitk_parallel.h>

#include "corpus.h"

using cutlass::half_t;
using cutlass::arch::OpClassTensorOp;
using Rows = cutlass::layout::RowMajor;
using Columns = cutlass::layout::ColumnMajor;
namespace device = cutlass::gemm::device;

// No tile divides them.
enum { M = 200, N = 136, K = 168 };

template <class Gemm, class... More>
void multiply(const char *name, More... more) {
    using A = typename Gemm::ElementA;
    using C = typename Gemm::ElementC;
    Block<A> left(small_integers<A>(M * K, 1)), right(small_integers<A>(K * N, 2));
    Block<C> out(M * N);
    typename Gemm::Arguments arguments({M, N, K}, {left.data, K}, {right.data, K}, {out.data, N}, {out.data, N}, {1, 0},
                                       more...);
    Block<char> space(Gemm::get_workspace_size(arguments));
    CHECK(Gemm()(arguments, space.data));
    show(name, out);
}

template <class T, class Sum, class Arch>
using OnTensorCores = device::Gemm<T, Rows, T, Columns, Sum, Rows, Sum, OpClassTensorOp, Arch>;

int main() {
    multiply<device::Gemm<float, Rows, float, Columns, float, Rows>>("float");
    multiply<device::Gemm<double, Rows, double, Columns, double, Rows>>("double");
    multiply<OnTensorCores<half_t, float, cutlass::arch::Sm75>>("half in two buffers");
    multiply<OnTensorCores<half_t, float, cutlass::arch::Sm80>>("half in stages");
    multiply<device::GemmSplitKParallel<float, Rows, float, Columns, float, Rows>>("split in depth", 4);
}
