/* The species problem in CUDA, fused by hand into one kernel a step, or into two. */
#include <vector>

#include "common/checksum.h"
#include "handwritten/cuda/species_step.cuh"

namespace
{

constexpr int most_cells = 464; /* offsets are ints */

struct shape {
    dim3 tile;
    unsigned species_per_thread;
    void (*alone)(species_step);
    void (*after_mix)(species_step);
};

template <int X, int Y, int Z, int Count, int Resident = 512> shape shape_of()
{
    return {dim3(X, Y, Z), Count, transport<X, Y, Z, Count, Resident, true>,
            transport<X, Y, Z, Count, Resident, false>};
}

/* Small grids need many threads to a cell, and large ones tiles whose neighbours are in cache. */
std::vector<shape> shapes_for(int cells)
{
    const shape all[] = {
        shape_of<16, 2, 1, 1, 1024>(), shape_of<16, 1, 1, 1, 1024>(), shape_of<16, 2, 1, 2>(),
        shape_of<16, 2, 1, 4>(),       shape_of<16, 2, 2, 4>(),       shape_of<16, 2, 2, 8>(),
        shape_of<16, 4, 2, 8>(),       shape_of<16, 4, 2, 16>(),      shape_of<16, 4, 4, 16>(),
        shape_of<32, 4, 2, 16>(),      shape_of<32, 4, 4, 16>(),      shape_of<32, 2, 2, 16, 384>(),
    };
    std::vector<shape> fitting;
    for (const shape &one : all)
        if (cells % one.tile.x == 0)
            fitting.push_back(one);
    return fitting;
}

/* A block takes a strip. */
__global__ void seed(const species_step step, double *wind)
{
    const int index[] = {int(blockIdx.x * strip + threadIdx.x), int(blockIdx.y), int(blockIdx.z)};
    double position[3];
    for (int axis = 0; axis < 3; axis++)
        position[axis] = 1.0 / step.cells * (index[axis] + 0.5);
    double *cell = step.now + offset_of(FIELDS, step.cells, index[0], index[1], index[2]);
    double q[SPECIES];
    for (int s = 0; s < SPECIES; s++)
        cell[s * strip] = q[s] = species_start(s, position[0], position[1], position[2]);
    mix_cell(q, cell);
    for (int axis = 0; axis < 3; axis++)
        wind[offset_of(3, step.cells, index[0], index[1], index[2]) + axis * strip] =
            species_wind(position[(axis + 1) % 3]);
}

struct solver {
    const int cells;
    const bool in_two_kernels;
    const size_t volume = size_t(cells) * cells * cells;
    const std::vector<shape> shapes = shapes_for(cells);
    const device_doubles even{FIELDS * volume}, odd{FIELDS * volume}, wind{3 * volume}, masses{2};
    const owned_stream stream{};

    species_step step_of(int step) const
    {
        return {step % 2 ? odd.data : even.data,
                step % 2 ? even.data : odd.data,
                wind.data,
                residual_slots(masses, step),
                cells,
                species_dt(cells),
                1 / (1.0 / cells)};
    }

    void start() const
    {
        CHECK_CUDA(cudaMemsetAsync(masses.data, 0, 2 * sizeof(double), stream.handle));
        seed<<<dim3(cells / strip, cells, cells), strip, 0, stream.handle>>>(step_of(0), wind.data);
        CHECK_CUDA(cudaGetLastError());
    }

    /* Each shape is tried with and without dependent launch. */
    double advance(int tuning, int steps) const
    {
        const shape &chosen = shapes[tuning / 2];
        const bool overlap = tuning % 2;
        const dim3 tile = chosen.tile;
        const dim3 blocks(cells / tile.x, cells / tile.y, cells / tile.z);
        const dim3 threads(tile.x * tile.y * tile.z, SPECIES / chosen.species_per_thread);
        return time_as_graphs(stream.handle, steps, [&](int step) {
            if (in_two_kernels)
                launch_step(mix, divide_up(volume, mix_threads), mix_threads, stream.handle,
                            overlap, step_of(step));
            launch_step(in_two_kernels ? chosen.after_mix : chosen.alone, blocks, threads,
                        stream.handle, overlap, step_of(step));
        });
    }

    uint64_t checksum(const double *state) const
    {
        std::vector<double> copy(FIELDS * volume);
        CHECK_CUDA(
            cudaMemcpy(copy.data(), state, copy.size() * sizeof(double), cudaMemcpyDeviceToHost));
        uint64_t of_species[SPECIES] = {};
        for (size_t n = 0; n < volume; n++)
            for (int s = 0; s < SPECIES; s++)
                of_species[s] +=
                    checksum_term(copy[(n / strip * FIELDS + s) * strip + n % strip], n);
        uint64_t all = 0;
        for (const uint64_t one : of_species)
            all = checksum_with_field(all, one);
        return all;
    }
};

void run(const bench_case *given)
{
    if (!bench_is(given, "") && !bench_is(given, "one") && !bench_is(given, "two"))
        bench_die("the variants are one and two, not \"%s\"", given->variant);
    if (given->cells % strip || given->cells > most_cells)
        bench_die("cells must be a multiple of %d, up to %d", strip, most_cells);
    const solver it{given->cells, bench_is(given, "two")};
    it.start();
    bench_result result =
        measure_steps(*given, 2 * int(it.shapes.size()),
                      [&](int tuning, int steps) { return it.advance(tuning, steps); });

    it.start();
    it.advance(result.tuning, SPECIES_CHECKED_STEPS);
    const species_step last = it.step_of(SPECIES_CHECKED_STEPS - 1);
    result.answer = it.masses.read(last.mass.mine - it.masses.data);
    result.checksum = it.checksum(last.next);
    bench_report(&result);
}

} // namespace

int main(int argc, char **argv)
{
    bench_each_case(argc, argv, run);
    return 0;
}
