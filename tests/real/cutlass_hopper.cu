// CUTLASS's products for Hopper, whose warps copy by tensor maps for others that multiply.
#include <cutlass/cutlass.h>
#include <cutlass/gemm/device/gemm_universal_adapter.h>

#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

#include "corpus.h"

using namespace cute;
using cutlass::half_t;
using cutlass::arch::OpClassTensorOp;
using cutlass::arch::Sm90;
using Rows = cutlass::layout::RowMajor;
using Columns = cutlass::layout::ColumnMajor;
namespace gemm = cutlass::gemm;
namespace epilogue = cutlass::epilogue;

// No tile divides them.
const int M = 520, N = 264, K = 328;

template <class Tile, class Cluster, class Schedule, class EpilogueSchedule>
void multiply(const char *name) {
    using Epilogue =
        typename epilogue::collective::CollectiveBuilder<Sm90, OpClassTensorOp, Tile, Cluster,
                                                         epilogue::collective::EpilogueTileAuto, float, float, float,
                                                         Rows, 4, float, Rows, 4, EpilogueSchedule>::CollectiveOp;
    using Loop = typename gemm::collective::CollectiveBuilder<Sm90, OpClassTensorOp, half_t, Rows, 8, half_t, Columns,
                                                              8, float, Tile, Cluster, gemm::collective::StageCount<3>,
                                                              Schedule>::CollectiveOp;
    using Gemm = gemm::device::GemmUniversalAdapter<gemm::kernel::GemmUniversal<Shape<int, int, int>, Loop, Epilogue>>;

    Block<half_t> left(small_integers<half_t>(M * K, 1)), right(small_integers<half_t>(K * N, 2));
    Block<float> out(M * N);
    Stride<int64_t, _1, int64_t> by_depth{K, {}, 0}, by_width{N, {}, 0};
    typename Gemm::Arguments arguments{gemm::GemmUniversalMode::kGemm,
                                       {M, N, K},
                                       {left.data, by_depth, right.data, by_depth},
                                       {{1, 0}, out.data, by_width, out.data, by_width}};
    Block<char> space(Gemm::get_workspace_size(arguments));
    CHECK(Gemm().run(arguments, space.data));
    show(name, out);
}

int main() {
    using Alone = Shape<_1, _1, _1>;
    multiply<Shape<_64, _64, _64>, Alone, gemm::KernelTmaWarpSpecialized, epilogue::NoSmemWarpSpecialized>("one group");
    multiply<Shape<_64, _128, _64>, Alone, gemm::KernelTmaWarpSpecializedPingpong, epilogue::TmaWarpSpecialized>(
        "in turns");
    multiply<Shape<_128, _128, _64>, Shape<_2, _1, _1>, gemm::KernelTmaWarpSpecializedCooperative,
             epilogue::TmaWarpSpecializedCooperative>("in a cluster");
}
