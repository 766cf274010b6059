/* So that the sanitizers and the linter see the loops of a release build too. */
#undef SLV_COMPACT_LOOPS_

#include "kernels.h"

#include <selvedge/kernel.h>

SLV_FUNCTION double number_of(int i, int j, int k)
{
    return i + NUMBER_BASE * (j + NUMBER_BASE * (double)k);
}

SLV_KERNEL(number_points, SLV_OUT(double, u))
{
    *u = number_of(SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2));
}

SLV_KERNEL(locate_points, SLV_OUT_N(double, where, 3))
{
    for (int axis = 0; axis < 3; axis++)
        where[axis] = SLV_POSITION(axis);
}

SLV_KERNEL(set_to_scalar, SLV_OUT(double, u), SLV_SCALAR(value))
{
    *u = value;
}

SLV_KERNEL(add_scalar, SLV_INOUT(double, u), SLV_SCALAR(value))
{
    *u += value;
}

SLV_KERNEL(add_one, SLV_IN(double, u), SLV_OUT(double, next))
{
    *next = *u + 1;
}

SLV_KERNEL(halve, SLV_IN(double, u), SLV_OUT(double, next), SLV_MAX(largest))
{
    *largest = *next = *u / 2;
}

SLV_KERNEL(add_up, SLV_IN(double, u), SLV_SUM(total))
{
    *total = *u;
}

SLV_KERNEL(blend, SLV_IN(double, other), SLV_INOUT(double, u), SLV_SUM(trace))
{
    *u = (*u + *other) / 2;
    *trace = *u / 3e5;
}

SLV_KERNEL(raise_and_keep, SLV_INOUT(double, u), SLV_OUT(double, before))
{
    *before = *u;
    *u += 1;
}

SLV_KERNEL(find_extremes, SLV_IN(double, u), SLV_MIN(least), SLV_MAX(most))
{
    *least = *most = *u;
}

SLV_KERNEL(plant_nan, SLV_INOUT(double, u), SLV_CONSTANT(point, where))
{
    if (SLV_INDEX(0) == where.at[0] && SLV_INDEX(1) == where.at[1] && SLV_INDEX(2) == where.at[2])
        *u = (double)NAN;
}

/* It also drifts, so that the values still tell of every step after a long run. */
SLV_KERNEL(diffuse, SLV_IN(double, u), SLV_OUT(double, next), SLV_CONSTANT(int, radius),
           SLV_MAX(change))
{
    double sum = 0;
    for (int axis = 0; axis < 3; axis++)
        for (int step = -radius; step <= radius; step++)
            sum += SLV_ALONG(u, axis, step);
    *next = sum / (6 * radius + 3) + SLV_INDEX(0);
    *change = fabs(*next - *u);
}

SLV_KERNEL(mean_of_27, SLV_IN(double, u), SLV_OUT(double, next))
{
    *next = 0;
    for (int n = 0; n < 27; n++)
        *next += SLV_AT(u, n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1) / 27;
}

SLV_KERNEL(relax_with_source, SLV_IN(double, u), SLV_IN(double, source), SLV_OUT(double, next),
           SLV_MAX(change))
{
    *next = *source;
    *change = fabs(*next - *u);
}

SLV_KERNEL(count_stale_ghosts, SLV_IN(double, u), SLV_CONSTANT(point, periods), SLV_SUM(stale))
{
    for (int n = 0; n < 27; n++) {
        const int offset[3] = {n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1};
        int wrapped[3];
        for (int axis = 0; axis < 3; axis++)
            wrapped[axis] = (SLV_INDEX(axis) + offset[axis] + periods.at[axis]) % periods.at[axis];
        *stale += SLV_AT(u, offset[0], offset[1], offset[2]) !=
                  number_of(wrapped[0], wrapped[1], wrapped[2]);
    }
}

SLV_KERNEL(mirror_wall, SLV_IN(double, mirror), SLV_OUT(double, ghost))
{
    *ghost = *mirror;
}

SLV_KERNEL(carry_total, SLV_IN(double, u), SLV_SCALAR(before), SLV_SUM(total))
{
    *total = before;
}

SLV_KERNEL(reject_long_steps, SLV_OUT(double, scratch), SLV_SCALAR(dt),
           SLV_CONSTANT(double, longest), SLV_MAX(rejection))
{
    *scratch = 0;
    if (SLV_INDEX(0) == 0)
        *rejection = dt - longest;
}

SLV_KERNEL(nan_at_value, SLV_IN(double, u), SLV_CONSTANT(double, trigger), SLV_MAX(most))
{
    *most = *u == trigger ? (double)NAN : *u;
}

SLV_KERNEL(make_mistake, SLV_IN(double, u), SLV_OUT(double, v), SLV_CONSTANT(planned_mistake, made))
{
    if (SLV_INDEX(0) != made.at[0] || SLV_INDEX(1) != made.at[1])
        *v = *u;
    else if (made.kind == READS)
        *v = SLV_AT_N(u, made.offset[0], made.offset[1], made.offset[2], made.component);
    else if (made.kind == MAKES_NAN)
        *v = (double)NAN;
}
