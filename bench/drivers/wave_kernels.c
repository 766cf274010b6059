/* The kernels of wave_selvedge.c. */
#include <selvedge/kernel.h>

SLV_FUNCTION double arch(double x)
{
    return 16 * x * x * (1 - x) * (1 - x);
}

SLV_KERNEL(pluck, SLV_OUT(double, u), SLV_OUT(double, v))
{
    *u = arch(SLV_POSITION(0)) * arch(SLV_POSITION(1)) * arch(SLV_POSITION(2));
    *v = 0;
}

#define CURVATURE(u, axis)                                                                 \
    ((SLV_ALONG(u, axis, -1) - 2 * *(u) + SLV_ALONG(u, axis, 1)) * SLV_PER_SPACING(axis) * \
     SLV_PER_SPACING(axis))

SLV_KERNEL(accelerate, SLV_IN(double, u), SLV_OUT(double, acceleration))
{
    *acceleration = CURVATURE(u, 0) + CURVATURE(u, 1) + CURVATURE(u, 2);
}

SLV_KERNEL(look_ahead, SLV_IN(double, start), SLV_IN(double, rate), SLV_SCALAR(dt),
           SLV_CONSTANT(double, part), SLV_OUT(double, ahead))
{
    *ahead = *start + part * dt * *rate;
}

SLV_KERNEL(blend_rates, SLV_IN(double, start), SLV_IN(double, k1), SLV_IN(double, k2),
           SLV_IN(double, k3), SLV_IN(double, k4), SLV_SCALAR(dt), SLV_OUT(double, next))
{
    *next = *start + dt / 6 * (*k1 + 2 * (*k2 + *k3) + *k4);
}

SLV_KERNEL(add_motion, SLV_IN(double, v), SLV_SUM(energy))
{
    *energy = *v * *v / 2;
}
