#include "kernels.h"

#include <selvedge/kernel.h>

/* Each point starts with a value that tells where it is. */
#define LABEL (SLV_INDEX(0) + 100 * SLV_INDEX(1) + 10000 * SLV_INDEX(2))

SLV_KERNEL(label_cells, SLV_OUT(double, heat), SLV_OUT(double, source), SLV_OUT_N(float, flow, 3),
           SLV_OUT(int, age), SLV_MIN(safe_dt))
{
    *heat = LABEL;
    *source = 1.0 / (1 + LABEL);
    for (int c = 0; c < 3; c++)
        flow[c] = (float)LABEL + 0.25F * (float)c;
    *age = -LABEL;
    *safe_dt = 0.01;
}

SLV_KERNEL(label_points, SLV_OUT(double, value))
{
    *value = LABEL;
}

/* The same at one place on every level, and at both ends of an axis. */
SLV_KERNEL(label_places, SLV_OUT_N(double, place, 3))
{
    for (int axis = 0; axis < 3; axis++)
        place[axis] = (double)(SLV_INDEX(axis) % SLV_CELLS(axis)) / SLV_CELLS(axis);
}

SLV_KERNEL(diffuse, SLV_IN(double, heat), SLV_IN(double, source), SLV_SCALAR(dt), SLV_SCALAR(time),
           SLV_SCALAR(gain), SLV_OUT(double, next), SLV_INOUT_N(float, flow, 3),
           SLV_INOUT(int, age), SLV_MIN(safe_dt))
{
    const double curvature = SLV_AT(heat, -1, 0, 0) + SLV_AT(heat, 1, 0, 0) - 2 * *heat;
    *next = *heat + dt * (curvature + gain * *source + time);
    for (int c = 0; c < 3; c++)
        flow[c] += (float)(dt * curvature) * (float)(c + 1);
    *age += 1;
    *safe_dt = 0.1 + 0.1 / (1 + fabs(*next));
}

SLV_KERNEL(decay, SLV_INOUT(double, value), SLV_MAX(peak))
{
    *value *= 0.9;
    *peak = *value;
}

/* A diamond that drifts along the diagonal, and comes back in at the opposite walls. */
SLV_KERNEL(flag_diamond, SLV_SCALAR(time), SLV_OUT(int, flag))
{
    double distance = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double away = (SLV_INDEX(axis) + 0.5) / SLV_CELLS(axis) - 0.8 - 0.5 * time;
        distance += SLV_CELLS(axis) > 1 ? fabs(away - floor(away + 0.5)) : 0;
    }
    *flag = distance < 0.2;
}

SLV_KERNEL(set_to, SLV_CONSTANT(double, value), SLV_OUT(double, result))
{
    *result = value;
}

SLV_KERNEL(stir, SLV_CONSTANT(stirring, how), SLV_SCALAR(rate), SLV_IN(double, supply),
           SLV_INOUT(double, value))
{
    *value += how.on ? how.amount * rate * *supply + how.count : 0;
}

SLV_KERNEL(wall_at, SLV_IN(double, mirror), SLV_OUT(double, ghost), SLV_CONSTANT(double, value))
{
    *ghost = 2 * value - *mirror;
}

SLV_KERNEL(copy_time, SLV_SCALAR(time), SLV_OUT(double, value), SLV_MAX(top))
{
    *value = *top = time;
}

SLV_KERNEL(spoil, SLV_SCALAR(time), SLV_CONSTANT(double, poison), SLV_OUT_N(float, value, 2))
{
    value[0] = 0;
    value[1] = time >= 4 && SLV_INDEX(0) == 11 && SLV_INDEX(1) == 6 ? (float)poison : 0;
}

SLV_KERNEL(set_from_mixtures, SLV_CONSTANT(mixture, one), SLV_TABLE(mixture, many),
           SLV_OUT(double, value))
{
    *value = one.third + many[SLV_INDEX(0)].third;
}

SLV_KERNEL(set_from_table, SLV_TABLE(double, table), SLV_OUT(double, value))
{
    *value = table[SLV_INDEX(0)];
}
