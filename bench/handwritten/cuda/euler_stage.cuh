/* A stage of the Euler equations as one kernel, which marches a tile of columns along z.
 *
 * Within a tile, each primitive state, slope and flux is found once. Those along z stay in
 * registers, and those of the plane pass through shared memory. */
#ifndef BENCH_EULER_STAGE_CUH
#define BENCH_EULER_STAGE_CUH

#include "handwritten/cuda/euler_scheme.cuh"

constexpr int side = 16; /* of a tile */

struct euler_stage {
    const double *from;
    double *to; /* in the second stage, it holds the start of the step until it is written */

    /* The highest crossing rates, before this step and after it. */
    const double *rate;
    double *next_rate;

    int cells, planes_per_block;
    double per_spacing;
};

/* Arrays have a row of each component in turn. */
__host__ __device__ __forceinline__ int offset_of(int cells, int i, int j, int k)
{
    return (k * cells + j) * cells * COMPONENTS + i;
}

__device__ __forceinline__ gas_state load_state(const double *from, int stride)
{
    gas_state state;
#pragma unroll
    for (int c = 0; c < COMPONENTS; c++)
        state.of[c] = from[c * stride];
    return state;
}

__device__ __forceinline__ void store_state(double *to, int stride, const gas_state &state)
{
#pragma unroll
    for (int c = 0; c < COMPONENTS; c++)
        to[c * stride] = state.of[c];
}

/* Every thread of a warp must call it. Positive doubles are in the order of their bits. */
__device__ __forceinline__ void raise_rate(double *highest, double rate)
{
    for (int half = warp_threads / 2; half > 0; half /= 2)
        rate = fmax(rate, __shfl_down_sync(~0U, rate, half));
    if ((threadIdx.x + blockDim.x * threadIdx.y) % warp_threads == 0)
        atomicMax(reinterpret_cast<unsigned long long *>(highest),
                  static_cast<unsigned long long>(__double_as_longlong(rate)));
}

/* The pitches are odd, so that a column has no bank conflicts. */
struct tile_plane {
    static constexpr int cell_pitch = side + 5, cell_count = cell_pitch * (side + 4);
    static constexpr int face_pitch = side + 1, face_count = face_pitch * (side + 1);

    double primitives[COMPONENTS * cell_count];
    double left[2][COMPONENTS * face_count]; /* of the faces on each axis; then their fluxes */
    double right[2][COMPONENTS * face_count];

    __device__ __forceinline__ double *cell(int i, int j)
    {
        return primitives + (j + 2) * cell_pitch + i + 2;
    }

    /* Gives a cell's states to those of its two faces on the axis that are wanted. */
    __device__ __forceinline__ void reconstruct(int axis, int i, int j, bool lower, bool upper)
    {
        const int face = j * face_pitch + i;
        const int to_next_cell = axis ? cell_pitch : 1;
        const int to_next_face = axis ? face_pitch : 1;
#pragma unroll
        for (int c = 0; c < COMPONENTS; c++) {
            const double *w = cell(i, j) + c * cell_count;
            const double mean = *w;
            const double rise = half_slope(w[-to_next_cell], mean, w[to_next_cell]);
            if (lower)
                right[axis][c * face_count + face] = mean - rise;
            if (upper)
                left[axis][c * face_count + face + to_next_face] = mean + rise;
        }
    }

    __device__ __forceinline__ void solve(int axis, int i, int j)
    {
        const int face = j * face_pitch + i;
        store_state(left[axis] + face, face_count,
                    hllc(load_state(left[axis] + face, face_count),
                         load_state(right[axis] + face, face_count), axis));
    }

    __device__ __forceinline__ double outflow(int axis, int i, int j, int c) const
    {
        const double *flux = left[axis] + c * face_count + j * face_pitch + i;
        return flux[axis ? face_pitch : 1] - *flux;
    }
};

/* A thread's cell and the one above it. */
struct gas_column {
    gas_state here, above;
    gas_state top; /* of this cell */

    /* Moves up a cell, and returns the two states of the face that it has passed. */
    __device__ __forceinline__ void climb(const gas_state &ahead, gas_state &left, gas_state &right)
    {
        left = top;
#pragma unroll
        for (int c = 0; c < COMPONENTS; c++) {
            const double rise = half_slope(here.of[c], above.of[c], ahead.of[c]);
            right.of[c] = above.of[c] - rise;
            top.of[c] = above.of[c] + rise;
        }
        here = above;
        above = ahead;
    }

