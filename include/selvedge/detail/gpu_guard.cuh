/* The GPU's side of guard.h. A tile is a warp's points, and each lane is the twin of another, so
 * a fault is found and mended in registers, without a barrier. Not for direct use. */
#ifndef SELVEDGE_DETAIL_GPU_GUARD_CUH
#define SELVEDGE_DETAIL_GPU_GUARD_CUH

#include <selvedge/detail/gpu_binned.cuh>

namespace slv_gpu
{

/* Lanes this far apart share no arithmetic unit, and read the same cache lines. */
constexpr unsigned twin_lanes = 15;

/* Of the first try, one thread block in this many is timed. */
constexpr unsigned timed_blocks = 32;

/* One thread's way through the turns. */
class trial
{
  public:
    /* `share` is the part of the GPU that one tile has. A fused group's is a whole thread block. */
    __device__ __forceinline__ trial(const slv_guard &guard, float share, bool is_block = false)
        : guard(guard), share(share), is_block(is_block),
          turn(2 * guard.first_try + (guard.end_try == 0))
    {
        if (guard.first_try > 0 && blockIdx.x == 0)
            count(SLV_COUNT_RECOMPUTED, gridDim.x);
    }

    /* Begins a turn, and returns the thread whose points this one computes in it. */
    __device__ __forceinline__ unsigned begin()
    {
        if (is_timed())
            began = (unsigned)nanoseconds();
        return threadIdx.x ^ (turn % 2 ? 0 : twin_lanes);
    }

    /* Ends a turn. False if there is another. */
    __device__ __forceinline__ bool end(uint64_t signature)
    {
        if (is_timed())
            charge();
        if (turn++ % 2 == 0) {
            twins = __shfl_xor_sync(~0U, signature, twin_lanes);
            return false;
        }
        verified = !verifies() || (is_block ? __syncthreads_and(signature == twins)
                                            : __all_sync(~0U, signature == twins));
        if (verified)
            return true;
        count(SLV_COUNT_DETECTED, 1);
        if (turn < 2 * guard.end_try) {
            count(SLV_COUNT_RECOMPUTED, 1);
            return false;
        }
        if (guard.sound) {
            *guard.sound = 0;
        } else {
            count(SLV_COUNT_UNMENDED, SLV_MOST_TRIES);
            *guard.stuck_task = guard.task;
        }
        return true;
    }

    /* In that turn, memory would otherwise stand idle. */
    __device__ __forceinline__ bool is_second_turn() const
    {
        return turn == 1 && verifies();
    }

    __device__ __forceinline__ bool verifies() const
    {
        return guard.end_try > 0;
    }

    __device__ __forceinline__ slv_injection injection_at(int64_t point, int only_value = -1) const
    {
        slv_injection injection = slv_injection_at(&guard, point, turn);
        if (only_value >= 0 && injection.value != only_value)
            injection.value = -1;
        if (injection.value >= 0)
            atomicAdd(&guard.counts[SLV_COUNT_INJECTED], 1ULL);
        return injection;
    }

    bool verified = false;

  private:
    __device__ __forceinline__ void count(slv_count what, unsigned long long amount) const
    {
        if ((is_block ? threadIdx.x : threadIdx.x % warp_threads) == 0)
            atomicAdd(&guard.counts[what], amount);
    }

    __device__ __forceinline__ bool is_retry() const
    {
        return turn >= 2 * guard.first_try + 2;
    }

    /* Whichever twin is first waits for memory, so it is the second that detection adds. */
    __device__ __forceinline__ bool is_timed() const
    {
        return is_retry() || (blockIdx.x % timed_blocks == 0 && turn > 0 && verifies());
    }

    __device__ __forceinline__ void charge() const
    {
        const float stands_for =
            is_retry() ? 1 : __fdividef(gridDim.x, (gridDim.x - 1) / timed_blocks + 1);
        count(turn == 1 ? SLV_COUNT_DETECTING : SLV_COUNT_RECOVERING,
              (unsigned long long)(1000 * share * stands_for * ((unsigned)nanoseconds() - began)));
    }

    const slv_guard &guard;
    const float share;
    const bool is_block;
    int turn;
    unsigned began = 0;
    uint64_t twins = 0;
};

/* These two visit each of a thread's outputs and terms. `own` has a bit for each of its points that
 * is signed. */
struct signer {
    unsigned own;
    uint32_t position;
    uint64_t signature;

    template <typename Type, int Points, int Components>
    __device__ __forceinline__ void operator()(const Type (&values)[Points][Components])
    {
#pragma unroll
        for (int n = 0; n < Points * Components; n++) {
            uint32_t words[sizeof(Type) / 4];
            memcpy(words, &values[n / Components][n % Components], sizeof words);
            for (const uint32_t word : words) {
                if (own >> n / Components & 1)
                    signature += slv_sign_word(word, position);
                position++;
            }
        }
    }
};

struct injector {
    int point;
    slv_injection injection;

    template <typename Type, int Points, int Components>
    __device__ __forceinline__ void operator()(Type (&values)[Points][Components])
    {
        const uint64_t flip = 1ULL << injection.bit % (8 * sizeof(Type));
#pragma unroll
        for (int n = 0; n < Points * Components; n++) {
            uint64_t bits = 0;
            memcpy(&bits, &values[n / Components][n % Components], sizeof(Type));
            bits ^= n / Components == point && n % Components == injection.value ? flip : 0;
            memcpy(&values[n / Components][n % Components], &bits, sizeof(Type));
        }
        injection.value -= Components;
    }
};

/* Which part of its tile a thread is at. */
struct part {
    int number;
    bool last;
};

/* Takes in a part's terms. After the last, this writes the thread block's partial result: that of
 * the plain loop, or a binned sum. */
template <slv_reduction Reduction, int Slot, int Points>
__device__ __forceinline__ void settle_terms(const double (&terms)[Points][1], unsigned own,
                                             part at, bool binned, double &partial, void *results,
                                             int64_t index)
{
    double counted[Points];
#pragma unroll
    for (int p = 0; p < Points; p++)
        counted[p] = own >> p & 1 ? terms[p][0] : slv_identity(Reduction);
    if (Reduction == SLV_REDUCE_SUM && binned)
        return merge_warps<Slot>(bin_warp(counted), at.number == 0, at.last,
                                 (slv_binned *)results + index);
    partial = at.number == 0 ? slv_identity(Reduction) : partial;
    for (const double term : counted)
        partial = slv_merge(Reduction, partial, term);
    if (at.last)
        fold_block<Reduction, Slot>(partial, (double *)results + index, true);
}

} // namespace slv_gpu

#endif
