/* The CUDA kernel that a particle kernel's body is inlined into. Not for direct use. */
#ifndef SELVEDGE_DETAIL_GPU_PARTICLE_LOOP_CUH
#define SELVEDGE_DETAIL_GPU_PARTICLE_LOOP_CUH

#include <selvedge/detail/gpu_loop.cuh>
#include <selvedge/detail/particle_arguments.h>

namespace slv_gpu
{

/* Each has a partial result in the plan, so their number cannot follow that of the particles. */
constexpr int particle_blocks = 4096;

/* A kernel with so many arguments counts as large. */
constexpr int many_args = 10;

/* A large body would take so many registers that too few warps hide the waits for memory. Three
 * blocks limit a thread to 168, and 0 leaves it to the compiler. */
constexpr int particle_blocks_at_once(int args, bool scatters)
{
    return args < many_args || scatters ? 0 : 3;
}

/* Shared memory with room for so many doubles for each of the warp's threads. */
constexpr int staged_doubles = 9;

static __device__ __forceinline__ double *stage_of_warp()
{
    __shared__ double stage[block_threads * staged_doubles];
    return stage + threadIdx.x / warp_threads * warp_threads * staged_doubles;
}

template <int Args> struct swarm_table {
    slv_geometry geometry;
    slv_locator locator;
    slv_range range;
    const double *position;
    slv_homes homes;
    uint64_t *stamps;
    unsigned own_uses;
    unsigned binned;
    const int *member;
    unsigned member_uses;
    slv_guard guard;
    slv_view views[Args];
};

/* Integers add up alike in any order, as do infinities and NaNs. */
template <int Slot> __device__ __noinline__ void fold_own_bins(slv_binned &own, slv_binned *result)
{
    __shared__ slv_binned total;
    if (threadIdx.x == 0)
        total = {};
    __syncthreads();
    atomicMax((long long *)&total.level, (long long)own.level);
    __syncthreads();
    slv_binned_raise(&own, total.level);
    if (own.not_finite != 0)
        atomicAdd(&total.not_finite, own.not_finite);
    for (int n = 0; n < SLV_BINS; n++) {
        if (own.high[n])
            atomicAdd((unsigned long long *)&total.high[n], (unsigned long long)own.high[n]);
        if (own.low[n])
            atomicAdd((unsigned long long *)&total.low[n], (unsigned long long)own.low[n]);
    }
    __syncthreads();
    if (threadIdx.x == 0)
        *result = total;
}

/* A particle's components follow each other, so a warp that stored one at a time would write each
 * sector of memory in several parts. False if it stores nothing. `left` counts from this particle.
 */
template <typename Type, int Components>
__device__ __forceinline__ bool store_as_warp(Type *own, const Type (&values)[Components],
                                              int64_t left)
{
    const int lane = threadIdx.x % warp_threads;
    if (Components == 1 || sizeof values > staged_doubles * sizeof(double) ||
        left + lane < warp_threads)
        return false;
    Type *const stage = (Type *)stage_of_warp();
    __syncwarp();
#pragma unroll
    for (int c = 0; c < Components; c++)
        stage[lane * Components + c] = values[c];
    __syncwarp();
#pragma unroll
    for (int c = 0; c < Components; c++)
        own[c * warp_threads + lane - lane * Components] = stage[c * warp_threads + lane];
    __syncwarp();
    return true;
}

static inline int64_t count_particle_blocks(const slv_sweep *)
{
    return particle_blocks;
}

/* Finding each particle's block, and verifying it, take registers. The plain kernel does neither.
 */
template <int Args, void (*Plain)(swarm_table<Args>), void (*General)(swarm_table<Args>)>
int launch_particles(const slv_sweep *sweep, void *stream, uint64_t *stamps)
{
    const slv_piece &piece = *sweep->pieces;
    swarm_table<Args> all = {sweep->geometry,
                             slv_locator_of(&sweep->geometry, piece.box),
                             slv_range_of(piece.swarm),
                             piece.swarm->position,
                             piece.swarm->homes,
                             stamps,
                             piece.swarm->own_uses,
                             sweep->binned,
                             piece.swarm->member,
                             piece.swarm->member_uses,
                             sweep->guard ? *sweep->guard : slv_guard{}};
    for (int arg = 0; arg < Args; arg++)
        all.views[arg] = piece.views[arg];
    return launch_overlapped(all.homes.of || slv_guard_is_active(sweep->guard) ? General : Plain,
                             particle_blocks, block_threads, 0, (cudaStream_t)stream, all);
}

} // namespace slv_gpu

