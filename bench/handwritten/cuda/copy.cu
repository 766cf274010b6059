/* The limit for a Jacobi step: a device-to-device copy of as many doubles as the step updates. */
#include "handwritten/cuda/arrays.cuh"
#include "handwritten/cuda/steps.cuh"
#include "handwritten/cuda/variants.cuh"

bench_result measure_copy(const bench_case &given)
{
    const jacobi_arrays fields(given);
    const size_t interior = given.cells - 1;
    const size_t bytes = interior * interior * interior * sizeof(double);
    const owned_stream stream;
    return measure_steps(given, 1, [&](int, int steps) {
        return time_stream(stream.handle, [&] {
            for (int step = 0; step < steps; step++)
                CHECK_CUDA(cudaMemcpyAsync(fields.version(step + 1), fields.version(step), bytes,
                                           cudaMemcpyDeviceToDevice, stream.handle));
        });
    });
}
