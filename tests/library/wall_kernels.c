#include "wall_kernels.h"

#include <selvedge/kernel.h>

SLV_FUNCTION double label_at(int i, int j, int component)
{
    return (i * 7 + j * 13 + component * 5) % 17;
}

SLV_KERNEL(label_one, SLV_OUT(double, u), SLV_CONSTANT(int, component))
{
    *u = label_at(SLV_INDEX(0), SLV_INDEX(1), component);
}

SLV_KERNEL(label_three, SLV_OUT_N(double, u, 3))
{
    for (int c = 0; c < 3; c++)
        u[c] = label_at(SLV_INDEX(0), SLV_INDEX(1), c);
}

SLV_FUNCTION double blur(SLV_IN_PARAMETER(double, u), int c)
{
    return (SLV_AT_N(u, -1, -1, 0, c) + 2 * SLV_AT_N(u, 1, 0, 0, c) + SLV_AT_N(u, 0, 1, 0, c) +
            4 * SLV_AT_N(u, 1, 1, 0, c) + SLV_AT_N(u, -1, 1, 0, c)) /
           9;
}

SLV_KERNEL(blur_one, SLV_IN(double, u), SLV_OUT(double, v))
{
    *v = blur(SLV_IN_ARGUMENT(u), 0);
}

SLV_KERNEL(blur_three, SLV_IN_N(double, u, 3), SLV_OUT_N(double, v, 3))
{
    for (int c = 0; c < 3; c++)
        v[c] = blur(SLV_IN_ARGUMENT(u), c);
}

#define RAMP(i, j, k)                                                                    \
    (SLV_POSITION(0) + (i)*SLV_SPACING(0) + 2 * (SLV_POSITION(1) + (j)*SLV_SPACING(1)) + \
     (SLV_CELLS(2) > 1) * 4 * (SLV_POSITION(2) + (k)*SLV_SPACING(2)))

SLV_KERNEL(set_ramp, SLV_OUT(double, u), SLV_CONSTANT(double, excess))
{
    *u = RAMP(0, 0, 0) + excess;
}

SLV_KERNEL(measure_ramp, SLV_IN(double, u), SLV_MAX(error))
{
    *error = 0;
    for (int k = -2; k <= 2; k++)
        for (int j = -2; j <= 2; j++)
            for (int i = -2; i <= 2; i++)
                *error = fmax(*error, fabs(SLV_AT(u, i, j, k) - RAMP(i, j, k)));
}

SLV_KERNEL(extrapolate, SLV_IN(double, mirror), SLV_OUT(double, ghost), SLV_IN(double, v),
           SLV_CONSTANT(extrapolation, how))
{
    const double last = SLV_INSIDE(v, how.axis, 0);
    *ghost = last + SLV_DEPTH(how.axis) * (last - SLV_INSIDE(v, how.axis, 1)) - how.excess;
    const int along = how.axis == 0 ? 1 : 0;
    const int at = SLV_INDEX(along) + how.sideways;
    if (how.careless || (at >= 0 && at < SLV_CELLS(along)))
        *ghost += SLV_ALONG(v, along, how.sideways) - *v -
                  how.sideways * (along + 1) * SLV_SPACING(along);
}

SLV_KERNEL(take_other, SLV_IN(double, mirror), SLV_OUT(double, ghost), SLV_IN(float, other))
{
    *ghost = *mirror + (double)*other;
}

SLV_KERNEL(take_left, SLV_IN(double, u), SLV_OUT(double, v))
{
    *v = SLV_AT(u, -1, 0, 0);
}

SLV_KERNEL(raise_floats, SLV_INOUT(float, u))
{
    *u += 100;
}

SLV_KERNEL(zero_floats, SLV_OUT(float, u))
{
    *u = 0;
}
