/* What a protected group's kernel calls, as link-time IR: see slv_source. Its tile is all of a
 * thread block's points, since those of a march depend on each other. */
#include <selvedge/detail/gpu_guard.cuh>
#include <selvedge/detail/gpu_point.cuh>

#include <new>

namespace
{

struct group_trial {
    slv_gpu::trial turns;
    slv_gpu::signer signer;
};

static_assert(sizeof(group_trial) <= 64, "the source has that much room for it");

} // namespace

#define LINKED extern "C" __device__ SLV_INLINE_HINT_

LINKED void slv_open_trial(void *room, const void *guard, float share)
{
    new (room) group_trial{{*(const slv_guard *)guard, share, true}, {~0U}};
}

LINKED int slv_begin_turn(void *room)
{
    group_trial &it = *(group_trial *)room;
    it.signer = {~0U};
    return (int)it.turns.begin();
}

LINKED void slv_strike(void *room, void *value, int size, long long point, int number)
{
    const slv_injection injection = ((group_trial *)room)->turns.injection_at(point, number);
    const uint64_t flip = injection.value < 0 ? 0 : 1ULL << injection.bit % (8 * size);
    if (size == sizeof(uint64_t))
        *(uint64_t *)value ^= flip;
    else
        *(uint32_t *)value ^= (uint32_t)flip;
}

LINKED void slv_sign(void *room, const void *value, int size)
{
    slv_gpu::signer &signer = ((group_trial *)room)->signer;
    if (size == sizeof(uint64_t))
        signer(*(const uint64_t(*)[1][1])value);
    else
        signer(*(const uint32_t(*)[1][1])value);
}

LINKED int slv_end_turn(void *room)
{
    group_trial &it = *(group_trial *)room;
    __syncthreads(); /* the next turn uses the same shared memory */
    return it.turns.end(it.signer.signature);
}
