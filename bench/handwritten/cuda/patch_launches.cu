/* Jacobi with a launch per patch, spread over streams that meet after each step. The patches are
 * windows on one array, so no halo is copied and the cost is that of the launches. */
#include "common/patches.h"
#include "handwritten/cuda/arrays.cuh"
#include "handwritten/cuda/steps.cuh"
#include "handwritten/cuda/variants.cuh"

namespace
{

constexpr int max_streams = 16;
constexpr int stream_counts[] = {max_streams, 4};

struct solver {
    const bench_case &given;
    const jacobi_arrays fields{given};
    const device_doubles residual{1};
    const owned_stream streams[max_streams] = {};
    const owned_event events[max_streams] = {};

    void enqueue_step(int step, int stream_count) const
    {
        const cudaStream_t first = streams[0].handle;
        CHECK_CUDA(cudaMemsetAsync(residual.data, 0, sizeof(double), first));
        CHECK_CUDA(cudaEventRecord(events[0].handle, first));
        for (int n = 1; n < stream_count; n++)
            CHECK_CUDA(cudaStreamWaitEvent(streams[n].handle, events[0].handle));

        const int per_axis = patches_per_axis(&given);
        const box_sweep whole = {fields.version(step),
                                 fields.version(step + 1),
                                 fields.shape.row,
                                 fields.shape.plane,
                                 {}};
        for (int patch = 0; patch < per_axis * per_axis * per_axis; patch++) {
            const box_sweep box = patch_sweep(whole, per_axis, given.patch, patch);
            relax_box_on_gpu(&box, residual.data, streams[patch % stream_count].handle);
        }

        for (int n = 1; n < stream_count; n++) {
            CHECK_CUDA(cudaEventRecord(events[n].handle, streams[n].handle));
            CHECK_CUDA(cudaStreamWaitEvent(first, events[n].handle));
        }
    }
};

} // namespace

bench_result measure_patch_launches(const bench_case &given)
{
    const solver self{given};
    const auto advance = [&](int tuning, int steps) {
        return time_stream(self.streams[0].handle, [&] {
            for (int step = 0; step < steps; step++)
                self.enqueue_step(step, stream_counts[tuning]);
        });
    };
    bench_result result = measure_steps(given, sizeof stream_counts / sizeof(int), advance);
    result.answer = self.residual.read(0);
    return result;
}
