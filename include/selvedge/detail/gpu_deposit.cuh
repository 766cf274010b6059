/* How a warp makes its 32 particles' deposits. Not for direct use.
 *
 * Each lane lays out its particle in shared memory. Then 27 lanes each take the points whose
 * indices have one remainder modulo 3, and all go through the particles together. A lane keeps its
 * sums in registers for as long as its point stays the same, which is long if particles are in
 * order. */
#ifndef SELVEDGE_DETAIL_GPU_DEPOSIT_CUH
#define SELVEDGE_DETAIL_GPU_DEPOSIT_CUH

namespace slv_gpu
{

constexpr int depositing_warps = 4; /* of a thread block: all that a kernel's loop has */
constexpr int most_deposited = 14;  /* doubles of one particle */
constexpr unsigned no_place = 3;

/* Its size is an odd multiple of 16 bytes, so that the lanes' stores go to different banks. */
struct staged_deposit {
    double2 weights[3][3]; /* by axis and place: the value and the slope */
    double load[most_deposited];
    double *first;
    unsigned places; /* two bits for each axis and remainder: that point's place, or no_place */
};

static __device__ __forceinline__ unsigned places_along(const slv_axis_weights &along)
{
    const unsigned in_order = 1 << 2 | 2 << 4 | (63U << 2 * along.count & 63);
    const int remainder = (along.first % 3 + 3) % 3;
    return (in_order << 6 | in_order) >> (6 - 2 * remainder) & 63;
}

static __device__ __forceinline__ void
stage_deposit(staged_deposit &own, double *first, const slv_axis_weights along[3], slv_load_ load)
{
    own.first = first;
    own.places = ~0U;
    if (!first)
        return;
    own.places = places_along(along[0]) | places_along(along[1]) << 6 |
                 places_along(along[2]) << 12 | ~0U << 18;
#pragma unroll
    for (int n = 0; n < 9; n++)
        own.weights[n / 3][n % 3] = {along[n / 3].value[n % 3], along[n / 3].slope[n % 3]};
#pragma unroll
    for (int n = 0; n < most_deposited; n++)
        if (n < load.count + 3 * (load.components - load.count))
            own.load[n] = n < load.count ? load.amounts[n] : load.vectors[n - load.count];
}

/* The sums of one point, until they go to memory. */
struct held_sums {
    double *point = nullptr;
    double of[most_deposited] = {};

    __device__ __forceinline__ void move_to(double *next, int64_t step, int components)
    {
        if (point == next)
            return;
        if (point) {
            __builtin_assume(__isGlobal(point));
#pragma unroll
            for (int n = 0; n < most_deposited; n++) {
                if (n < components)
                    atomicAdd(point + n * step, of[n]);
                of[n] = 0;
            }
        }
        point = next;
    }
};

static __device__ __forceinline__ void sum_deposits(const staged_deposit *all, int lane,
                                                    slv_strides strides, int count, int components)
{
    held_sums sums;
#pragma unroll 1
    for (int particle = 0; particle < 32; particle++) {
        const staged_deposit &it = all[particle];
        const unsigned a = it.places >> 2 * (lane % 3) & 3;
        const unsigned b = it.places >> (6 + 2 * (lane / 3 % 3)) & 3;
        const unsigned c = it.places >> (12 + 2 * (lane / 9)) & 3;
        if (a != no_place && b != no_place && c != no_place) {
            const double2 x = it.weights[0][a];
            const double2 y = it.weights[1][b];
            const double2 z = it.weights[2][c];
            sums.move_to(it.first + a + b * strides.row + c * strides.plane, strides.component,
                         components);
            const double value = x.x * (y.x * z.x);
            const double gradient[3] = {x.y * (y.x * z.x), x.x * (y.y * z.x), x.x * (y.x * z.y)};
#pragma unroll
            for (int n = 0; n < most_deposited; n++) {
                if (n < count)
                    sums.of[n] = fma(it.load[n], value, sums.of[n]);
#pragma unroll
                for (int axis = 0; axis < 3; axis++)
                    if (n >= count && n < components)
                        sums.of[n] = fma(it.load[count + 3 * (n - count) + axis], gradient[axis],
                                         sums.of[n]);
            }
        }
        __syncwarp();
    }
    sums.move_to(nullptr, strides.component, components);
}

static __device__ __forceinline__ staged_deposit *staged_deposits(int warp)
{
    __shared__ staged_deposit of_block[depositing_warps][32];
    return of_block[warp];
}

} // namespace slv_gpu

/* False if this lane's particle has added nothing. */
static __device__ __forceinline__ bool
slv_deposit_at_once_(slv_target target, const slv_axis_weights along[3], slv_load_ load)
{
    using namespace slv_gpu;
    const int thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    double *const first = slv_first_of_deposit_(target, along, load.components);
    int alike;
    if (__activemask() != ~0U || thread >= 32 * depositing_warps ||
        !__any_sync(~0U, first != nullptr) ||
        !__match_all_sync(~0U, (unsigned long long)target.scatter, &alike) ||
        !__match_all_sync(~0U, (long long)load.count << 32 | load.components, &alike) ||
        load.count + 3 * (load.components - load.count) > most_deposited)
        return false;
    staged_deposit *const all = staged_deposits(thread / 32);
    stage_deposit(all[thread % 32], first, along, load);
    __syncwarp();
    sum_deposits(all, thread % 32, target.scatter->strides, load.count, load.components);
    return first != nullptr;
}

#endif
