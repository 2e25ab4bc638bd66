// CUTLASS's Hopper GEMM, in a few configurations. `-DGROUP=n` chooses which are compiled.
//
// Each has a function that runs CUTLASS's own host code, and gives the launch that it would make.
#include <cutlass/cutlass.h>
#include <cutlass/device_kernel.h>

#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
#include <cutlass/gemm/kernel/tile_scheduler.hpp>

using namespace cute;
using Rows = cutlass::layout::RowMajor;
using Columns = cutlass::layout::ColumnMajor;
namespace gemm = cutlass::gemm;
namespace epilogue = cutlass::epilogue;

// D = A B, where A is m by k, B is k by n, and D has rows of n.
struct Problem {
    void *a, *b, *d;
    int m, n, k, multiprocessors;
};

struct Plan {
    const char* kernel;
    dim3 grid, block, cluster;
    unsigned stages;
    size_t shared_bytes;
    unsigned char parameters[4096];
};

// The caller encodes the tensor maps that CUTLASS asks the driver for.
using Encode = bool (*)(CUtensorMap*, const int* codes, unsigned rank, void* address,
                        const cuuint64_t* const* tensor, const cuuint32_t* const* box);
static thread_local Encode encode;
static thread_local bool has_failed;

CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType element, cuuint32_t rank, void* address,
                                const cuuint64_t* extents, const cuuint64_t* strides, const cuuint32_t* box_extents,
                                const cuuint32_t* element_strides, CUtensorMapInterleave interleave,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                                CUtensorMapFloatOOBfill fill) {
    const int codes[] = {element, interleave, swizzle, promotion, fill};
    const cuuint64_t* tensor[] = {extents, strides};
    const cuuint32_t* box[] = {box_extents, element_strides};
    if (encode(map, codes, rank, address, tensor, box)) return CUDA_SUCCESS;
    has_failed = true;
    return CUDA_ERROR_INVALID_VALUE;
}

// It has as many stages as fit in shared memory, less `unused` KiB. With few, a small product uses each several times.
template <class Factor, class LayoutA, class LayoutB, class Result, class Tile, class Cluster,
          class Schedule, class EpilogueSchedule, int unused = 0>
bool plan(const Problem& problem, Plan& plan) {
    using Hopper = cutlass::arch::Sm90;
    using TensorCores = cutlass::arch::OpClassTensorOp;
    constexpr int factors = 16 / sizeof(Factor), results = 16 / sizeof(Result);
    using Epilogue = typename epilogue::collective::CollectiveBuilder<
        Hopper, TensorCores, Tile, Cluster, epilogue::collective::EpilogueTileAuto, float, float,
        void, Rows, results, Result, Rows, results, EpilogueSchedule>::CollectiveOp;
    using Stages = gemm::collective::StageCountAutoCarveout<sizeof(typename Epilogue::SharedStorage) + unused * 1024>;
    using MainLoop = typename gemm::collective::CollectiveBuilder<
        Hopper, TensorCores, Factor, LayoutA, factors, Factor, LayoutB, factors, float, Tile,
        Cluster, Stages, Schedule>::CollectiveOp;
    using Kernel = gemm::kernel::GemmUniversal<Shape<int, int, int>, MainLoop, Epilogue>;

    // The stride that is not 1 is the extent of the contiguous axis.
    auto dense = [](auto stride, int rows, int columns) {
        if constexpr (is_static_v<remove_cvref_t<decltype(get<1>(stride))>>) get<0>(stride) = columns;
        else get<1>(stride) = rows;
        return stride;
    };
    auto [a, b, d, m, n, k, multiprocessors] = problem;
    typename Kernel::Arguments arguments{};
    arguments.mode = gemm::GemmUniversalMode::kGemm;
    arguments.problem_shape = {m, n, k};
    arguments.mainloop.ptr_A = static_cast<Factor*>(a);
    arguments.mainloop.ptr_B = static_cast<Factor*>(b);
    arguments.mainloop.dA = dense(typename Kernel::StrideA{}, m, k);
    arguments.mainloop.dB = dense(typename Kernel::StrideB{}, n, k);
    arguments.epilogue.ptr_D = static_cast<Result*>(d);
    arguments.epilogue.dD = dense(typename Kernel::StrideD{}, m, n);
    arguments.hw_info.sm_count = multiprocessors;
    if (!Kernel::can_implement(arguments) || Kernel::get_workspace_size(arguments) != 0) return false;

    auto parameters = Kernel::to_underlying_arguments(arguments, nullptr);
    static_assert(sizeof parameters <= sizeof plan.parameters);
    memcpy(plan.parameters, &parameters, sizeof parameters);
    plan.grid = Kernel::get_grid_shape(parameters);
    plan.block = Kernel::get_block_shape();
    plan.cluster = dim3(size<0>(Cluster{}), size<1>(Cluster{}), 1);
    plan.stages = MainLoop::DispatchPolicy::Stages;
    plan.shared_bytes = Kernel::SharedStorageSize;
    // `runtime.cpp` gives a kernel's name for its handle.
    __cudaGetKernel((cudaKernel_t*)&plan.kernel, (const void*)cutlass::device_kernel<Kernel>);
    return !has_failed;
}

#define PRODUCT(name, ...)                                                   \
    extern "C" bool name(const Problem* problem, Encode given, Plan* out) {  \
        encode = given, has_failed = false;                                  \
        return plan<__VA_ARGS__>(*problem, *out);                            \
    }

#if GROUP == 0
PRODUCT(cooperative_bf16, bfloat16_t, Rows, Columns, bfloat16_t, Shape<_128, _256, _64>, Shape<_2, _1, _1>,
        gemm::KernelTmaWarpSpecializedCooperative, epilogue::TmaWarpSpecializedCooperative)
#else
// Both factors are transposed by `wgmma`, and the two consumers take turns.
PRODUCT(pingpong_f16, half_t, Columns, Rows, float, Shape<_64, _128, _32>, Shape<_1, _2, _1>,
        gemm::KernelTmaWarpSpecializedPingpong, epilogue::TmaWarpSpecialized, 160)
// `wgmma` cannot transpose tf32, so A goes through registers.
PRODUCT(registers_tf32, tfloat32_t, Columns, Columns, float, Shape<_64, _64, _32>, Shape<_1, _1, _1>,
        gemm::KernelTmaWarpSpecialized, epilogue::NoSmemWarpSpecialized, 170)
PRODUCT(plain_e4m3, float_e4m3_t, Rows, Columns, float, Shape<_64, _32, _64>, Shape<_2, _2, _1>,
        gemm::KernelTmaWarpSpecialized, epilogue::NoSmemWarpSpecialized, 200)
#endif
