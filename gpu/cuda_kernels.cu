#include "gpu/cuda_kernels.h"

#include "runtime/device/edits.h"

#include <selvedge/detail/gpu_binned.cuh>

#include <algorithm>

namespace
{

using slv_gpu::block_threads;

/* Up to this many, a small thread block folds sooner than a large one. */
constexpr int many_partials = 2048;

/* One thread block would take longer over so many binned sums than the sweep that made them. So
 * first a block for each run of them leaves the run's sum in place of its first. */
constexpr int many_bins = 1024;
constexpr int run_of_bins = 2 * block_threads;

__host__ __device__ int stride_of(const slv_fold &fold)
{
    return fold.binned && fold.count > many_bins ? run_of_bins : 1;
}

template <slv_reduction Reduction, int Threads>
__device__ void fold_as(const double *partials, int64_t count, double *result)
{
    double value = slv_identity(Reduction);
#pragma unroll 16
    for (int64_t n = threadIdx.x; n < count; n += Threads)
        value = slv_merge(Reduction, value, partials[n]);
    slv_gpu::fold_block<Reduction, 0, Threads>(value, result, true);
}

/* Once all threads are at one level, their bins simply add up. The first thread may read the sum.
 */
template <int Threads>
__device__ const slv_binned &add_bins(const slv_binned *partials, int64_t count, int stride)
{
    __shared__ slv_binned total;
    if (threadIdx.x == 0)
        total = {};
    slv_binned sum = {};
#pragma unroll 2
    for (int64_t n = threadIdx.x * stride; n < count; n += Threads * stride)
        slv_binned_merge(&sum, partials[n]);
    __syncthreads();
    const bool leads = threadIdx.x % slv_gpu::warp_threads == 0;
    const int level = slv_gpu::over_warp<true>((int)sum.level);
    if (leads)
        atomicMax((long long *)&total.level, level);
    if (sum.not_finite != 0)
        atomicAdd(&total.not_finite, sum.not_finite);
    __syncthreads();
    slv_binned_raise(&sum, total.level);
    for (int n = 0; n < SLV_BINS; n++) {
        const int low = slv_gpu::over_warp<false>((int)sum.low[n]);
        for (int half = slv_gpu::warp_threads / 2; half > 0; half /= 2)
            sum.high[n] += __shfl_down_sync(~0U, sum.high[n], half);
        if (leads) {
            atomicAdd((unsigned long long *)&total.high[n], sum.high[n]);
            atomicAdd((unsigned long long *)&total.low[n], low);
        }
    }
    __syncthreads();
    return total;
}

template <int Threads>
__device__ void fold_bins(const slv_fold &fold, const slv_binned *partials, double *result)
{
    const slv_binned &total = add_bins<Threads>(partials, fold.count, stride_of(fold));
    if (threadIdx.x == 0 && fold.keeps_bins)
        *(slv_binned *)result = total;
    else if (threadIdx.x == 0)
        *result = slv_binned_value(total);
}

template <int Threads>
__device__ void fold_ranks(const slv_fold &fold, double *values, double *result)
{
    for (int span = 0, more = 1; more; span = span ? 2 * span : 1) {
        more = slv_merge_ranks(fold.reduction, values, (int)fold.count, span, threadIdx.x, Threads);
        __syncthreads();
    }
    if (threadIdx.x == 0)
        *result = *values;
}

template <int Threads>
__device__ void fold_partials(const slv_fold &fold, const double *partials, double *result)
{
    if (fold.binned)
        fold_bins<Threads>(fold, (const slv_binned *)partials, result);
    else if (fold.of_ranks)
        fold_ranks<Threads>(fold, const_cast<double *>(partials), result);
    else if (fold.reduction == SLV_REDUCE_SUM)
        fold_as<SLV_REDUCE_SUM, Threads>(partials, fold.count, result);
    else if (fold.reduction == SLV_REDUCE_MIN)
        fold_as<SLV_REDUCE_MIN, Threads>(partials, fold.count, result);
    else
        fold_as<SLV_REDUCE_MAX, Threads>(partials, fold.count, result);
}

struct fold_list : slv_folds {
    uint64_t *stamps;
    bool starts; /* the first launch for these stamps */
};

__global__ __launch_bounds__(block_threads) void fold_runs(const __grid_constant__ fold_list all)
{
    slv_gpu::follow_previous_launch();
    slv_gpu::stamp_start(all.stamps);
    const slv_fold &fold = all.folds[blockIdx.y];
    const int64_t first = (int64_t)blockIdx.x * run_of_bins;
    /* The partials of a halted pass may be folded when it goes on. */
    if (stride_of(fold) == 1 || first >= fold.count || (all.halted && *all.halted))
        return;
    slv_binned *run =
        (slv_binned *)(fold.partials + blockIdx.z * slv_doubles_in_pass(&fold)) + first;
    const slv_binned &total =
        add_bins<block_threads>(run, min(fold.count - first, (int64_t)run_of_bins), 1);
    if (threadIdx.x == 0)
        *run = total;
}

/* A block for each pass and reduction leaves the result in place of the first partial, unless it is
 * to be kept. */
template <int Threads>
__global__ __launch_bounds__(Threads) void fold_each_pass(const __grid_constant__ fold_list all)
{
    slv_gpu::follow_previous_launch();
    slv_gpu::stamp_start(all.starts ? all.stamps : nullptr);
    if (blockIdx.y >= all.count || (all.folds[blockIdx.y].count == 0 && !all.keeps_passes))
        return;
    const slv_fold &fold = all.folds[blockIdx.y];
    double *partials =
        const_cast<double *>(fold.partials) + blockIdx.x * slv_doubles_in_pass(&fold);
    fold_partials<Threads>(fold, partials,
                           all.keeps_passes ? fold.result + blockIdx.x * fold.stride : partials);
}

__device__ void pick_last_pass(const slv_fold &fold, int passes, double *result)
{
    bool any_nan = false;
    for (int pass = threadIdx.x; pass < passes; pass += blockDim.x)
        any_nan = any_nan || isnan(fold.partials[pass * slv_doubles_in_pass(&fold)]);
    any_nan = __syncthreads_or(any_nan);
    if (threadIdx.x == 0)
        *result = any_nan ? NAN : fold.partials[(passes - 1) * slv_doubles_in_pass(&fold)];
}

/* One thread ticks the clock, in a chain of dependent accesses. In global memory that would take
 * longer than a small step, so it works on a copy of the entries in shared memory. */
template <int Threads>
__global__ __launch_bounds__(Threads) void run_folds(const __grid_constant__ fold_list all)
{
    extern __shared__ double entries[];
    __shared__ double results[SLV_MAX_FOLDS];
    slv_gpu::follow_previous_launch();
    const bool halted = all.halted && *all.halted;
    slv_gpu::stamp_start(all.starts && all.passes == 1 ? all.stamps : nullptr);
    for (int n = threadIdx.x; n < all.entry_count; n += Threads)
        entries[n] = all.entries[n];
    for (int f = 0; f < all.count; f++) {
        if (all.passes > 1 && all.folds[f].count > 0)
            pick_last_pass(all.folds[f], all.passes, &results[f]);
        else
            fold_partials<Threads>(all.folds[f], all.folds[f].partials,
                                   all.folds[f].keeps_bins ? all.folds[f].result : &results[f]);
        __syncthreads();
    }
    if (halted)
        return;

    __syncthreads();
    if (threadIdx.x == 0) {
        slv_clock *clock =
            all.clock ? (slv_clock *)&entries[(double *)all.clock - all.entries] : nullptr;
        const bool logs = clock && clock->log.rows;
        if (logs)
            slv_log_earlier_passes(&all, clock, entries);
        for (int f = 0; f < all.count; f++) {
            double *result = all.folds[f].result;
            if (!all.folds[f].keeps_bins)
                *(all.clock ? &entries[result - all.entries] : result) = results[f] + 0.0;
        }
        if (clock)
            slv_clock_tick_times(clock, entries, logs ? 1 : all.passes);
    }
    __syncthreads();
    for (int n = threadIdx.x; n < all.entry_count; n += Threads)
        all.entries[n] = entries[n];
    slv_gpu::stamp_end(all.stamps);
}

template <int Threads> cudaError_t launch_folds(cudaStream_t stream, const fold_list &all)
{
    cudaError_t error = cudaSuccess;
    if (all.passes > 1 || all.keeps_passes)
        error = slv_gpu::launch_overlapped(fold_each_pass<Threads>,
                                           dim3(all.passes, std::max(all.count, 1)), Threads, 0,
                                           stream, all);
    if (error != cudaSuccess || all.keeps_passes)
        return error;
    return slv_gpu::launch_overlapped(run_folds<Threads>, 1, Threads,
                                      all.entry_count * sizeof(double), stream, all);
}

__global__ void write_stamp(uint64_t *stamp)
{
    *stamp = slv_gpu::nanoseconds();
}

__global__ void steer(cudaGraphConditionalHandle loop, slv_clocks clocks, bool entering)
{
    cudaGraphSetConditional(loop, slv_clocks_go_on(clocks, entering));
}

__global__ void apply_edits(const __grid_constant__ slv_edits all)
{
    slv_apply_edits(&all);
}

__global__ __launch_bounds__(block_threads) void merge_blocks(slv_block_merge it)
{
    const int64_t n = (int64_t)blockIdx.x * block_threads + threadIdx.x;
    if (n >= (int64_t)(it.bytes / slv_type_size(it.type)))
        return;
    if (it.type == SLV_INT && it.reduction == SLV_REDUCE_SUM)
        ((unsigned *)it.into)[n] += ((const unsigned *)it.from)[n];
    else
        slv_store_as(
            it.type, it.into, n,
            slv_merge(it.reduction, slv_load(it.type, it.into, n), slv_load(it.type, it.from, n)));
}

} // namespace

