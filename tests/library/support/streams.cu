#include "support/streams.h"

namespace
{

constexpr int job_threads = 128;

__device__ uint64_t nanoseconds()
{
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

/* A tenth longer, since the timer moves in steps. */
__global__ void delay(int microseconds)
{
    const uint64_t end = nanoseconds() + 1100 * (uint64_t)microseconds;
    while (nanoseconds() < end)
        continue;
}

__global__ void store_at(int *address)
{
    *address = 1;
}

__global__ void run_job(const patch_job job)
{
    __shared__ double totals[job_threads][TERMS];
    run_part_of_job(&job, threadIdx.x, job_threads, totals[threadIdx.x]);
    __syncthreads();
    for (int part = 0; threadIdx.x == 0 && part < job_threads; part++)
        add_to_terms(&job, totals[part]);
}

} // namespace

void cuda_enqueue_delay(void *stream, int microseconds)
{
    delay<<<1, 1, 0, (cudaStream_t)stream>>>(microseconds);
}

void cuda_enqueue_illegal_access(void *stream)
{
    store_at<<<1, 1, 0, (cudaStream_t)stream>>>(nullptr);
}

void cuda_enqueue_job(void *stream, const patch_job *job)
{
    run_job<<<1, job_threads, 0, (cudaStream_t)stream>>>(*job);
}
