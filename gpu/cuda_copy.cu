/* Makes plain copies on the GPU: a few boxes that go with the launch, or any number from a listing.
 * It hands on the other families. */
#include "gpu/cuda_copy.cuh"

using namespace slv_copies;

namespace
{

constexpr int most_blocks_for_a_box = 2048;
constexpr int few_boxes = 8;

/* A launch is quicker when its argument is short. */
template <int Copies, int Boxes> struct unlisted : launch_head {
    slv_copy copies[Copies];
    slv_copy_box boxes[Boxes];
    unsigned char copy_of_box[Boxes];
};

struct plain_loop {
    static constexpr int registers = 40, components = 1;

    /* The family's kinds follow each other. */
    template <slv_copy_kind Kind = SLV_COPY_PLAIN>
    static __device__ void run(const slv_copy &copy, const slv_copy_box &box, span units)
    {
        if constexpr (Kind + 1 < SLV_COPY_RESTRICT)
            if (copy.kind != Kind)
                return run<(slv_copy_kind)(Kind + 1)>(copy, box, units);
        copy_units<Kind>(copy, box, units);
    }
};

template <int Copies, int Boxes>
__global__ void __maxnreg__(plain_loop::registers)
    run_unlisted(const __grid_constant__ unlisted<Copies, Boxes> all)
{
    const slv_copy &copy = all.copies[all.copy_of_box[blockIdx.y]];
    const slv_copy_box &box = all.boxes[blockIdx.y];
    run<plain_loop>(
        all, copy, box,
        {blockIdx.x * threads + threadIdx.x, slv_units_in(&copy, &box), gridDim.x * threads});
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
    const launch_head head = {halted, stamps, true};
    if (copies->listing.blocks == 0)
        return count <= few_copies && count_boxes(copies, count) <= few_boxes
                   ? launch_unlisted<few_copies, few_boxes>(stream, head, copies, count)
                   : launch_unlisted<SLV_MOST_UNLISTED_COPIES, SLV_MOST_UNLISTED_BOXES>(
                         stream, head, copies, count);
    return slv_family_of(copies->kind) == SLV_COPY_PLAIN && !suit_states(copies, count)
               ? launch_listed<plain_loop>(stream, head, copies, count)
               : launch_between_levels(stream, head, copies, count);
}

extern "C" cudaError_t slv_cuda_load_copies(void)
{
    const void *const kernels[] = {
        (const void *)run_unlisted<few_copies, few_boxes>,
        (const void *)run_unlisted<SLV_MOST_UNLISTED_COPIES, SLV_MOST_UNLISTED_BOXES>,
        (const void *)run_listed<plain_loop, few_copies>,
        (const void *)run_listed<plain_loop, many_listed>};
    cudaFuncAttributes attributes;
    for (const void *kernel : kernels)
        if (const cudaError_t error = cudaFuncGetAttributes(&attributes, kernel))
            return error;
    return cudaSuccess;
}
