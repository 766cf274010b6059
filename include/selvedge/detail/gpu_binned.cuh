/* Adds up a thread block's terms in a binned sum. Not for direct use. */
#ifndef SELVEDGE_DETAIL_GPU_BINNED_CUH
#define SELVEDGE_DETAIL_GPU_BINNED_CUH

#include <selvedge/detail/binned.h>
#include <selvedge/detail/gpu_block.cuh>

namespace slv_gpu
{

/* Every lane gets the result. */
template <bool Maximum> __device__ __forceinline__ int over_warp(int value)
{
#if __CUDA_ARCH__ >= 800
    return Maximum ? __reduce_max_sync(~0U, value) : __reduce_add_sync(~0U, value);
#else
    for (int half = warp_threads / 2; half > 0; half /= 2) {
        const int other = __shfl_xor_sync(~0U, value, half);
        value = Maximum ? max(value, other) : value + other;
    }
    return value;
#endif
}

/* The first lane gets the sum of the warp's terms. */
template <int Terms> __device__ __forceinline__ slv_binned bin_warp(double (&terms)[Terms])
{
    static_assert(Terms <= 64, "a warp's slices must fit two ints");
    int largest = 0;
    for (const double term : terms)
        largest = max(largest, __double2hiint(term) & INT32_MAX);
    const int exponent = over_warp<true>(largest) >> 20;
    slv_binned sum = {slv_level_for(exponent)};
    if (exponent == 0x7FF) {
        for (const double term : terms)
            sum.not_finite += isfinite(term) ? 0 : term;
        sum.not_finite = fold_warp<SLV_REDUCE_SUM>(sum.not_finite, warp_threads);
        return sum;
    }
    const slv_slicer slicer = slv_slicer_for((int)sum.level);
    uint64_t slices[SLV_BINS] = {};
    if (__builtin_expect(sum.level == SLV_TOP_LEVEL, 0))
        for (double &term : terms)
            term *= slicer.scale;
    for (const double term : terms)
        slv_slice_term(&slicer, term, slices);
    for (int n = 0; n < SLV_BINS; n++) {
        slv_binned_carry(&sum, n, slv_slices_in(&slicer, slices, n, Terms));
        sum.high[n] = over_warp<false>((int)sum.high[n]);
        sum.low[n] = over_warp<false>((int)sum.low[n]);
    }
    return sum;
}

/* Adds the sum in a warp's first lane to those that it gave before. After the last, this writes the
 * block's. `Slot` gives each reduction its own shared memory. */
template <int Slot>
__device__ __forceinline__ void merge_warps(slv_binned sum, bool first, bool last,
                                            slv_binned *result)
{
    __shared__ slv_binned of_warp[block_threads / warp_threads];
    if (threadIdx.x % warp_threads == 0) {
        if (!first)
            slv_binned_merge(&sum, of_warp[threadIdx.x / warp_threads]);
        of_warp[threadIdx.x / warp_threads] = sum;
    }
    if (!last)
        return;
    __syncthreads();
    if (threadIdx.x >= SLV_BINS)
        return;

    /* A thread for each bin, since the block holds up the next one until it ends. */
    int level = 0;
    double not_finite = 0;
    int64_t high = 0, low = 0;
    for (const slv_binned &each : of_warp)
        level = max(level, (int)each.level);
    for (const slv_binned &each : of_warp) {
        const int bin = threadIdx.x + level - (int)each.level;
        not_finite += each.not_finite;
        high += bin < SLV_BINS ? each.high[bin] : 0;
        low += bin < SLV_BINS ? each.low[bin] : 0;
    }
    result->level = level;
    result->not_finite = not_finite;
    result->high[threadIdx.x] = high;
    result->low[threadIdx.x] = low;
}

} // namespace slv_gpu

#endif
