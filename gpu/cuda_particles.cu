/* The runtime's jobs on particles, with a thread block for each chunk. */
#include "gpu/cuda_kernels.h"
#include "gpu/cuda_sort.cuh"

#include <selvedge/detail/gpu_block.cuh>

namespace
{

using slv_gpu::warp_threads;

/* With few chunks a job is all latency, so each then takes fewer rounds of more threads. */
constexpr int usual_threads = 256;
constexpr int most_threads = 1024;
constexpr unsigned few_chunks = 512;

/* A chunk's counts of all the fates fit in one integer, which a block then adds up at once. */
constexpr int count_bits = 12;
static_assert(SLV_CHUNK < 1 << count_bits && SLV_FATES * count_bits < 64);

__device__ int64_t one_of(int fate)
{
    return int64_t{1} << count_bits * fate;
}

/* The sum over the warp's lanes up to this one, and with it. */
__device__ int64_t sum_through(int64_t value)
{
    for (unsigned step = 1; step < warp_threads; step *= 2) {
        const int64_t below = __shfl_up_sync(~0U, value, step);
        value += threadIdx.x % warp_threads >= step ? below : 0;
    }
    return value;
}

/* The sum over the block's threads before this one, and in `total` over all. */
__device__ int64_t sum_before(int64_t value, int64_t *total)
{
    __shared__ int64_t of_warp[most_threads / warp_threads];
    const unsigned lane = threadIdx.x % warp_threads, warp = threadIdx.x / warp_threads;
    const int64_t through = sum_through(value);
    __syncthreads();
    if (lane == warp_threads - 1)
        of_warp[warp] = through;
    __syncthreads();
    const int64_t own = lane < blockDim.x / warp_threads ? of_warp[lane] : 0;
    const int64_t through_warps = sum_through(own);
    *total = __shfl_sync(~0U, through_warps, warp_threads - 1);
    return __shfl_sync(~0U, through_warps - own, warp) + through - value;
}

template <slv_particle_job_kind Kind>
__global__ void __launch_bounds__(most_threads) tally(const __grid_constant__ slv_particle_job job)
{
    slv_gpu::follow_previous_launch();
    const int64_t chunk = job.first_chunk + blockIdx.x;
    const slv_range range = slv_chunk_of(&job, chunk);
    slv_chunk_tally births = {};
    int64_t counts = 0;
    for (int64_t element = range.first + threadIdx.x; element < range.end; element += blockDim.x) {
        if (Kind == SLV_COUNT_BIRTHS)
            slv_count_births(&job, element, &births);
        else if (Kind == SLV_COUNT_DISORDER)
            counts += one_of(SLV_STAYS) * slv_is_misplaced(&job, element);
        else
            counts +=
                one_of(slv_plainly_stays(&job, element) ? SLV_STAYS : slv_judge(&job, element));
    }

    /* One store by neighbouring threads crosses the bus once. */
    int64_t stored = 0, total;
    if (Kind == SLV_COUNT_BIRTHS) {
        for (int fate = 0; fate < SLV_FATES; fate++) {
            sum_before(births.of[fate], &total);
            stored = fate == threadIdx.x ? total : stored;
        }
    } else {
        sum_before(counts, &total);
        stored = total >> count_bits * (threadIdx.x % SLV_FATES) & ((1 << count_bits) - 1);
    }
    if (threadIdx.x < SLV_FATES)
        job.tallies[chunk].of[threadIdx.x] = stored;
}

template <slv_particle_job_kind Kind>
__global__ void __launch_bounds__(most_threads) act(const __grid_constant__ slv_particle_job job)
{
    slv_gpu::follow_previous_launch();
    const int64_t chunk = job.first_chunk + blockIdx.x;
    const slv_range range = slv_chunk_of(&job, chunk);
    __shared__ int64_t before_chunk;
    if (threadIdx.x == 0)
        before_chunk = Kind == SLV_BEAR ? 0 : job.before[chunk];
    for (int n = 0; Kind == SLV_BEAR && n < job.column_count; n++)
        slv_clear_column(job.columns[n], range, (int)threadIdx.x, (int)blockDim.x);
    __syncthreads();
    int64_t before_round = before_chunk;
    for (int64_t first = range.first; first < range.end; first += blockDim.x) {
        const int64_t element = first + threadIdx.x;
        const int weight = element < range.end ? slv_job_weight(&job, Kind, element) : 0;
        int64_t total = 0;
        const int64_t before = before_round + (Kind == SLV_BEAR ? 0 : sum_before(weight, &total));
        if (element < range.end)
            slv_job_act(&job, Kind, element, weight, before);
        before_round += total;
    }
}

__global__ void __launch_bounds__(most_threads)
    help_sort(const __grid_constant__ slv_particle_job job)
{
    slv_gpu::follow_previous_launch();
    const slv_range range = slv_chunk_of(&job, blockIdx.x);
    for (int64_t particle = range.first + threadIdx.x; particle < range.end; particle += blockDim.x)
        slv_help_sort(&job, particle);
}

using job_kernel = void (*)(slv_particle_job);

job_kernel kernel_for(slv_particle_job_kind kind)
{
    switch (kind) {
    case SLV_JUDGE:
        return tally<SLV_JUDGE>;
    case SLV_COUNT_BIRTHS:
        return tally<SLV_COUNT_BIRTHS>;
    case SLV_COUNT_DISORDER:
        return tally<SLV_COUNT_DISORDER>;
    case SLV_LIST_FILLERS:
        return act<SLV_LIST_FILLERS>;
    case SLV_FILL_GAPS:
        return act<SLV_FILL_GAPS>;
    case SLV_LIST_SOURCES:
        return act<SLV_LIST_SOURCES>;
    case SLV_BEAR:
        return act<SLV_BEAR>;
    case SLV_LIST_KEYS:
    case SLV_GATHER_IN_ORDER:
    case SLV_PUT_BACK:
        return help_sort;
    case SLV_SORT_KEYS:
    case SLV_BOUND:
        break;
    }
    return nullptr; /* whose launch fails */
}

} // namespace

cudaError_t slv_cuda_particles(cudaStream_t stream, const slv_particle_job *job)
{
    if (job->kind == SLV_SORT_KEYS)
        return slv_cuda_sort_keys(stream, job);
    const unsigned blocks = (unsigned)(slv_chunks_in(job->range) - job->first_chunk);
    return slv_gpu::launch_overlapped(kernel_for(job->kind), blocks,
                                      blocks <= few_chunks ? most_threads : usual_threads, 0,
                                      stream, *job);
}
