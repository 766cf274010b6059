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

template <int X> __device__ __forceinline__ pack<X> load(const double *from)
{
    return *reinterpret_cast<const pack<X> *>(from);
}

/* Nodes on a wall keep their values. Storing those too makes every store a whole sector. */
template <int X>
__device__ __forceinline__ pack<X> relax_pack(const array_shape &shape, const double *u, int i,
                                              bool counts, double &residual)
{
    const pack<X> old = load<X>(u);
    const pack<X> y_high = load<X>(u + shape.row), y_low = load<X>(u - shape.row);
    const pack<X> z_high = load<X>(u + shape.plane), z_low = load<X>(u - shape.plane);
    pack<X> value;
#pragma unroll
    for (int x = 0; x < X; x++) {
        const double x_high = x == X - 1 ? u[X] : old.at[(x + 1) % X];
        const double x_low = x == 0 ? u[-1] : old.at[(x + X - 1) % X];
        const double mean =
            JACOBI_MEAN(x_high, x_low, y_high.at[x], y_low.at[x], z_high.at[x], z_low.at[x]);
        value.at[x] = counts && i + x > 0 && i + x < shape.cells ? mean : old.at[x];
        residual += (value.at[x] - old.at[x]) * (value.at[x] - old.at[x]);
    }
    return value;
}

/* A thread computes X by Y by Z points before it stores any, to have many loads in flight. */
template <int Across, int Down, int X, int Y, int Z>
__global__ __launch_bounds__(Across *Down) void relax(const sweep all)
{
    static_assert(Z + 2 <= spare_planes);
    const array_shape &shape = all.shape;
    const int i = (blockIdx.x % all.tiles_across * Across + threadIdx.x) * X;
    const int j = 1 + (blockIdx.x / all.tiles_across * Down + threadIdx.y) * Y;
    const int k = 1 + blockIdx.y * Z;
    const int64_t row = shape.row, plane = shape.plane;
    const int64_t start = blockIdx.z * shape.variable + k * plane + j * row + i;
    begin_step(all.residuals);

    double residual = 0;
    if (i < shape.cells && j < shape.cells) {
        pack<X> values[Z * Y];
#pragma unroll
        for (int n = 0; n < Z * Y; n++)
            values[n] = relax_pack<X>(shape, all.u + start + n / Y * plane + n % Y * row, i,
                                      j + n % Y < shape.cells && k + n / Y < shape.cells, residual);
#pragma unroll
        for (int n = 0; n < Z * Y; n++)
            if (j + n % Y < shape.cells && k + n / Y < shape.cells)
                *reinterpret_cast<pack<X> *>(all.next + start + n / Y * plane + n % Y * row) =
                    values[n];
    }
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