/* clang-format off */
#define SLV_STORE_AS_WARP_(name, n) \
    (slv_plain_ && sizeof slv_all_.views >= slv_gpu::many_args * sizeof(slv_view) && !SLV_VARIES_(n) && \
     slv_gpu::store_as_warp(name##_at_, name##_local_, slv_range_.end - slv_particle_))

#define SLV_END_IN(type, name, n)
#define SLV_END_OUT(type, name, n)
#define SLV_END_INOUT(type, name, n)
#define SLV_END_TERM(type, name, n)                                                \
    if (SLV_IS_BINNED_(name, n))                                                   \
        slv_gpu::fold_own_bins<name##_number_>(name##_bins_,                       \
            (slv_binned *)slv_views_[name##_number_].data + blockIdx.x);           \
    else                                                                           \
        slv_gpu::fold_block<n, name##_number_>(name##_partial_,                    \
            (double *)slv_views_[name##_number_].data + blockIdx.x, true);
#define SLV_END_SCALAR(type, name, n)
#define SLV_END_CONSTANT(type, name, n)
#define SLV_END_SCATTER(type, name, n)

#ifdef SLV_MAKING_IR
#define SLV_PARTICLE_LOOP_(name, ...)
#else
#define SLV_PARTICLE_LOOP_(name, ...)                                                            \
    template <bool slv_plain_>                                                                   \
    static __global__ void __launch_bounds__(slv_gpu::block_threads,                             \
        slv_gpu::particle_blocks_at_once(SLV_COUNT_(__VA_ARGS__), SLV_SCATTERS_(__VA_ARGS__)))   \
    name##_on_gpu_(                                                                              \
        const __grid_constant__ slv_gpu::swarm_table<SLV_COUNT_(__VA_ARGS__)> slv_all_)          \
    {                                                                                            \
        enum { SLV_EACH_(SLV_NUMBER, __VA_ARGS__) };                                             \
        const slv_geometry &slv_geometry_ = slv_all_.geometry;                                   \
        const slv_locator &slv_locator_ = slv_all_.locator;                                      \
        const slv_homes slv_homes_ = slv_plain_ ? slv_homes{} : slv_all_.homes;                  \
        const slv_view *const slv_views_ = slv_all_.views;                                       \
        const slv_placing *const slv_placing_ SLV_MAY_IDLE_ = nullptr;                           \
        const double *const slv_position_ = slv_all_.position;                                   \
        const unsigned slv_own_uses_ SLV_MAY_IDLE_ = slv_all_.own_uses;                          \
        const unsigned slv_binned_uses_ SLV_MAY_IDLE_ = slv_all_.binned;                         \
        const int *const slv_members_ = slv_all_.member;                                         \
        const unsigned slv_member_uses_ SLV_MAY_IDLE_ = slv_all_.member_uses;                    \
        const slv_range &slv_range_ = slv_all_.range;                                            \
        const slv_guard *const slv_guard_ =                                                      \
            !slv_plain_ && slv_guard_is_active(&slv_all_.guard) ? &slv_all_.guard : nullptr;     \
        slv_gpu::follow_previous_launch();                                                       \
        slv_gpu::stamp_start(slv_all_.stamps);                                                   \
        SLV_EACH_(SLV_BEGIN, __VA_ARGS__)                                                        \
        for (int64_t slv_particle_ =                                                             \
                 slv_all_.range.first + blockIdx.x * slv_gpu::block_threads + threadIdx.x;       \
             slv_particle_ < slv_all_.range.end;                                                 \
             slv_particle_ += slv_gpu::particle_blocks * slv_gpu::block_threads) {               \
            SLV_RUN_PARTICLE_(name, __VA_ARGS__)                                                 \
        }                                                                                        \
        SLV_EACH_(SLV_END, __VA_ARGS__)                                                          \
        slv_gpu::stamp_end(slv_all_.stamps);                                                     \
    }                                                                                            \
    SLV_GPU_CHECK_(name, __VA_ARGS__)                                                            \
    extern "C" const slv_gpu_loop name##_gpu_loop_ = {                                           \
        slv_gpu::count_particle_blocks,                                                          \
        slv_gpu::launch_particles<SLV_COUNT_(__VA_ARGS__), name##_on_gpu_<true>,                 \
                                  name##_on_gpu_<false>>,                                        \
        slv_gpu::launch_check<SLV_COUNT_(__VA_ARGS__), name##_check_on_gpu_>, nullptr, nullptr, nullptr};
#endif
/* clang-format on */

#endif
