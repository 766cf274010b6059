/* Makes the copies on the GPU that every refined grid needs. */
#include "gpu/cuda_copy.cuh"
#include "runtime/device/reflux_limit.h"

namespace slv_copies
{

template <slv_copy_kind Kind, int Registers> struct loop_for {
    static constexpr int registers = Registers, components = 1;

    static __device__ void run(const slv_copy &copy, const slv_copy_box &box, span units)
    {
        copy_units<Kind>(copy, box, units);
    }
};

/* A thread waits three times for memory before it has its box. So it takes several components, and
 * loads them all before it stores any. */
struct state_loop {
    static constexpr int registers = 80, components = 5;

    template <slv_copy_kind Kind = SLV_COPY_PLAIN>
    static __device__ void run(const slv_copy &copy, const slv_copy_box &box, span units)
    {
        if constexpr (Kind < SLV_COPY_BLEND)
            if (copy.kind != Kind)
                return run<(slv_copy_kind)(Kind + 1)>(copy, box, units);
        copy.adds ? move<Kind, true>(copy, box, units) : move<Kind, false>(copy, box, units);
    }

    template <slv_copy_kind Kind, bool Adds>
    static __device__ void move(const slv_copy &copy, const slv_copy_box &box, span units)
    {
        const double weight = slv_weight_of(&copy);
        for_each_unit(copy, box, units, [&](int i, int j, int k, int part) {
            const int first = part * components, last = copy.components - 1;
            const int64_t place = box.to.first + i + j * box.to.row + k * box.to.plane;
            const int64_t source = slv_source_of_unit(&copy, &box, Kind, i, j, k);
            double results[components];
            for (int n = 0; n < components; n++) {
                const int64_t to = place + min(first + n, last) * copy.to_component;
                const int64_t from = source + min(first + n, last) * copy.from_component;
                results[n] = slv_result_for(&copy, SLV_DOUBLE, Kind, Adds, weight, to, from,
                                            slv_value_for(&copy, &box, SLV_DOUBLE, Kind, to, from));
            }
            for (int n = 0; n < components && first + n <= last; n++)
                ((double *)copy.to)[place + (first + n) * copy.to_component] = results[n];
        });
    }
};

struct limit_loop {
    static constexpr int registers = 128, components = 1;

    static __device__ void run(const slv_copy &copy, const slv_copy_box &box, span units)
    {
        for_each_unit(copy, box, units,
                      [&](int i, int j, int k, int) { slv_limit_unit(&copy, &box, i, j, k); });
    }
};

cudaError_t launch_between_levels(cudaStream_t stream, launch_head head, const slv_copy *copies,
                                  int count)
{
    if (suit_states(copies, count))
        return launch_listed<state_loop>(stream, head, copies, count);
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