cudaError_t slv_cuda_load_folds(void)
{
    const void *const kernels[] = {(const void *)fold_each_pass<block_threads>,
                                   (const void *)fold_each_pass<1024>,
                                   (const void *)run_folds<block_threads>,
                                   (const void *)run_folds<1024>,
                                   (const void *)apply_edits,
                                   (const void *)merge_blocks};
    cudaFuncAttributes attributes;
    for (const void *kernel : kernels)
        if (const cudaError_t error = cudaFuncGetAttributes(&attributes, kernel))
            return error;
    return cudaSuccess;
}

cudaError_t slv_cuda_fold(cudaStream_t stream, const slv_folds *folds, uint64_t *stamps)
{
    int64_t most_left = 0, most_runs = 0;
    for (const slv_fold *fold = folds->folds; fold < folds->folds + folds->count; fold++) {
        const int64_t left = (fold->count + stride_of(*fold) - 1) / stride_of(*fold);
        most_left = std::max(most_left, left);
        most_runs = std::max(most_runs, stride_of(*fold) > 1 ? left : 0);
    }
    const fold_list all = {*folds, stamps, most_runs == 0};
    cudaError_t error = cudaSuccess;
    if (most_runs > 0)
        error = slv_gpu::launch_overlapped(fold_runs, dim3(most_runs, all.count, all.passes),
                                           block_threads, 0, stream, all);
    if (error != cudaSuccess)
        return error;
    return (most_left > many_partials ? launch_folds<1024> : launch_folds<block_threads>)(stream,
                                                                                          all);
}

cudaError_t slv_cuda_edit(cudaStream_t stream, const slv_edits *edits)
{
    apply_edits<<<1, 1, 0, stream>>>(*edits);
    return cudaGetLastError();
}

cudaError_t slv_cuda_merge(cudaStream_t stream, const slv_block_merge *merge)
{
    const size_t count = merge->bytes / slv_type_size(merge->type);
    const unsigned blocks = (unsigned)((count + block_threads - 1) / block_threads);
    merge_blocks<<<blocks, block_threads, 0, stream>>>(*merge);
    return cudaGetLastError();
}

cudaError_t slv_cuda_steer(cudaStream_t stream, cudaGraphConditionalHandle loop, slv_clocks clocks,
                           bool entering)
{
    steer<<<1, 1, 0, stream>>>(loop, clocks, entering);
    return cudaGetLastError();
}

cudaError_t slv_cuda_stamp(cudaStream_t stream, uint64_t *stamp)
{
    write_stamp<<<1, 1, 0, stream>>>(stamp);
    return cudaGetLastError();
}
