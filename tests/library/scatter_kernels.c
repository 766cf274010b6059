#include "scatter_kernels.h"

#include <selvedge/kernel.h>

SLV_KERNEL(spray_points, SLV_SCATTER_N(double, pairs, 2), SLV_SCATTER(float, floats),
           SLV_SCATTER(int, counts), SLV_INOUT(double, visits), SLV_CONSTANT(spray, how),
           SLV_SUM(sources))
{
    spray_from(&how, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2), pairs, floats, counts);
    *visits += 1;
    *sources = 1;
}

SLV_KERNEL(shoot, SLV_SCATTER(double, target), SLV_CONSTANT(shot, it))
{
    bool shoots = true;
    for (int axis = 0; axis < 3; axis++)
        shoots =
            shoots && SLV_INDEX(axis) >= it.from.lo[axis] && SLV_INDEX(axis) < it.from.hi[axis];
    if (shoots)
        slv_add_n(target, it.at[0], it.at[1], it.at[2], it.component, it.term);
}

#ifdef __CUDACC__
static __global__ void spray_on_gpu(const spray_call call)
{
    spray_box(&call);
}

void cuda_enqueue_spray(void *stream, const spray_call *call)
{
    spray_on_gpu<<<1, 1, 0, (cudaStream_t)stream>>>(*call);
}
#endif

SLV_KERNEL(deposit_across, SLV_IN_ACROSS(double, source), SLV_SCATTER(double, target))
{
    slv_add(target, SLV_INDEX(0), 0, 0, *source);
}
