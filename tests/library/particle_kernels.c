#include "particle_kernels.h"

#include <selvedge/kernel.h>

SLV_PARTICLE_KERNEL(look_back, SLV_IN_N(double, before, 3), SLV_IN_N(double, after, 3),
                    SLV_IN(int, age), SLV_IN(double, field), SLV_OUT_N(double, seen, 2))
{
    seen[0] = *field / SLV_CELLS(0);
    seen[1] = after[0] - before[0] + 1000 * *age;
}

SLV_PARTICLE_KERNEL(add_to_age, SLV_IN(int, age), SLV_IN_N(double, position, 3),
                    SLV_IN(double, field), SLV_OUT(double, seen))
{
    *seen = *age + 0 * (position[0] + *field);
}

SLV_PARTICLE_KERNEL(throw_about, SLV_IN(double, number), SLV_CONSTANT(int, offset),
                    SLV_SCATTER_N(double, target, 3))
{
    const double terms[] = {1 + *number, 2, 4};
    slv_add_all(target, SLV_INDEX(0) + offset, SLV_INDEX(1), 0, terms, 3);
}

SLV_PARTICLE_KERNEL(spread_about, SLV_IN(double, number), SLV_CONSTANT(int, widest),
                    SLV_SCATTER_N(double, target, 3))
{
    slv_axis_weights along[3];
    for (int axis = 0; axis < 3; axis++)
        along[axis] = odd_weights((int)*number, axis, SLV_INDEX(axis), widest);
    const double amounts[] = {1, *number};
    const double vector[] = {2, -3, *number};
    slv_deposit(target, along, amounts, 2, vector, 1);
}
