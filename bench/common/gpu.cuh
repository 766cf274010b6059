/* What the CUDA code of the benchmarks shares. */
#ifndef BENCH_GPU_CUH
#define BENCH_GPU_CUH

#include <cuda_runtime.h>

#include "common/case.h"

#define CHECK_CUDA(call) check_cuda(call, #call)

constexpr int warp_threads = 32;

inline void check_cuda(cudaError_t error, const char *call)
{
    if (error != cudaSuccess)
        bench_die("%s failed: %s", call, cudaGetErrorString(error));
}

inline unsigned divide_up(size_t count, size_t size)
{
    return (unsigned)((count + size - 1) / size);
}

/* Adds the terms of a block's threads to `total`. Every thread must call it. */
template <int Threads> __device__ __forceinline__ void add_block(double term, double *total)
{
    constexpr int warps = Threads / warp_threads;
    static_assert(warps * warp_threads == Threads && (warps & (warps - 1)) == 0);
    __shared__ double of_warp[warps];
    const unsigned thread = threadIdx.x + blockDim.x * threadIdx.y;
    for (int half = warp_threads / 2; half > 0; half /= 2)
        term += __shfl_down_sync(~0U, term, half);
    if (thread % warp_threads == 0)
        of_warp[thread / warp_threads] = term;
    __syncthreads();
    if (thread < warp_threads) {
        term = of_warp[thread % warps];
        for (int half = warps / 2; half > 0; half /= 2)
            term += __shfl_down_sync(~0U, term, half);
        if (thread == 0)
            atomicAdd(total, term);
    }
}

#endif
