/* Running steps back to back on the GPU, with no wait on the host. */
#ifndef BENCH_STEPS_CUH
#define BENCH_STEPS_CUH

#include <algorithm>

#include "common/measure.h"
#include "handwritten/cuda/resources.cuh"

/* Some steps as a CUDA graph. `enqueue(step)` launches one on the stream. */
struct recorded_steps : not_copied {
    cudaGraphExec_t graph = nullptr;

    template <typename Enqueue> recorded_steps(cudaStream_t stream, int steps, Enqueue enqueue)
    {
        if (steps == 0)
            return;
        cudaGraph_t captured = nullptr;
        CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
        for (int step = 0; step < steps; step++)
            enqueue(step);
        CHECK_CUDA(cudaStreamEndCapture(stream, &captured));
        CHECK_CUDA(cudaGraphInstantiateWithFlags(&graph, captured, 0));
        CHECK_CUDA(cudaGraphDestroy(captured));
        CHECK_CUDA(cudaGraphUpload(graph, stream));
    }

    ~recorded_steps()
    {
        if (graph)
            CHECK_CUDA(cudaGraphExecDestroy(graph));
    }
};

/* The seconds that the work enqueued by `enqueue_all()` takes. */
template <typename Enqueue> double time_stream(cudaStream_t stream, Enqueue enqueue_all)
{
    CHECK_CUDA(cudaStreamSynchronize(stream));
    const double start = bench_now();
    enqueue_all();
    CHECK_CUDA(cudaStreamSynchronize(stream));
    return bench_now() - start;
}

/* The seconds that an even number of steps take as CUDA graphs, which are built beforehand. */
template <typename Enqueue> double time_as_graphs(cudaStream_t stream, int steps, Enqueue enqueue)
{
    const int length = std::min(steps, 128);
    const recorded_steps whole(stream, length, enqueue);
    const recorded_steps rest(stream, steps % length, enqueue);
    return time_stream(stream, [&] {
        for (int n = 0; n < steps / length; n++)
            CHECK_CUDA(cudaGraphLaunch(whole.graph, stream));
        if (rest.graph)
            CHECK_CUDA(cudaGraphLaunch(rest.graph, stream));
    });
}

/* bench_measure, for a callable that takes the tuning and the number of steps. */
template <typename Advance>
bench_result measure_steps(const bench_case &given, int tunings, Advance advance)
{
    const auto call = [](void *state, int tuning, int steps) -> double {
        return (*static_cast<Advance *>(state))(tuning, steps);
    };
    return bench_measure(&given, call, &advance, tunings);
}

/* Steps take turns with two residuals: each adds to its own, and clears that of the next. */
struct residual_slots {
    double *mine;
    double *following;

    residual_slots(const device_doubles &both, int step)
        : mine(both.data + step % 2), following(both.data + 1 - step % 2)
    {
    }
};

/* The slot of the last step, as the number of steps is even. */
constexpr int last_residual = 1;

/* Waits for the step before, and lets the launch of the next one begin. Fields must not be
 * __restrict__ after this, or their loads may move above it. */
__device__ __forceinline__ void begin_step(const residual_slots &residuals)
{
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    if ((blockIdx.x | blockIdx.y | blockIdx.z | threadIdx.x | threadIdx.y) == 0)
        *residuals.following = 0;
}

/* Launches a kernel that calls begin_step, with programmatic dependent launch if `overlap` is set
 * and the kernel was built for it. */
template <typename Argument>
void launch_step(void (*kernel)(Argument), dim3 blocks, dim3 threads, cudaStream_t stream,
                 bool overlap, const Argument &argument)
{
    cudaFuncAttributes built = {};
    CHECK_CUDA(cudaFuncGetAttributes(&built, kernel));
    cudaLaunchAttribute attribute = {};
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
    const unsigned attributes = overlap && built.ptxVersion >= 90 ? 1 : 0;
    const cudaLaunchConfig_t config = {blocks, threads, 0, stream, &attribute, attributes};
    CHECK_CUDA(cudaLaunchKernelEx(&config, kernel, argument));
}

#endif
