/* Checks a kernel on the GPU, with a thread for each spot. Not for direct use. */
#ifndef SELVEDGE_DETAIL_GPU_CHECK_CUH
#define SELVEDGE_DETAIL_GPU_CHECK_CUH

#include <selvedge/detail/check.h>
#include <selvedge/detail/gpu_block.cuh>
#include <selvedge/detail/swarm.h>

namespace slv_gpu
{

struct spot {
    int point[3];
    bool placed;
    slv_placing placing;
    int64_t particle;
};

/* Spots that share their views. Like a sweep's table, it is passed by value. */
template <int Args> struct check_table {
    static constexpr int capacity =
        (3520 - Args * (sizeof(slv_view) + sizeof(slv_allowance))) / sizeof(spot);

    slv_geometry geometry;
    const int *halted;
    slv_finding *finding;
    const void *subject;
    slv_locator locator;
    slv_swarm swarm; /* without positions unless it is over particles */
    slv_view views[Args];
    slv_allowance allowances[Args];
    spot spots[capacity];
};

/* A NaN is left to the reductions, since a step may be rejected for it. */
static __device__ __noinline__ __attribute__((unused)) void
report(slv_finding *finding, const void *subject, const slv_mistake &mistake)
{
    if (mistake.kind == SLV_NO_MISTAKE || mistake.kind == SLV_MISTAKE_NAN ||
        atomicCAS(&finding->claimed, 0, 1))
        return;
    finding->mistake = mistake;
    __threadfence_system();
    *(const void *volatile *)&finding->subject = subject;
    __threadfence_system();
}

template <int Args>
__device__ __forceinline__ slv_inspection inspection_of(const check_table<Args> &all)
{
    const spot &mine = all.spots[threadIdx.x];
    return {&all.geometry,
            all.allowances,
            all.views,
            mine.placed ? &mine.placing : nullptr,
            {mine.point[0], mine.point[1], mine.point[2]},
            mine.particle};
}

template <int Args, void (*Kernel)(check_table<Args>)>
int launch_check(const slv_spot_check *check, void *stream)
{
    check_table<Args> all = {check->sweep->geometry, check->sweep->halted, check->finding,
                             check->subject};
    cudaError_t error = cudaSuccess;
    for (int n = 0; n < check->count && error == cudaSuccess;) {
        const slv_piece *piece = check->spots[n].piece;
        for (int arg = 0; arg < Args; arg++) {
            all.views[arg] = piece->views[arg];
            all.allowances[arg] = check->allowances[arg];
        }
        if (piece->swarm) {
            all.locator = slv_locator_of(&all.geometry, piece->box);
            all.swarm = *piece->swarm;
        }
        int threads = 0;
        for (; n < check->count && threads < all.capacity; n++) {
            const slv_spot &given = check->spots[n];
            const slv_placing *placing = given.piece->placing;
            if (given.piece->views != piece->views)
                break;
            all.spots[threads++] = {{given.point[0], given.point[1], given.point[2]},
                                    placing != nullptr,
                                    placing ? *placing : slv_placing{},
                                    given.particle};
        }
        error = launch_overlapped(Kernel, 1, threads, 0, (cudaStream_t)stream, all);
    }
    return error;
}

} // namespace slv_gpu

/* clang-format off */
#define SLV_GPU_CHECK_(name, ...)                                                                \
    SLV_BODY_SPECIFIERS_ SLV_CHECK_(name, __VA_ARGS__)                                           \
    static __global__ void name##_check_on_gpu_(                                                 \
        const __grid_constant__ slv_gpu::check_table<SLV_COUNT_(__VA_ARGS__)> slv_all_)          \
    {                                                                                            \
        slv_gpu::follow_previous_launch();                                                       \
        if (slv_all_.halted && *slv_all_.halted)                                                 \
            return;                                                                              \
        slv_inspection slv_mine_ = slv_gpu::inspection_of(slv_all_);                             \
        if (slv_all_.swarm.position &&                                                           \
            !slv_inspect_particle(&slv_mine_, &slv_all_.locator, &slv_all_.swarm))               \
            return;                                                                              \
        slv_mistake slv_found_ = {};                                                               \
        name##_check_(&slv_mine_, &slv_found_);                                                  \
        slv_gpu::report(slv_all_.finding, slv_all_.subject, slv_found_);                         \
    }
/* clang-format on */

#endif
