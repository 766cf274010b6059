/* What all of Selvedge's CUDA kernels do as they start and end. Not for direct use. */
#ifndef SELVEDGE_DETAIL_GPU_BLOCK_CUH
#define SELVEDGE_DETAIL_GPU_BLOCK_CUH

#include <cuda_runtime.h>

#include <selvedge/detail/sweep.h>

namespace slv_gpu
{

constexpr int block_threads = 128;
constexpr int warp_threads = 32;

/* Waits for the launch before to end, and lets the next one get ready while this one runs. */
__device__ __forceinline__ void follow_previous_launch()
{
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
#endif
}

/* Launches a kernel that starts with follow_previous_launch. */
template <typename Argument>
cudaError_t launch_overlapped(void (*kernel)(Argument), dim3 blocks, int threads,
                              size_t shared_bytes, cudaStream_t stream, const Argument &argument)
{
    cudaFuncAttributes built;
    const cudaError_t error = cudaFuncGetAttributes(&built, kernel);
    if (error != cudaSuccess)
        return error;
    cudaLaunchAttribute overlap = {};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {blocks, dim3(threads), shared_bytes,
                                       stream, &overlap,      built.ptxVersion >= 90 ? 1U : 0U};
    return cudaLaunchKernelEx(&config, kernel, argument);
}

__device__ __forceinline__ uint64_t nanoseconds()
{
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

/* For the profile. Times only grow, so the end needs no clearing. */
__device__ __forceinline__ void stamp_start(uint64_t *stamps)
{
    if (stamps && threadIdx.x == 0 && blockIdx.x == 0 && blockIdx.y == 0)
        stamps[0] = nanoseconds();
}

__device__ __forceinline__ void stamp_end(uint64_t *stamps)
{
    /* Blocks start in order, so one of the last few ends last. */
    if (stamps && threadIdx.x == 0 && gridDim.x - blockIdx.x <= 64)
        atomicMax((unsigned long long *)&stamps[1], (unsigned long long)nanoseconds());
}

template <slv_reduction Reduction>
__device__ __forceinline__ double fold_warp(double value, int lanes)
{
    for (int half = lanes / 2; half > 0; half /= 2)
        value = slv_merge(Reduction, value, __shfl_down_sync(~0U, value, half));
    return value;
}

/* Folds the block's values in a fixed order. `Slot` gives each reduction its own shared memory. */
template <slv_reduction Reduction, int Slot, int Threads = block_threads>
__device__ __forceinline__ void fold_block(double value, double *result, bool wanted)
{
    constexpr int warps = Threads / warp_threads;
    __shared__ double of_warp[warps];
    value = fold_warp<Reduction>(value, warp_threads);
    if (threadIdx.x % warp_threads == 0)
        of_warp[threadIdx.x / warp_threads] = value;
    __syncthreads();
    if (threadIdx.x < warp_threads) {
        value = fold_warp<Reduction>(of_warp[threadIdx.x % warps], warps);
        if (threadIdx.x == 0 && wanted)
            *result = value;
    }
}

} // namespace slv_gpu

#endif
