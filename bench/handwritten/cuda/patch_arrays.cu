/* Jacobi with an array per patch, each with its own ghosts. One launch a step sweeps every patch
 * and writes its rim into the neighbours' ghosts.
 *
 * Patch p holds the nodes from p * Width. The nodes on the high walls are ghosts that stay put.
 */
#include "common/jacobi.h"
#include "common/patches.h"
#include "handwritten/cuda/steps.cuh"
#include "handwritten/cuda/variants.cuh"

namespace
{

constexpr int block_threads = 256;
constexpr int column = 8;

struct sweep {
    unsigned per_axis;
    const double *u;
    double *next;
    residual_slots residuals;
};

template <int Width> struct layout {
    static constexpr int row = Width + 2;
    static constexpr int plane = row * row;
    static constexpr int64_t patch = plane * row;
    static constexpr int threads_per_patch = Width * Width * (Width / column);
};

/* One block fills one patch. */
template <int Width> __global__ void fill(int per_axis, double *even, double *odd)
{
    using L = layout<Width>;
    const int64_t start = (blockIdx.x + per_axis * (blockIdx.y + per_axis * blockIdx.z)) * L::patch;
    for (int n = threadIdx.x; n < L::patch; n += blockDim.x) {
        const int i = (int)blockIdx.x * Width + n % L::row - 1;
        const int j = (int)blockIdx.y * Width + n / L::row % L::row - 1;
        const int k = (int)blockIdx.z * Width + n / L::plane - 1;
        even[start + n] = odd[start + n] = jacobi_start(per_axis * Width, 0, i, j, k);
    }
}

/* The distance from a point to its ghost in the next patch along an axis, or 0 if it has none. */
template <int Width>
__device__ __forceinline__ int64_t to_ghost(int index, unsigned place, unsigned per_axis,
                                            int64_t point_stride, int64_t patch_stride)
{
    const int64_t upward = patch_stride - Width * point_stride;
    if (index == 0 && place > 0)
        return -upward;
    return index == Width - 1 && place + 1 < per_axis ? upward : 0;
}

template <int Width>
__device__ __forceinline__ double relax_column(const sweep &all, unsigned patch, unsigned thread)
{
    using L = layout<Width>;
    const unsigned n = all.per_axis;
    const unsigned px = patch % n, py = patch / n % n, pz = patch / n / n;
    const int i = thread % Width, j = thread / Width % Width, k = thread / Width / Width * column;
    const int64_t start = patch * L::patch + (i + 1) + (j + 1) * L::row + (k + 1) * L::plane;
    const bool on_side_wall = (px == 0 && i == 0) || (py == 0 && j == 0);

    double values[column];
    double residual = 0;
#pragma unroll
    for (int d = 0; d < column; d++) {
        const double *u = all.u + start + d * L::plane;
        const double mean =
            JACOBI_MEAN(u[1], u[-1], u[L::row], u[-L::row], u[L::plane], u[-L::plane]);
        values[d] = on_side_wall || (pz == 0 && k + d == 0) ? *u : mean;
        residual += (values[d] - *u) * (values[d] - *u);
    }

    const int64_t along_x = to_ghost<Width>(i, px, n, 1, L::patch);
    const int64_t along_y = to_ghost<Width>(j, py, n, L::row, L::patch * n);
#pragma unroll
    for (int d = 0; d < column; d++) {
        double *next = all.next + start + d * L::plane;
        const int64_t along_z = to_ghost<Width>(k + d, pz, n, L::plane, L::patch * n * n);
        *next = values[d];
        if (along_x)
            next[along_x] = values[d];
        if (along_y)
            next[along_y] = values[d];
        if (along_z)
            next[along_z] = values[d];
    }
    return residual;
}

template <int Width> __global__ __launch_bounds__(block_threads) void relax(const sweep all)
{
    const unsigned thread = blockIdx.x * block_threads + threadIdx.x;
    const unsigned patch = thread / layout<Width>::threads_per_patch;
    begin_step(all.residuals);
    double residual = 0;
    if (patch < all.per_axis * all.per_axis * all.per_axis)
        residual = relax_column<Width>(all, patch, thread % layout<Width>::threads_per_patch);
    add_block<block_threads>(residual, all.residuals.mine);
}

template <int Width> bench_result measure(const bench_case &given)
{
    const unsigned per_axis = patches_per_axis(&given);
    const size_t patches = (size_t)per_axis * per_axis * per_axis;
    const size_t size = patches * layout<Width>::patch;
    const device_doubles memory(2 * size);
    double *const versions[2] = {memory.data, memory.data + size};
    fill<Width>
        <<<dim3(per_axis, per_axis, per_axis), block_threads>>>(per_axis, versions[0], versions[1]);
    CHECK_CUDA(cudaGetLastError());
    CHECK_CUDA(cudaDeviceSynchronize());

    const device_doubles residuals(2);
    const owned_stream stream;
    const unsigned blocks = divide_up(patches * layout<Width>::threads_per_patch, block_threads);
    const auto advance = [&](int overlap, int steps) {
        return time_as_graphs(stream.handle, steps, [&](int step) {
            const sweep all = {per_axis, versions[step % 2], versions[1 - step % 2],
                               residual_slots(residuals, step)};
            launch_step(relax<Width>, blocks, block_threads, stream.handle, overlap == 1, all);
        });
    };
    bench_result result = measure_steps(given, 2, advance);
    result.answer = residuals.read(last_residual);
    return result;
}

} // namespace

bench_result measure_patch_arrays(const bench_case &given)
{
    switch (given.patch) {
    case 8:
        return measure<8>(given);
    case 16:
        return measure<16>(given);
    case 32:
        return measure<32>(given);
    case 64:
        return measure<64>(given);
    default:
        bench_die("the variant batched needs a patch of 8, 16, 32 or 64, not %d", given.patch);
    }
}
