/* Fills bins on the GPU, with a thread block for each tile. A first launch finds each sum's level,
 * and a second adds the terms' slices at that level. Those are integers, so atomic additions give
 * the host's bits in any order. */
#include "gpu/cuda_kernels.h"
#include "runtime/device/bin_job.h"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

namespace
{

constexpr int threads = 256;

__device__ void raise_level(slv_binned *sum, double term)
{
    if (!isfinite(term)) {
        atomicAdd(&sum->not_finite, term);
        return;
    }
    const long long level = slv_level_for((int)(slv_bits_of(fabs(term)) >> 52));
    if (level > __ldcg((const long long *)&sum->level))
        atomicMax((long long *)&sum->level, level);
}

__device__ void add_word(int64_t *word, int64_t units)
{
    if (units != 0)
        atomicAdd((unsigned long long *)word, (unsigned long long)units);
}

/* `peers` are the threads of the warp that have this sum. */
__device__ void add_slices(const cg::coalesced_group &peers, slv_binned *sum, double term)
{
    const slv_slicer slicer = slv_slicer_for((int)sum->level);
    uint64_t slices[SLV_BINS] = {};
    slv_slice_term(&slicer, isfinite(term) ? slicer.scale * term : 0, slices);
    for (int n = 0; n < SLV_BINS; n++) {
        const long long units = cg::reduce(peers, (long long)slv_slices_in(&slicer, slices, n, 1),
                                           cg::plus<long long>());
        if (peers.thread_rank() == 0) {
            add_word(&sum->high[n], units >> SLV_BIN_LOW_BITS);
            add_word(&sum->low[n], units & ((1 << SLV_BIN_LOW_BITS) - 1));
        }
    }
}

template <bool Adds>
__global__ void __launch_bounds__(threads) fill(const __grid_constant__ slv_bin_job job)
{
    const slv_copy_box tile = job.tiles[blockIdx.x];
    const int row = tile.extent[0], plane = row * tile.extent[1];
    for (int n = (int)threadIdx.x; n < plane * tile.extent[2]; n += threads) {
        const slv_bin_point point =
            slv_bin_point_at(&job, &tile, n % row, n % plane / row, n / plane);
        if constexpr (Adds) {
            const auto peers = cg::labeled_partition(cg::coalesced_threads(), point.bin);
            for (int c = 0; c < job.components; c++)
                add_slices(peers, slv_bin_sum(&job, point.bin, c), slv_bin_term(&job, &point, c));
        } else {
            for (int c = 0; c < job.components; c++)
                raise_level(slv_bin_sum(&job, point.bin, c), slv_bin_term(&job, &point, c));
        }
    }
}

} // namespace

cudaError_t slv_cuda_fill_bins(cudaStream_t stream, const slv_bin_job *job)
{
    const cudaLaunchConfig_t config = {dim3(job->tile_count), dim3(threads), 0, stream, nullptr, 0};
    const cudaError_t error = cudaLaunchKernelEx(&config, fill<false>, *job);
    return error ? error : cudaLaunchKernelEx(&config, fill<true>, *job);
}
