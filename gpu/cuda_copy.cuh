/* What the files that make copies on the GPU share. CUDA loads a whole file when one of its kernels
 * is first launched, so a run that has no levels should meet only the plain copies'. */
#ifndef SLV_GPU_CUDA_COPY_CUH
#define SLV_GPU_CUDA_COPY_CUH

#include "gpu/cuda_kernels.h"
#include "runtime/device/copy_unit.h"

#include <selvedge/detail/gpu_block.cuh>

#include <algorithm>

namespace slv_copies
{

constexpr int threads = SLV_COPY_THREADS;
constexpr int few_copies = 4;
constexpr int many_listed = 128;

struct launch_head {
    const int *halted;
    uint64_t *stamps;
    bool starts; /* the first launch for these stamps */
};

template <int Copies> struct listed : launch_head {
    slv_copy copies[Copies];
};

struct span {
    int64_t first, end, step;
};

template <typename Index> __device__ int3 place_of(Index unit, Index width, Index rows)
{
    const Index line = unit / width;
    const Index plane = line / rows;
    return {(int)(unit - line * width), (int)(line - plane * rows), (int)plane};
}

template <typename Unit>
__device__ void for_each_unit(const slv_copy &copy, const slv_copy_box &box, span units, Unit unit)
{
    const int width = slv_units_along(&copy, &box, 0);
    const int rows = slv_units_along(&copy, &box, 1);
    for (int64_t n = units.first; n < units.end; n += units.step) {
        /* Division is far cheaper in 32 bits. */
        const int3 at = n <= INT32_MAX ? place_of<uint32_t>((uint32_t)n, width, rows)
                                       : place_of<int64_t>(n, width, rows);
        unit(at.x, at.y, at.z, (int)blockIdx.z);
    }
}

/* The kind has to be a constant, or a plain copy gets the code and the registers of an
 * interpolation. */
template <slv_copy_kind Kind>
__device__ void copy_units(const slv_copy &copy, const slv_copy_box &box, span units)
{
    const double weight = slv_weight_of(&copy);
    for_each_unit(copy, box, units, [&](int i, int j, int k, int c) {
        slv_copy_unit(&copy, &box, copy.type, Kind, copy.adds, weight, i, j, k, c);
    });
}

/* A `Loop` has a function `run` for some units of a box, and the most `registers` that it may use.
 * It takes so many `components` of each.
 * A copy waits for memory, so it is as fast as the threads that fit on the GPU are many. */
template <typename Loop>
__device__ void run(const launch_head &head, const slv_copy &copy, const slv_copy_box &box,
                    span units)
{
    slv_gpu::follow_previous_launch();
    slv_gpu::stamp_start(head.starts ? head.stamps : nullptr);
    if (!(head.halted && *head.halted) &&
        (int)blockIdx.z * Loop::components < slv_units_at_a_point(&copy))
        Loop::run(copy, box, units);
    slv_gpu::stamp_end(head.stamps);
}

/* A listing never changes, so it is read while the launch before is still running. */
template <typename Loop, int Copies>
__global__ void __maxnreg__(Loop::registers) run_listed(const __grid_constant__ listed<Copies> all)
{
    const slv_copy &copy = all.copies[blockIdx.y];
    const slv_copy_listing &listing = copy.listing;
    const bool has_work = blockIdx.x < listing.blocks;
    const slv_copy_box box = listing.boxes[has_work ? listing.box_of_block[blockIdx.x] : 0];
    const int64_t first = (int64_t)(blockIdx.x - box.first_block) * listing.units;
    const int64_t end = has_work ? min(first + listing.units, slv_units_in(&copy, &box)) : 0;
    run<Loop>(all, copy, box, {first + threadIdx.x, end, threads});
}

template <typename Loop, int Copies>
cudaError_t launch_some(cudaStream_t stream, launch_head head, const slv_copy *copies, int count)
{
    listed<Copies> all = {head, {}};
    dim3 grid(1, count, 1);
    for (int n = 0; n < count; n++) {
        all.copies[n] = copies[n];
        grid.x = std::max(grid.x, copies[n].listing.blocks);
        grid.z = std::max(grid.z, (slv_units_at_a_point(&copies[n]) - 1U) / Loop::components + 1);
    }
    return slv_gpu::launch_overlapped(run_listed<Loop, Copies>, grid, threads, 0, stream, all);
}

template <typename Loop>
cudaError_t launch_listed(cudaStream_t stream, launch_head head, const slv_copy *copies, int count)
{
    if (count <= few_copies)
        return launch_some<Loop, few_copies>(stream, head, copies, count);
    cudaError_t error = cudaSuccess;
    for (int done = 0; done < count && error == cudaSuccess; done += many_listed) {
        head.starts = done == 0;
        error = launch_some<Loop, many_listed>(stream, head, copies + done,
                                               std::min(many_listed, count - done));
    }
    return error;
}

/* Whether they all move states of several doubles. */
inline bool suit_states(const slv_copy *copies, int count)
{
    return std::all_of(copies, copies + count, [](const slv_copy &copy) {
        return copy.kind <= SLV_COPY_BLEND && copy.type == SLV_DOUBLE && copy.components > 2;
    });
}

/* Those, the usual averages, interpolations and limits; and the rest of the last family. */
cudaError_t launch_between_levels(cudaStream_t stream, launch_head head, const slv_copy *copies,
                                  int count);
cudaError_t launch_any(cudaStream_t stream, launch_head head, const slv_copy *copies, int count);

} // namespace slv_copies

#endif
