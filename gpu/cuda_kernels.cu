#include "gpu/cuda_kernels.h"

#include <selvedge/detail/gpu_launch.cuh>

#include <algorithm>

namespace
{

using slv_gpu::block_threads;

/* A list travels as the kernel's argument, which is quicker to launch when it is short. */
constexpr int short_list = 8;
constexpr int long_list = 256;
constexpr int most_copy_blocks = 1024;

template <int Capacity> struct copy_list {
    const int *halted;
    slv_copy copies[Capacity];
};

/* Division is far cheaper in 32 bits. */
template <typename Index> __device__ void copy_elements(const slv_copy &copy, Index volume)
{
    for (Index n = blockIdx.x * block_threads + threadIdx.x; n < volume;
         n += gridDim.x * block_threads) {
        const Index line = n / copy.extent[0];
        const Index plane = line / copy.extent[1];
        const Index c = plane / copy.extent[2];
        const int64_t i = n - line * copy.extent[0];
        const int64_t j = line - plane * copy.extent[1];
        const int64_t k = plane - c * copy.extent[2];
        const slv_strides &t = copy.to_strides, &f = copy.from_strides;
        const int64_t to = i + j * t.row + k * t.plane + c * t.component;
        const int64_t from = i + j * f.row + k * f.plane + c * f.component;
        if (copy.type == SLV_DOUBLE)
            SLV_COPY_AS(double, &copy, to, from);
        else if (copy.type == SLV_FLOAT)
            SLV_COPY_AS(float, &copy, to, from);
        else
            SLV_COPY_AS(int, &copy, to, from);
    }
}

template <int Capacity> __global__ void run_copies(const __grid_constant__ copy_list<Capacity> list)
{
    slv_gpu::follow_previous_launch();
    if (list.halted && *list.halted)
        return;
    const slv_copy &copy = list.copies[blockIdx.y];
    const int64_t volume = slv_copy_volume(&copy);
    if (volume <= INT32_MAX)
        copy_elements<uint32_t>(copy, (uint32_t)volume);
    else
        copy_elements<int64_t>(copy, volume);
}

template <int Capacity>
cudaError_t launch_copies(cudaStream_t stream, const slv_copy *copies, int count, const int *halted)
{
    copy_list<Capacity> list = {halted, {}};
    int64_t largest = 1;
    for (int n = 0; n < count; n++) {
        list.copies[n] = copies[n];
        largest = std::max(largest, slv_copy_volume(&copies[n]));
    }
    const int64_t blocks = std::min<int64_t>((largest - 1) / block_threads + 1, most_copy_blocks);
    return slv_gpu::launch_overlapped(run_copies<Capacity>, dim3((unsigned)blocks, count),
                                      block_threads, 0, stream, list);
}

template <slv_reduction Reduction>
__device__ void fold_partials(const slv_fold &fold, double *result)
{
    double value = slv_identity(Reduction);
#pragma unroll 16
    for (int64_t n = threadIdx.x; n < fold.count; n += block_threads)
        value = slv_merge(Reduction, value, fold.partials[n]);
    slv_gpu::fold_block<Reduction, 0>(value, result);
}

/* One thread ticks the clock, in a chain of dependent accesses. In global memory that would take
 * longer than a small step, so it works on a copy of the cells in shared memory. */
__global__ void run_folds(const __grid_constant__ slv_folds all)
{
    extern __shared__ double cells[];
    slv_gpu::follow_previous_launch();
    const bool halted = all.halted && *all.halted;
    for (int n = threadIdx.x; n < all.cell_count; n += block_threads)
        cells[n] = all.cells[n];

    for (int f = 0; f < all.count; f++) {
        __shared__ double folded;
        const slv_fold &fold = all.folds[f];
        if (fold.reduction == SLV_REDUCE_SUM)
            fold_partials<SLV_REDUCE_SUM>(fold, &folded);
        else if (fold.reduction == SLV_REDUCE_MIN)
            fold_partials<SLV_REDUCE_MIN>(fold, &folded);
        else
            fold_partials<SLV_REDUCE_MAX>(fold, &folded);
        if (threadIdx.x == 0 && !halted)
            *(all.clock ? &cells[fold.result - all.cells] : fold.result) = folded + 0.0;
        __syncthreads();
    }
    if (!all.clock || halted)
        return;
    __syncthreads();
    if (threadIdx.x == 0)
        slv_clock_tick((slv_clock *)&cells[(double *)all.clock - all.cells], cells);
    __syncthreads();
    for (int n = threadIdx.x; n < all.cell_count; n += block_threads)
        all.cells[n] = cells[n];
}

} // namespace

cudaError_t slv_cuda_copy(cudaStream_t stream, const slv_copy *copies, int count, const int *halted)
{
    if (count <= short_list)
        return launch_copies<short_list>(stream, copies, count, halted);
    cudaError_t error = cudaSuccess;
    for (int done = 0; done < count && error == cudaSuccess; done += long_list)
        error = launch_copies<long_list>(stream, copies + done, std::min(long_list, count - done),
                                         halted);
    return error;
}

cudaError_t slv_cuda_fold(cudaStream_t stream, const slv_folds *folds)
{
    return slv_gpu::launch_overlapped(run_folds, 1, block_threads,
                                      folds->cell_count * sizeof(double), stream, *folds);
}
