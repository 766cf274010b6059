/* The Jacobi sweep of relax_box.h, on the GPU. */
#include "common/gpu.cuh"
#include "common/jacobi.h"
#include "common/relax_box.h"

constexpr int block_threads = 256;
constexpr int column = 4;

static __global__ __launch_bounds__(block_threads) void relax(const box_sweep box, double *residual)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int j = blockIdx.y * blockDim.y + threadIdx.y;
    const int k = blockIdx.z * column;
    double sum = 0;
    if (i < box.size[0] && j < box.size[1]) {
        const int64_t start = i + j * box.row + k * box.plane;
        const int planes = min(column, box.size[2] - k);
        double means[column];
        /* A short column repeats its last point, so that no load waits for a branch. */
#pragma unroll
        for (int d = 0; d < column; d++) {
            const double *u = box.u + start + min(d, planes - 1) * box.plane;
            means[d] =
                JACOBI_MEAN(u[1], u[-1], u[box.row], u[-box.row], u[box.plane], u[-box.plane]);
            const double change = means[d] - *u;
            sum += d < planes ? change * change : 0;
        }
#pragma unroll
        for (int d = 0; d < column; d++)
            if (d < planes)
                box.next[start + d * box.plane] = means[d];
    }
    add_block<block_threads>(sum, residual);
}

void relax_box_on_gpu(const box_sweep *box, double *residual, void *stream)
{
    int width = 8;
    while (width < 64 && width < box->size[0])
        width *= 2;
    const dim3 threads(width, block_threads / width);
    const dim3 blocks(divide_up(box->size[0], threads.x), divide_up(box->size[1], threads.y),
                      divide_up(box->size[2], column));
    relax<<<blocks, threads, 0, (cudaStream_t)stream>>>(*box, residual);
    CHECK_CUDA(cudaGetLastError());
}
