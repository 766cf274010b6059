/* Cuts a sweep into CUDA thread blocks, and launches it. Not for direct use. */
#ifndef SELVEDGE_DETAIL_GPU_LAUNCH_CUH
#define SELVEDGE_DETAIL_GPU_LAUNCH_CUH

#include <cuda_runtime.h>

#include <selvedge/detail/sweep.h>

namespace slv_gpu
{

constexpr int block_threads = 256;
constexpr int warp_threads = 32;

/* Bandwidth needs many loads in flight, so a thread computes a column of points before it stores
 * any. Columns run along z, or along y in a flat box. */
constexpr int z_column = 8;
constexpr int y_column = 4;

struct column {
    int axis;
    int length;
};

template <int Args> struct piece {
    slv_box box;
    int first_i;     /* box.lo[0], moved back so that a warp starts a cache line */
    int width_log2;  /* of a thread block; its other threads go along y */
    unsigned across; /* thread blocks along x */
    unsigned down;   /* and along y */
    unsigned first_block;
    slv_view views[Args];
};

/* Passed by value, so that it sits in constant memory and a recorded launch owns its copy. */
template <int Args> struct table {
    static constexpr int fit = 3800 / sizeof(piece<Args>);
    static constexpr int capacity = fit < 6 ? fit : 6;

    slv_geometry geometry;
    const int *halted;
    int64_t first_partial;
    int count;
    piece<Args> pieces[capacity];
};

/* One thread's column. The last column in a box slides back to fit, and skips what it repeats. */
struct place {
    int i, j, k;
    int skip;
    bool inside;
};

/* Lets the next launch get ready while this one runs, and waits for the one before to end. */
__device__ __forceinline__ void follow_previous_launch()
{
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
#endif
}

template <int Args> __device__ __forceinline__ const piece<Args> &find_piece(const table<Args> &all)
{
    int found = 0;
    while (found + 1 < all.count && blockIdx.x >= all.pieces[found + 1].first_block)
        found++;
    return all.pieces[found];
}

template <int Axis, int Length, int Args>
__device__ __forceinline__ place find_place(const piece<Args> &mine)
{
    const unsigned block = blockIdx.x - mine.first_block;
    const unsigned line = block / mine.across;
    const unsigned layer = line / mine.down;
    const int x = ((block - line * mine.across) << mine.width_log2) +
                  (threadIdx.x & ((1U << mine.width_log2) - 1));
    const int y = (line - layer * mine.down) * (block_threads >> mine.width_log2) +
                  (threadIdx.x >> mine.width_log2);
    place at = {mine.first_i + x, mine.box.lo[1] + y * (Axis == 1 ? Length : 1),
                mine.box.lo[2] + (int)layer * (Axis == 2 ? Length : 1), 0, false};
    at.inside = at.i >= mine.box.lo[0] && at.i < mine.box.hi[0] && at.j < mine.box.hi[1];
    int &start = Axis == 1 ? at.j : at.k;
    at.skip = max(0, start + Length - mine.box.hi[Axis]);
    start -= at.skip;
    return at;
}

template <slv_reduction Reduction>
__device__ __forceinline__ double fold_warp(double value, int lanes)
{
    for (int half = lanes / 2; half > 0; half /= 2)
        value = slv_merge(Reduction, value, __shfl_down_sync(~0U, value, half));
    return value;
}

/* Folds the block's values in a fixed order. `Slot` gives each reduction its own shared memory. */
template <slv_reduction Reduction, int Slot>
__device__ __forceinline__ void fold_block(double value, double *result)
{
    constexpr int warps = block_threads / warp_threads;
    __shared__ double of_warp[warps];
    value = fold_warp<Reduction>(value, warp_threads);
    if (threadIdx.x % warp_threads == 0)
        of_warp[threadIdx.x / warp_threads] = value;
    __syncthreads();
    if (threadIdx.x < warp_threads) {
        value = fold_warp<Reduction>(of_warp[threadIdx.x % warps], warps);
        if (threadIdx.x == 0)
            *result = value;
    }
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

static inline unsigned divide_up(int64_t count, int64_t size)
{
    return (unsigned)((count + size - 1) / size);
}

/* `Loop` is what SLV_KERNEL makes: its argument count, and its kernel for each kind of column. */
template <typename Loop> struct launcher {
    using launch_table = table<Loop::args>;
    using kernel = void (*)(launch_table);

    static kernel kernel_for(column shape)
    {
        return shape.length == 1 ? Loop::template kernel<2, 1>()
               : shape.axis == 2 ? Loop::template kernel<2, z_column>()
                                 : Loop::template kernel<1, y_column>();
    }

    /* A body with much arithmetic runs out of registers when it is unrolled. */
    static bool suits(const slv_sweep *sweep, column shape)
    {
        for (int p = 0; p < sweep->piece_count; p++)
            if (sweep->pieces[p].box.hi[shape.axis] - sweep->pieces[p].box.lo[shape.axis] <
                shape.length)
                return false;
        cudaFuncAttributes built;
        return cudaFuncGetAttributes(&built, kernel_for(shape)) == cudaSuccess &&
               built.numRegs <= 128;
    }

    static column choose_column(const slv_sweep *sweep)
    {
        if (suits(sweep, {2, z_column}))
            return {2, z_column};
        return suits(sweep, {1, y_column}) ? column{1, y_column} : column{2, 1};
    }

    /* Fills in all but the views, and returns the number of thread blocks. */
    static unsigned cut(const slv_piece &given, column shape, piece<Loop::args> &made)
    {
        const slv_box box = given.box;
        const slv_view &first = given.views[Loop::first_variable];
        const int misaligned = (int)(slv_offset(&first, box.lo[0], box.lo[1], box.lo[2]) & 15);
        made.box = box;
        made.first_i = box.lo[0] - (box.hi[0] - box.lo[0] >= warp_threads ? misaligned : 0);
        const int width = box.hi[0] - made.first_i;
        const int rows = divide_up(box.hi[1] - box.lo[1], shape.axis == 1 ? shape.length : 1);
        const int widest_log2 = rows >= 4 ? 6 : 8;
        for (made.width_log2 = 0; made.width_log2 < widest_log2 && 1 << made.width_log2 < width;)
            made.width_log2++;
        made.across = divide_up(width, 1 << made.width_log2);
        made.down = divide_up(rows, block_threads >> made.width_log2);
        return made.across * made.down *
               divide_up(box.hi[2] - box.lo[2], shape.axis == 2 ? shape.length : 1);
    }

    static int64_t count_blocks(const slv_sweep *sweep)
    {
        const column shape = choose_column(sweep);
        int64_t blocks = 0;
        piece<Loop::args> unused;
        for (int p = 0; p < sweep->piece_count; p++)
            blocks += cut(sweep->pieces[p], shape, unused);
        return blocks;
    }

    static int launch(const slv_sweep *sweep, void *stream)
    {
        const column shape = choose_column(sweep);
        launch_table all = {sweep->geometry, sweep->halted, 0, 0, {}};
        cudaError_t error = cudaSuccess;
        for (int p = 0; p < sweep->piece_count && error == cudaSuccess;) {
            unsigned blocks = 0;
            for (all.count = 0; all.count < all.capacity && p < sweep->piece_count; p++) {
                piece<Loop::args> &made = all.pieces[all.count++];
                made.first_block = blocks;
                blocks += cut(sweep->pieces[p], shape, made);
                for (int arg = 0; arg < Loop::args; arg++)
                    made.views[arg] = sweep->pieces[p].views[arg];
            }
            error = launch_overlapped(kernel_for(shape), blocks, block_threads, 0,
                                      (cudaStream_t)stream, all);
            all.first_partial += blocks;
        }
        return error;
    }
};

} // namespace slv_gpu

#endif
