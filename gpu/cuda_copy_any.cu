/* Makes the last family of copies on the GPU. Its code and its stack are large. */
#include "gpu/cuda_copy.cuh"
#include "runtime/device/copy_any.h"

namespace slv_copies
{

struct any_loop {
    static constexpr int components = 1, registers = 128;

    static __device__ void run(const slv_copy &copy, const slv_copy_box &box, span units)
    {
        for_each_unit(copy, box, units, [&](int i, int j, int k, int c) {
            slv_copy_any_unit(&copy, &box, i, j, k, c);
        });
    }
};

cudaError_t launch_any(cudaStream_t stream, launch_head head, const slv_copy *copies, int count)
{
    return launch_listed<any_loop>(stream, head, copies, count);
}

} // namespace slv_copies
