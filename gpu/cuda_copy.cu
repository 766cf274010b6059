/* Makes copies on the GPU: a few boxes that go with the launch, or any number from a listing. */
#include "gpu/cuda_kernels.h"
#include "runtime/device/copy_any.h"

#include <selvedge/detail/gpu_block.cuh>

#include <algorithm>

namespace
{

constexpr int threads = SLV_COPY_THREADS;
constexpr int most_blocks_for_a_box = 2048;

struct launch_head {
    const int *halted;
    uint64_t *stamps;
    bool starts; /* the first launch for these stamps */
};

/* A launch is quicker when its argument is short. */
template <int Copies, int Boxes> struct unlisted : launch_head {
    slv_copy copies[Copies];
    slv_copy_box boxes[Boxes];
    unsigned char copy_of_box[Boxes];
};

template <int Copies> struct listed : launch_head {
    slv_copy copies[Copies];
};

constexpr int few_copies = 4;
constexpr int few_boxes = 8;
constexpr int many_listed = 128;

struct span {
    int64_t first, end, step;
};

template <typename Index> __device__ int3 place_of(Index unit, Index width, Index rows)
{
    const Index line = unit / width;
    const Index plane = line / rows;
    return {(int)(unit - line * width), (int)(line - plane * rows), (int)plane};
}

template <slv_copy_kind Kind>
__device__ void copy_units(const slv_copy &copy, const slv_copy_box &box, span units)
{
    const double weight = slv_weight_of(&copy);
    const int width = slv_units_along(&copy, &box, 0);
    const int rows = slv_units_along(&copy, &box, 1);
    for (int64_t n = units.first; n < units.end; n += units.step) {
        /* Division is far cheaper in 32 bits. */
        const int3 at = n <= INT32_MAX ? place_of<uint32_t>((uint32_t)n, width, rows)
                                       : place_of<int64_t>(n, width, rows);
        if constexpr (Kind == SLV_COPY_LIMIT)
            slv_limit_unit(&copy, &box, at.x, at.y, at.z);
        else if constexpr (Kind == SLV_COPY_RESTRICT_ANY)
            slv_copy_any_unit(&copy, &box, at.x, at.y, at.z, (int)blockIdx.z);
        else
            slv_copy_unit(&copy, &box, copy.type, Kind, copy.adds, weight, at.x, at.y, at.z,
                          (int)blockIdx.z);
    }
}

/* The kind has to be a constant, or a plain copy gets the code and the registers of an
 * interpolation. A family's kinds follow each other. */
template <slv_copy_kind Kind>
__device__ void copy_by_kind(const slv_copy &copy, const slv_copy_box &box, span units)
{
    if constexpr (Kind + 1 < SLV_COPY_RESTRICT)
        if (copy.kind != Kind)
            return copy_by_kind<(slv_copy_kind)(Kind + 1)>(copy, box, units);
    copy_units<Kind>(copy, box, units);
}

template <slv_copy_kind Family>
__device__ void run(const launch_head &head, const slv_copy &copy, const slv_copy_box &box,
                    span units)
{
    slv_gpu::follow_previous_launch();
    slv_gpu::stamp_start(head.starts ? head.stamps : nullptr);
    if (!(head.halted && *head.halted) && (int)blockIdx.z < slv_units_at_a_point(&copy))
        copy_by_kind<Family>(copy, box, units);
    slv_gpu::stamp_end(head.stamps);
}

/* A copy waits for memory, so it is as fast as the threads that fit on the GPU are many. */
template <slv_copy_kind Family>
constexpr int most_registers = Family == SLV_COPY_PLAIN      ? 40
                               : Family == SLV_COPY_RESTRICT ? 64
                                                             : 128;

template <int Copies, int Boxes>
__global__ void __maxnreg__(most_registers<SLV_COPY_PLAIN>)
    run_unlisted(const __grid_constant__ unlisted<Copies, Boxes> all)
{
    const slv_copy &copy = all.copies[all.copy_of_box[blockIdx.y]];
    const slv_copy_box &box = all.boxes[blockIdx.y];
    run<SLV_COPY_PLAIN>(
        all, copy, box,
        {blockIdx.x * threads + threadIdx.x, slv_units_in(&copy, &box), gridDim.x * threads});
}

/* A listing never changes, so it is read while the launch before is still running. */
template <slv_copy_kind Family, int Copies>
__global__ void __maxnreg__(most_registers<Family>)
    run_listed(const __grid_constant__ listed<Copies> all)
{
    const slv_copy &copy = all.copies[blockIdx.y];
    const slv_copy_listing &listing = copy.listing;
    const bool has_work = blockIdx.x < listing.blocks;
    const slv_copy_box box = listing.boxes[has_work ? listing.box_of_block[blockIdx.x] : 0];
    const int64_t first = (int64_t)(blockIdx.x - box.first_block) * listing.units;
    const int64_t end = has_work ? min(first + listing.units, slv_units_in(&copy, &box)) : 0;
    run<Family>(all, copy, box, {first + threadIdx.x, end, threads});
}

template <int Copies, int Boxes>
cudaError_t launch_unlisted(cudaStream_t stream, launch_head head, const slv_copy *copies,
                            int count)
{
    unlisted<Copies, Boxes> all = {head, {}, {}, {}};
    dim3 grid(1, 0, 1);
    for (int n = 0; n < count; n++) {
        all.copies[n] = copies[n];
        grid.z = std::max(grid.z, (unsigned)copies[n].components);
        for (int box = 0; box < copies[n].box_count; box++, grid.y++) {
            all.boxes[grid.y] = copies[n].boxes[box];
            all.copy_of_box[grid.y] = (unsigned char)n;
            const int64_t blocks = (slv_units_in(&copies[n], &all.boxes[grid.y]) - 1) / threads + 1;
            grid.x = std::max(grid.x, (unsigned)std::min<int64_t>(blocks, most_blocks_for_a_box));
        }
    }
    return slv_gpu::launch_overlapped(run_unlisted<Copies, Boxes>, grid, threads, 0, stream, all);
}

template <int Copies>
cudaError_t launch_listed(cudaStream_t stream, launch_head head, const slv_copy *copies, int count)
{
    listed<Copies> all = {head, {}};
    dim3 grid(1, count, 1);
    for (int n = 0; n < count; n++) {
        all.copies[n] = copies[n];
        grid.x = std::max(grid.x, copies[n].listing.blocks);
        grid.z = std::max(grid.z, (unsigned)slv_units_at_a_point(&copies[n]));
    }
    const slv_copy_kind family = slv_family_of(copies->kind);
    /* Every conserved variable has limits, so those get a loop without the rest of their family. */
    const bool limits = std::all_of(copies, copies + count, [](const slv_copy &copy) {
        return copy.kind >= SLV_COPY_TRY_LIMITS;
    });
    const auto kernel = family == SLV_COPY_PLAIN         ? run_listed<SLV_COPY_PLAIN, Copies>
                        : family == SLV_COPY_RESTRICT    ? run_listed<SLV_COPY_RESTRICT, Copies>
                        : family == SLV_COPY_INTERPOLATE ? run_listed<SLV_COPY_INTERPOLATE, Copies>
                        : limits                         ? run_listed<SLV_COPY_LIMIT, Copies>
                                 : run_listed<SLV_COPY_RESTRICT_ANY, Copies>;
    return slv_gpu::launch_overlapped(kernel, grid, threads, 0, stream, all);
}

int count_boxes(const slv_copy *copies, int count)
{
    int boxes = 0;
    for (int n = 0; n < count; n++)
        boxes += copies[n].box_count;
    return boxes;
}

} // namespace

cudaError_t slv_cuda_copy(cudaStream_t stream, const slv_copy *copies, int count, const int *halted,
                          uint64_t *stamps)
{
    launch_head head = {halted, stamps, true};
    if (copies->listing.blocks == 0)
        return count <= few_copies && count_boxes(copies, count) <= few_boxes
                   ? launch_unlisted<few_copies, few_boxes>(stream, head, copies, count)
                   : launch_unlisted<SLV_MOST_UNLISTED_COPIES, SLV_MOST_UNLISTED_BOXES>(
                         stream, head, copies, count);
    if (count <= few_copies)
        return launch_listed<few_copies>(stream, head, copies, count);
    cudaError_t error = cudaSuccess;
    for (int done = 0; done < count && error == cudaSuccess; done += many_listed) {
        head.starts = done == 0;
        error = launch_listed<many_listed>(stream, head, copies + done,
                                           std::min(many_listed, count - done));
    }
    return error;
}
