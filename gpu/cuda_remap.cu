#include "gpu/cuda_kernels.h"
#include "runtime/remap_unit.h"

#include <selvedge/detail/gpu_block.cuh>

namespace
{

using slv_gpu::block_threads;

struct remap_launch : slv_remap {
    uint64_t *stamps;
};

/* A thread block takes a strip, which the compiler has kept small. */
template <slv_remap_kind Kind> __global__ void run_remap(const __grid_constant__ remap_launch all)
{
    slv_gpu::follow_previous_launch();
    slv_gpu::stamp_start(all.stamps);
    const slv_strip strip = all.strips[blockIdx.x];
    const double weight = slv_remap_weight(&all);
    const unsigned width = slv_units_along(&all, &strip, 0);
    const unsigned rows = slv_units_along(&all, &strip, 1);
    const unsigned units = width * rows * slv_units_along(&all, &strip, 2);
    for (unsigned n = threadIdx.x; n < units; n += block_threads) {
        const unsigned line = n / width;
        const unsigned plane = line / rows;
        slv_remap_unit(&all, &strip, all.type, Kind, all.adds, weight, n - line * width,
                       line - plane * rows, plane, blockIdx.y);
    }
    slv_gpu::stamp_end(all.stamps);
}

} // namespace

cudaError_t slv_cuda_remap(cudaStream_t stream, const slv_remap *remap, uint64_t *stamps)
{
    static void (*const kernels[])(remap_launch) = {
        run_remap<SLV_REMAP_COPY>,  run_remap<SLV_REMAP_MIRROR>,  run_remap<SLV_REMAP_FILL>,
        run_remap<SLV_REMAP_BLEND>, run_remap<SLV_REMAP_AVERAGE>, run_remap<SLV_REMAP_PROLONG>};
    return slv_gpu::launch_overlapped(kernels[remap->kind],
                                      dim3(remap->strip_count, slv_units_at_a_point(remap)),
                                      block_threads, 0, stream, remap_launch{*remap, stamps});
}
