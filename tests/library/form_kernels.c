/* The kernels of form_kernels.h. */
#include "form_kernels.h"

#include <selvedge/kernel.h>

SLV_KERNEL(take_extremes, SLV_TABLE(pair_of_numbers, pairs), SLV_OUT_N(double, found, 4))
{
    const pair_of_numbers pair = pairs[SLV_INDEX(0)];
    found[0] = fmin(pair.first, pair.second);
    found[1] = fmax(pair.first, pair.second);
    found[2] = fmin(pair.first, (float)pair.second);
    found[3] = fmaxf(pair.first, (float)pair.second);
}

SLV_KERNEL(divide_all, SLV_TABLE(double, numbers), SLV_OUT_N(double, quotients, QUOTIENTS))
{
    divide_in_all_ways(numbers[SLV_INDEX(0)], numbers[SLV_INDEX(1)], quotients);
}

SLV_KERNEL(turn_to_axis, SLV_IN_N(double, place, 3), SLV_OUT_N(double, turned, 3),
           SLV_INOUT(double, visits), SLV_CONSTANT(int, axis), SLV_SUM(points))
{
    for (int c = 0; c < 3; c++)
        turned[(axis + c) % 3] = SLV_ALONG_N(place, axis % 3, -1, c);
    *visits += 1 + axis;
    *points = 1;
}

SLV_KERNEL(look_up, SLV_TABLE(double, table), SLV_CONSTANT(large_constant, large),
           SLV_OUT(double, found))
{
    *found = table[SLV_INDEX(0)] + large.entries[LARGE_ENTRIES - 1 - SLV_INDEX(0)];
}

SLV_PARTICLE_KERNEL(look_up_cell, SLV_TABLE(double, table), SLV_OUT(double, error))
{
    *error = table[SLV_INDEX(0)] - SLV_INDEX(0) * SLV_INDEX(0);
}
