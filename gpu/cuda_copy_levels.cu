/* Makes the copies on the GPU that every refined grid needs. */
#include "gpu/cuda_copy.cuh"
#include "runtime/device/reflux_limit.h"

namespace slv_copies
{

template <slv_copy_kind Kind, int Registers> struct loop_for {
    static constexpr int registers = Registers;

    static __device__ void run(const slv_copy &copy, const slv_copy_box &box, span units)
    {
        copy_units<Kind>(copy, box, units);
    }
};

struct limit_loop {
    static constexpr int registers = 128;

    static __device__ void run(const slv_copy &copy, const slv_copy_box &box, span units)
    {
        for_each_unit(copy, box, units,
                      [&](int i, int j, int k, int) { slv_limit_unit(&copy, &box, i, j, k); });
    }
};

cudaError_t launch_between_levels(cudaStream_t stream, launch_head head, const slv_copy *copies,
                                  int count)
{
    if (copies->kind == SLV_COPY_RESTRICT)
        return launch_listed<loop_for<SLV_COPY_RESTRICT, 64>>(stream, head, copies, count);
    if (copies->kind == SLV_COPY_INTERPOLATE)
        return launch_listed<loop_for<SLV_COPY_INTERPOLATE, 128>>(stream, head, copies, count);
    const bool limits = std::all_of(copies, copies + count, [](const slv_copy &copy) {
        return copy.kind >= SLV_COPY_TRY_LIMITS;
    });
    return limits ? launch_listed<limit_loop>(stream, head, copies, count)
                  : launch_any(stream, head, copies, count);
}

} // namespace slv_copies
