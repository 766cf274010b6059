/* The euler app's blast in CUDA, fused by hand into one kernel a stage. The cost of a step depends
 * on the flow, so it times the case's steps from the start, as the app does. */
#include <vector>

#include "common/checksum.h"
#include "handwritten/cuda/euler_stage.cuh"
#include "handwritten/cuda/steps.cuh"

namespace
{

constexpr int most_cells = 752; /* offsets are ints */
constexpr int most_steps = 10000;
constexpr int trial_steps = 2;

/* Into how many blocks a column is cut. More balance better, but each starts by repeating work. */
constexpr int cuts[] = {1, 2, 4, 8, 16};

__global__ void seed(double *u, double *rate, int cells)
{
    const int i = blockIdx.x * side + threadIdx.x;
    const int j = blockIdx.y * side + threadIdx.y;
    const double spacing = 1.0 / cells;
    const auto from_centre = [&](int index) { return spacing * (index + 0.5) - 0.5; };
    const gas_state start = blast_start(from_centre(i), from_centre(j), from_centre(blockIdx.z));
    store_state(u + offset_of(cells, i, j, blockIdx.z), cells, start);
    raise_rate(rate, crossing_rate(start, 1 / spacing));
}

struct solver {
    const int cells;
    const size_t values = size_t(COMPONENTS) * cells * cells * cells;
    const device_doubles u{values}, predicted{values}, rates{2};
    const owned_stream stream{};

    template <bool Second> void launch(int cut, int step) const
    {
        const euler_stage stage = {Second ? predicted.data : u.data,
                                   Second ? u.data : predicted.data,
                                   rates.data + step % 2,
                                   rates.data + 1 - step % 2,
                                   cells,
                                   cells / cut,
                                   1 / (1.0 / cells)};
        const dim3 blocks(cells / side, cells / side, cut);
        advance_stage<Second>
            <<<blocks, dim3(side, side), sizeof(tile_plane), stream.handle>>>(stage);
        CHECK_CUDA(cudaGetLastError());
    }

    double time_from_start(int cut, int steps) const
    {
        CHECK_CUDA(cudaMemsetAsync(rates.data, 0, 2 * sizeof(double), stream.handle));
        const dim3 blocks(cells / side, cells / side, cells);
        seed<<<blocks, dim3(side, side), 0, stream.handle>>>(u.data, rates.data, cells);
        CHECK_CUDA(cudaGetLastError());
        return time_as_graphs(stream.handle, steps, [&](int step) {
            launch<false>(cut, step);
            launch<true>(cut, step);
        });
    }

    int fastest_cut() const
    {
        int fastest = cuts[0];
        double least = HUGE_VAL;
        for (int round = 0; round < 2; round++)
            for (const int cut : cuts) {
                const double seconds = time_from_start(cut, trial_steps);
                fastest = seconds < least ? cut : fastest;
                least = std::min(least, seconds);
            }
        return fastest;
    }

    void survey(bench_result &result) const
    {
        const size_t area = size_t(cells) * cells;
        std::vector<double> plane(COMPONENTS * area);
        long double sum = 0;
        for (int k = 0; k < cells; k++) {
            CHECK_CUDA(cudaMemcpy(plane.data(), u.data + offset_of(cells, 0, 0, k),
                                  plane.size() * sizeof(double), cudaMemcpyDeviceToHost));
            for (int row = 0; row < cells * COMPONENTS; row++) {
                const size_t first = (size_t(row % COMPONENTS) * cells + k) * area +
                                     size_t(row / COMPONENTS) * cells;
                for (int i = 0; i < cells; i++) {
                    sum += plane[row * cells + i];
                    result.checksum += checksum_term(plane[row * cells + i], first + i);
                }
            }
        }
        result.answer = double(sum);
    }
};

void run(const bench_case *given)
{
    if (given->cells % side || given->cells > most_cells)
        bench_die("cells must be a multiple of %d, up to %d", side, most_cells);
    if (given->steps > most_steps)
        bench_die("give the number of steps, up to %d", most_steps);
    for (const auto kernel : {advance_stage<false>, advance_stage<true>})
        CHECK_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                        sizeof(tile_plane)));
    const solver it{given->cells};
    bench_result result = {};
    result.tuning = it.fastest_cut();
    result.steps = given->steps;
    result.seconds_per_step = it.time_from_start(result.tuning, given->steps) / given->steps;
    it.survey(result);
    bench_report(&result);
}

} // namespace

int main(int argc, char **argv)
{
    bench_each_case(argc, argv, run);
    return 0;
}
