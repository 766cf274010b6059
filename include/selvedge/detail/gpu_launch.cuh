/* Cuts a sweep into CUDA thread blocks, and launches it. Not for direct use. */
#ifndef SELVEDGE_DETAIL_GPU_LAUNCH_CUH
#define SELVEDGE_DETAIL_GPU_LAUNCH_CUH

#include <selvedge/detail/gpu_guard.cuh>

#include <initializer_list>

namespace slv_gpu
{

/* Bandwidth needs many loads in flight, so a thread computes a tile of points before it stores any.
 * Neighbouring points then share their loads too. */
struct tile {
    int rows;
    int planes;
};

constexpr tile large_tile = {2, 8};
constexpr tile small_tile = {1, 8};
constexpr tile flat_tile = {4, 1};
constexpr tile one_point = {1, 1};

/* The careful loop is slow to compile, so it takes the other tiles in halves, or point by point. */
constexpr tile half_tile = {1, 4};

/* With more bytes of results to a point than this, a large tile would not stay in registers. */
constexpr int most_large_bytes = 24;

/* With fewer thread blocks than this, a large tile leaves processors idle. */
constexpr int64_t fewest_large_blocks = 512;

/* With fewer than this of a smaller one, it is quicker to give each point a thread. */
constexpr int64_t fewest_small_blocks = 128;

/* To spill this much costs a few instructions, and the next smaller tile costs hundreds. */
constexpr size_t tolerated_spill_bytes = 16;

/* This limits a thread to 128 registers. */
constexpr int blocks_per_processor = 4;

/* Divides by multiplying, since a division would delay each thread's first load. */
struct divisor {
    uint64_t inverse;
    unsigned value;

    static divisor of(unsigned value)
    {
        return {((UINT64_C(1) << 63) - 1) / value + 1, value};
    }