    __device__ __forceinline__ gas_state flux_on_climbing(const gas_state &ahead)
    {
        gas_state left;
        gas_state right;
        climb(ahead, left, right);
        return hllc(left, right, 2);
    }
};

__device__ __forceinline__ int wrap(int index, int cells)
{
    return index + (index < 0 ? cells : 0) - (index >= cells ? cells : 0);
}

/* A warp has 16 lanes for each axis, and takes one layer of the tile's rim. Warps 0 to 3 load the
 * layers -2, -1, 16 and 17; 4 and 5 reconstruct -1 and 16; and 6 solves the faces of 16. */
struct rim_job {
    int warp, axis, i, j;

    __device__ __forceinline__ rim_job(int x, int y) : warp(y / 2), axis(y % 2)
    {
        const int layer = warp < 2 ? warp - 2 : warp < 4 ? side + warp - 2 : warp == 4 ? -1 : side;
        i = axis ? x : layer;
        j = axis ? layer : x;
    }
};

template <bool Second>
__global__ void __launch_bounds__(side *side, 2) advance_stage(const euler_stage stage)
{
    extern __shared__ double shared[];
    tile_plane &plane = *reinterpret_cast<tile_plane *>(shared);
    const int n = stage.cells;
    const int i = threadIdx.x;
    const int j = threadIdx.y;
    const rim_job rim(i, j);
    const int mine = offset_of(n, blockIdx.x * side + i, blockIdx.y * side + j, 0);
    const int on_rim =
        offset_of(n, wrap(blockIdx.x * side + rim.i, n), wrap(blockIdx.y * side + rim.j, n), 0);
    const auto load = [&](int column, int k) {
        return load_state(stage.from + (column + offset_of(n, 0, 0, wrap(k, n))), n);
    };
    const int first = blockIdx.z * stage.planes_per_block;
    const int end = min(first + stage.planes_per_block, n);
    const double dt = 1 / *stage.rate * blast_cfl;
    if (!Second && (blockIdx.x | blockIdx.y | blockIdx.z | i | j) == 0)
        *stage.next_rate = 0;

    gas_column column = {
        to_primitive(load(mine, first - 2)), to_primitive(load(mine, first - 1)), {}};
    gas_state unused[2];
    column.climb(to_primitive(load(mine, first)), unused[0], unused[1]);
    gas_state below = column.flux_on_climbing(to_primitive(load(mine, first + 1)));
    store_state(plane.cell(i, j), plane.cell_count, column.here);
    if (rim.warp < 4)
        store_state(plane.cell(rim.i, rim.j), plane.cell_count, to_primitive(load(on_rim, first)));

    double highest_rate = 0;
    for (int k = first; k < end; k++) {
        __syncthreads();
        plane.reconstruct(0, i, j, true, true);
        plane.reconstruct(1, i, j, true, true);
        if (rim.warp == 4 || rim.warp == 5)
            plane.reconstruct(rim.axis, rim.i, rim.j, rim.warp == 5, rim.warp == 4);
        __syncthreads();

        /* Loads start before a flux is solved, and are needed after it. */
        gas_state outer = {};
        if (rim.warp < 4)
            outer = load(on_rim, k + 1);
        plane.solve(0, i, j);
        store_state(plane.cell(i, j), plane.cell_count, column.above);
        if (rim.warp < 4)
            store_state(plane.cell(rim.i, rim.j), plane.cell_count, to_primitive(outer));
        const gas_state ahead = load(mine, k + 2);
        plane.solve(1, i, j);
        if (rim.warp == 6)
            plane.solve(rim.axis, rim.i, rim.j);
        __syncthreads();

        const gas_state above = column.flux_on_climbing(to_primitive(ahead));
        double *to = stage.to + (mine + offset_of(n, 0, 0, k));
        const gas_state v = load(mine, k);
        const gas_state u = Second ? load_state(to, n) : v;
        constexpr double share = Second ? 0.5 : 1;
        gas_state next;
#pragma unroll
        for (int c = 0; c < COMPONENTS; c++) {
            const double outflow = plane.outflow(0, i, j, c) * stage.per_spacing +
                                   plane.outflow(1, i, j, c) * stage.per_spacing +
                                   (above.of[c] - below.of[c]) * stage.per_spacing;
            next.of[c] = (1 - share) * u.of[c] + share * (v.of[c] - dt * outflow);
        }
        store_state(to, n, next);
        below = above;
        if (Second)
            highest_rate = fmax(highest_rate, crossing_rate(next, stage.per_spacing));
    }
    if (Second)
        raise_rate(stage.next_rate, highest_rate);
}

#endif
