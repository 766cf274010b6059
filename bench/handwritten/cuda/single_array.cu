/* Jacobi on one array: one launch a step, in the fastest of several tile shapes. */
#include <iterator>

#include "common/jacobi.h"
#include "handwritten/cuda/arrays.cuh"
#include "handwritten/cuda/steps.cuh"
#include "handwritten/cuda/variants.cuh"

namespace
{

struct sweep {
    array_shape shape;
    const double *u;
    double *next;
    residual_slots residuals;
    unsigned tiles_across; /* blockIdx.x counts the tiles of a layer, and blockIdx.z variables */
};

/* Neighbours along x that move in one instruction. */
template <int X> struct alignas(X * sizeof(double)) pack {
    double at[X];
};

/* A thread's X by Y by Z points and those around them, in registers. */
template <int X, int Y, int Z> struct tile {
    pack<X> packs[Z + 2][Y + 2];
    double x_low[Z][Y];
    double x_high[Z][Y];

    /* Loads that no point needs, those of the edges, are dropped by the compiler. */
    __device__ __forceinline__ tile(const double *first, int64_t row, int64_t plane)
    {
#pragma unroll
        for (int n = 0; n < (Z + 2) * (Y + 2); n++) {
            const int z = n / (Y + 2) - 1, y = n % (Y + 2) - 1;
            const double *u = first + z * plane + y * row;
            packs[z + 1][y + 1] = *reinterpret_cast<const pack<X> *>(u);
            if (z >= 0 && z < Z && y >= 0 && y < Y) {
                x_low[z][y] = u[-1];
                x_high[z][y] = u[X];
            }
        }
    }

    __device__ __forceinline__ double old(int x, int y, int z) const
    {
        if (x < 0)
            return x_low[z][y];
        return x < X ? packs[z + 1][y + 1].at[x] : x_high[z][y];
    }

    __device__ __forceinline__ double mean(int x, int y, int z) const
    {
        return JACOBI_MEAN(old(x + 1, y, z), old(x - 1, y, z), old(x, y + 1, z), old(x, y - 1, z),
                           old(x, y, z + 1), old(x, y, z - 1));
    }
};

/* A thread computes all its points before it stores any, to have many loads in flight. Nodes on
 * the x walls store the values that they had, which makes every store a whole sector. */
template <int X, int Y, int Z>
__device__ __forceinline__ double relax_tile(const sweep &all, int i, int j, int k)
{
    static_assert(Z + 2 <= spare_planes);
    const int cells = all.shape.cells;
    const int64_t row = all.shape.row, plane = all.shape.plane;
    const int64_t start = blockIdx.z * all.shape.variable + k * plane + j * row + i;
    const tile<X, Y, Z> u(all.u + start, row, plane);

    pack<X> values[Z * Y];
    double residual = 0;
#pragma unroll
    for (int n = 0; n < Z * Y * X; n++) {
        const int x = n % X, y = n / X % Y, z = n / X / Y;
        const bool inside = i + x > 0 && i + x < cells && j + y < cells && k + z < cells;
        const double old = u.old(x, y, z), mean = u.mean(x, y, z);
        const double value = values[n / X].at[x] = inside ? mean : old;
        residual += (value - old) * (value - old);
    }
#pragma unroll
    for (int n = 0; n < Z * Y; n++)
        if (j + n % Y < cells && k + n / Y < cells)
            *reinterpret_cast<pack<X> *>(all.next + start + n / Y * plane + n % Y * row) =
                values[n];
    return residual;
}

template <int Across, int Down, int X, int Y, int Z>
__global__ __launch_bounds__(Across *Down) void relax(const sweep all)
{
    const int i = (blockIdx.x % all.tiles_across * Across + threadIdx.x) * X;
    const int j = 1 + (blockIdx.x / all.tiles_across * Down + threadIdx.y) * Y;
    const int k = 1 + blockIdx.y * Z;
    begin_step(all.residuals);
    const bool has_points = i < all.shape.cells && j < all.shape.cells;
    const double residual = has_points ? relax_tile<X, Y, Z>(all, i, j, k) : 0;
    add_block<Across * Down>(residual, all.residuals.mine);
}

template <int Across, int Down, int X, int Y, int Z>
void launch(sweep all, int variables, cudaStream_t stream, bool overlap)
{
    const int cells = all.shape.cells;
    all.tiles_across = divide_up(cells, Across * X);
    const dim3 blocks(all.tiles_across * divide_up(cells - 1, Down * Y), divide_up(cells - 1, Z),
                      variables);
    launch_step(relax<Across, Down, X, Y, Z>, blocks, dim3(Across, Down), stream, overlap, all);
}

/* Threads along x and y, and then points per thread along x, y and z. */
void (*const tiles[])(sweep, int, cudaStream_t, bool) = {
    launch<64, 4, 1, 1, 8>, launch<128, 1, 1, 4, 4>, launch<64, 4, 1, 1, 4>,
    launch<64, 2, 1, 2, 4>, launch<32, 8, 2, 1, 4>,  launch<32, 4, 2, 1, 8>,
    launch<64, 2, 2, 2, 4>, launch<64, 4, 2, 2, 2>,  launch<32, 8, 2, 1, 2>};

} // namespace

bench_result measure_single_array(const bench_case &given)
{
    const jacobi_arrays fields(given);
    const device_doubles residuals(2);
    const owned_stream stream;
    const auto advance = [&](int tuning, int steps) {
        return time_as_graphs(stream.handle, steps, [&](int step) {
            const sweep all = {fields.shape, fields.version(step), fields.version(step + 1),
                               residual_slots(residuals, step), 0};
            tiles[tuning / 2](all, fields.variables, stream.handle, tuning % 2 == 1);
        });
    };
    bench_result result = measure_steps(given, 2 * (int)std::size(tiles), advance);
    result.answer = residuals.read(last_residual);
    return result;
}