    __device__ __forceinline__ unsigned into(unsigned dividend) const
    {
        return (unsigned)__umul64hi(2 * (uint64_t)dividend, inverse);
    }
};

template <int Args> struct piece {
    slv_box box;
    int first_i;    /* box.lo[0], moved back so that a warp starts a cache line */
    int width_log2; /* of a thread block; its other threads go along y */
    divisor across; /* thread blocks along x */
    divisor down;   /* and along y */
    unsigned first_block;
    int64_t first_point; /* those of the sweep's earlier pieces, for injected faults */
    slv_view views[Args];
};

/* Passed by value, so that it sits in constant memory and a recorded launch owns its copy. */
template <int Args> struct table {
    static constexpr int fit = 3800 / sizeof(piece<Args>);
    static constexpr int capacity = fit < SLV_MOST_UNLISTED ? fit : SLV_MOST_UNLISTED;

    slv_geometry geometry;
    const int *halted;
    uint64_t *stamps;
    int64_t first_partial;
    int count;
    bool prefetches; /* a small tile asks for its inputs before it computes */
    piece<Args> pieces[capacity];

    /* For the careful loop. */
    tile shape;
    unsigned binned;
    float warp_share;
    unsigned blocks_ahead;
    slv_guard guard;

    slv_listing listing; /* in place of the pieces, of which the first then has only its views */
};

/* One thread's tile. The last in a box slides back to fit, and skips what it repeats. */
struct place {
    int i, j, k;
    int skip_rows, skip_planes;
    bool inside;
};

/* A listing is written before any launch that reads it is enqueued. */
template <bool Listed, int Args>
__device__ __forceinline__ decltype(auto) find_piece(const table<Args> &all)
{
    if constexpr (Listed) {
        return slv_listed_piece(all.listing.pieces[all.listing.piece_of_block[blockIdx.x]]);
    } else {
        int found = 0;
        while (found + 1 < all.count && blockIdx.x >= all.pieces[found + 1].first_block)
            found++;
        return all.pieces[found];
    }
}

template <int Args>
__device__ __forceinline__ const slv_view *views_of(const table<Args> &, const piece<Args> &mine)
{
    return mine.views;
}

template <int Args>
__device__ __forceinline__ const slv_view *views_of(const table<Args> &all,
                                                    const slv_listed_piece &)
{
    return all.pieces[0].views;
}

template <int Args> __device__ __forceinline__ const slv_placing *placing_of(const piece<Args> &)
{
    return nullptr;
}

__device__ __forceinline__ const slv_placing *placing_of(const slv_listed_piece &mine)
{
    return &mine.placing;
}

/* A thread takes one point, so that the smallest and thinnest pieces still fill their warps. */
__device__ __forceinline__ place find_place(const slv_listed_piece &mine, tile, unsigned thread,
                                            unsigned = 0)
{
    static_assert(block_threads == SLV_LISTED_POINTS);
    const slv_box &box = mine.box;
    const unsigned width = box.hi[0] - box.lo[0], rows = box.hi[1] - box.lo[1];
    const unsigned last = width * rows * (box.hi[2] - box.lo[2]) - 1;
    const unsigned wanted = (blockIdx.x - mine.first_block) * block_threads + thread;
    const unsigned point = min(wanted, last), line = point / width, plane = line / rows;
    return {box.lo[0] + (int)(point - line * width),
            box.lo[1] + (int)(line - plane * rows),
            box.lo[2] + (int)plane,
            0,
            0,
            wanted <= last};
}

template <int Args>
__device__ __forceinline__ place find_place(const piece<Args> &mine, tile shape, unsigned thread,
                                            unsigned blocks_ahead = 0)
{
    const unsigned block = blockIdx.x + blocks_ahead - mine.first_block;
    const unsigned line = mine.across.into(block);
    const unsigned layer = mine.down.into(line);
    const int x = ((block - line * mine.across.value) << mine.width_log2) +
                  (thread & ((1U << mine.width_log2) - 1));
    const int y = (line - layer * mine.down.value) * (block_threads >> mine.width_log2) +
                  (thread >> mine.width_log2);
    const slv_box &box = mine.box;
    const int i = mine.first_i + x, j = box.lo[1] + y * shape.rows,
              k = box.lo[2] + (int)layer * shape.planes;
    const int skip_rows = max(0, j + shape.rows - box.hi[1]),
              skip_planes = max(0, k + shape.planes - box.hi[2]);
    return {i,         j - skip_rows, k - skip_planes,
            skip_rows, skip_planes,   i >= box.lo[0] && i < box.hi[0] && j < box.hi[1]};
}

/* Asks for an input's tile. Between them, a warp's lanes touch each of its cache lines. */
template <int Rows, int Planes, typename Type>
__device__ __forceinline__ void prefetch_tile(const slv_view &view, place at)
{
    const int p = threadIdx.x % (Rows * Planes);
    const Type *address =
        (const Type *)view.data + slv_offset(&view, at.i, at.j + p % Rows, at.k + p / Rows);
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* A bit for each point of the tile that is this thread's to store and to count. */
template <int Rows, int Planes> __device__ __forceinline__ unsigned own_points(place at)
{
    constexpr unsigned all = (1U << Rows * Planes) - 1, one_plane = (1U << Rows) - 1;
    const unsigned rows = one_plane << max(at.skip_rows, 0) & one_plane;
    return at.inside ? rows * (all / one_plane) << Rows * max(at.skip_planes, 0) & all : 0;
}

/* Stepping a pointer along keeps each store so short that it needs no branch. */
template <int Rows, typename Type, int Points, int Components>
__device__ __forceinline__ void store_tile(Type *at, slv_strides strides,
                                           const Type (&values)[Points][Components], unsigned own)
{
#pragma unroll
    for (int c = 0; c < Components; c++, at += strides.component) {
        size_t to = __cvta_generic_to_global(at);
#pragma unroll
        for (int p = 0; p < Points; p++) {
            asm volatile("" : "+l"(to));
            if (own >> p & 1)
                *(Type *)__cvta_global_to_generic(to) = values[p][c];
            to += sizeof(Type) *
                  ((p + 1) % Rows ? strides.row : strides.plane - (Rows - 1) * strides.row);
        }
    }
}

/* A part of the tile, in the order of the plain loop's points. */
template <int Rows, int Planes>
__device__ __forceinline__ place part_of(place at, tile shape, int part)
{
    const int rows = Rows > 1 ? 0 : part & (shape.rows - 1);
    const int planes = Rows > 1 ? 0 : part * Planes >> (__ffs(shape.rows) - 1);
    return {at.i,     at.j + rows, at.k + planes, at.skip_rows - rows, at.skip_planes - planes,
            at.inside};
}

/* A point's number among those of its sweep, and how that grows along y and z. */
struct numbering {
    int64_t first, row, plane;
};

template <typename Piece>
__device__ __forceinline__ numbering number_from(const Piece &mine, const place &at)
{
    const slv_box &box = mine.box;
    const int64_t row = box.hi[0] - box.lo[0], plane = row * (box.hi[1] - box.lo[1]);
    return {mine.first_point + (at.i - box.lo[0]) + (at.j - box.lo[1]) * row +
                (at.k - box.lo[2]) * plane,
            row, plane};
}

/* Strikes the thread's own points, of which `own` has a bit for each. */
template <int Rows, int Planes, typename Piece, typename Visit>
__device__ __forceinline__ void inject(const trial &test, const slv_injections &injections,
                                       const Piece &mine, place at, unsigned own, Visit visit)
{
    const auto [first, row, plane] = number_from(mine, at);
    if (!slv_injections_within(&injections, first,
                               first + (Rows - 1) * row + (Planes - 1) * plane + 1))
        return;
#pragma unroll 1
    for (; own; own &= own - 1) {
        const int p = __ffs(own) - 1;
        injector flip = {p, test.injection_at(first + p % Rows * row + p / Rows * plane)};
        if (flip.injection.value >= 0)
            visit(flip);
    }
}

static inline unsigned divide_up(int64_t count, int64_t size)
{
    return (unsigned)((count + size - 1) / size);
}

/* `Loop` is what SLV_KERNEL makes: its argument count, and its kernel for each tile. */
template <typename Loop> struct launcher {
    using launch_table = table<Loop::args>;

    struct choice {
        tile shape;
        void (*kernel)(launch_table);
        void (*careful)(launch_table);
        bool prefetches = false;
    };

    template <const tile &Shape, const tile &Part> static choice choice_of()
    {
        return {Shape, Loop::template kernel<Shape.rows, Shape.planes>(),
                Loop::template careful<Part.rows, Part.planes>()};
    }

    /* A body with much arithmetic runs out of registers when it is unrolled. */
    static bool fits_registers(choice option)
    {
        cudaFuncAttributes built, plain;
        return cudaFuncGetAttributes(&built, option.kernel) == cudaSuccess &&
               cudaFuncGetAttributes(&plain, Loop::template kernel<1, 1>()) == cudaSuccess &&
               built.localSizeBytes <= plain.localSizeBytes + tolerated_spill_bytes;
    }

    /* For one point, or 0 if CUDA has failed. */
    static int count_registers()
    {
        cudaFuncAttributes built;
        return cudaFuncGetAttributes(&built, Loop::template kernel<1, 1>()) ? 0 : built.numRegs;
    }

    static bool suits(const slv_sweep *sweep, choice option)
    {
        for (int p = 0; p < sweep->piece_count; p++) {
            const slv_box &box = sweep->pieces[p].box;
            if (box.hi[1] - box.lo[1] < option.shape.rows ||
                box.hi[2] - box.lo[2] < option.shape.planes)
                return false;
        }
        return fits_registers(option);
    }

    /* Both loops take the same tile, so that their sums have the same bits. */
    static choice choose(const slv_sweep *sweep)
    {
        if constexpr (!Loop::scatters) {
            if (sweep->listing.blocks)
                return {one_point, Loop::template kernel<1, 1, true>(),
                        Loop::template careful<1, 1, true>()};
        }
        if constexpr (!Loop::scatters && !Loop::results_vary) {
            choice small = choice_of<small_tile, half_tile>();
            if constexpr ((int)Loop::result_bytes <= most_large_bytes) {
                choice large = choice_of<large_tile, large_tile>();
                /* Where speed counts most, the plain loop bins sums itself. */
                if constexpr (Loop::sums != 0)
                    if (!slv_guard_is_active(sweep->guard))
                        large.careful = Loop::template kernel<large_tile.rows, large_tile.planes,
                                                              false, true>();
                if (count_blocks_of(sweep, large_tile) >= fewest_large_blocks) {
                    if (suits(sweep, large))
                        return large;
                    /* Without registers for loads in flight, it would wait for each in turn. */
                    small.prefetches = !fits_registers(large);
                }
            }
            for (const choice other : {small, choice_of<flat_tile, one_point>()})
                if (count_blocks_of(sweep, other.shape) >= fewest_small_blocks &&
                    suits(sweep, other))
                    return other;
        }
        return choice_of<one_point, one_point>();
    }

    /* Fills in all but the views, and returns the number of thread blocks. */
    static unsigned cut(const slv_piece &given, tile shape, piece<Loop::args> &made)
    {
        const slv_box box = given.box;
        const int misaligned = (box.lo[0] - given.aligned_i) & 15;
        made.box = box;
        made.first_i = box.lo[0] - (box.hi[0] - box.lo[0] >= warp_threads ? misaligned : 0);
        const int width = box.hi[0] - made.first_i;
        const int rows = divide_up(box.hi[1] - box.lo[1], shape.rows);
        const int widest = rows >= 4 ? 64 : block_threads;
        for (made.width_log2 = 0; 1 << made.width_log2 < (width < widest ? width : widest);)
            made.width_log2++;
        made.across = divisor::of(divide_up(width, 1 << made.width_log2));
        made.down = divisor::of(divide_up(rows, block_threads >> made.width_log2));
        return made.across.value * made.down.value * divide_up(box.hi[2] - box.lo[2], shape.planes);
    }

    static int64_t count_blocks_of(const slv_sweep *sweep, tile shape)
    {
        int64_t blocks = sweep->listing.blocks;
        piece<Loop::args> unused;
        for (int p = 0; p < sweep->piece_count && !sweep->listing.blocks; p++)
            blocks += cut(sweep->pieces[p], shape, unused);
        return blocks;
    }

    static int64_t count_blocks(const slv_sweep *sweep)
    {
        return count_blocks_of(sweep, choose(sweep).shape);
    }

    static cudaError_t prepare_care(const slv_sweep *sweep, tile shape, launch_table &all)
    {
        int device = 0, processors = 1;
        cudaError_t error = cudaGetDevice(&device);
        if (error == cudaSuccess)
            error = cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device);
        const float at_once =
            fminf(count_blocks_of(sweep, shape), processors * blocks_per_processor);
        all.shape = shape;
        all.blocks_ahead = processors * blocks_per_processor / 2;
        all.binned = sweep->binned;
        all.warp_share = warp_threads / (at_once * block_threads);
        all.guard = sweep->guard ? *sweep->guard : slv_guard{};
        return error;
    }

    static int launch(const slv_sweep *sweep, void *stream, uint64_t *stamps)
    {
        const choice chosen = choose(sweep);
        launch_table all = {sweep->geometry, sweep->halted, stamps, 0, 0, chosen.prefetches, {}};
        const bool careful = sweep->binned || slv_guard_is_active(sweep->guard);
        cudaError_t error = careful ? prepare_care(sweep, chosen.shape, all) : cudaSuccess;
        const auto kernel = careful ? chosen.careful : chosen.kernel;
        if (sweep->listing.blocks && error == cudaSuccess) {
            all.listing = sweep->listing;
            for (int arg = 0; arg < Loop::args; arg++)
                all.pieces[0].views[arg] = sweep->pieces->views[arg];
            return launch_overlapped(kernel, all.listing.blocks, block_threads, 0,
                                     (cudaStream_t)stream, all);
        }
        int64_t points = 0;
        for (int p = 0; p < sweep->piece_count && error == cudaSuccess;) {
            unsigned blocks = 0;
            for (all.count = 0; all.count < all.capacity && p < sweep->piece_count; p++) {
                piece<Loop::args> &made = all.pieces[all.count++];
                made.first_block = blocks;
                blocks += cut(sweep->pieces[p], chosen.shape, made);
                made.first_point = points;
                points += (int64_t)(made.box.hi[0] - made.box.lo[0]) *
                          (made.box.hi[1] - made.box.lo[1]) * (made.box.hi[2] - made.box.lo[2]);
                for (int arg = 0; arg < Loop::args; arg++)
                    made.views[arg] =
                        slv_placed(sweep->pieces[p].views[arg], sweep->pieces[p].placing, arg);
            }
            error = launch_overlapped(kernel, blocks, block_threads, 0, (cudaStream_t)stream, all);
            all.first_partial += blocks;
        }
        return error;
    }
};

} // namespace slv_gpu

#endif
