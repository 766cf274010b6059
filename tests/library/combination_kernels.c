#include "combination_kernels.h"

#include <selvedge/kernel.h>
#include <selvedge/scatter.h>

SLV_KERNEL(give_to_next_cell, SLV_IN(double, u), SLV_SCATTER(double, target))
{
    slv_add(target, SLV_INDEX(0), SLV_INDEX(1) + 1, 0, *u);
}

SLV_KERNEL(copy_across, SLV_IN_ACROSS(double, u), SLV_OUT(double, copy))
{
    *copy = *u;
}

SLV_PARTICLE_KERNEL(bear_in_a_row, SLV_IN(double, number), SLV_OUT_N(double, position, 3))
{
    position[0] = position[1] = 1 / (2 + *number);
    position[2] = 0;
}
