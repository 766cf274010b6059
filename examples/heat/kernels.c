/* The first temperature, and one explicit step. */
#include <selvedge/kernel.h>

SLV_KERNEL(warm_up, SLV_OUT(double, u))
{
    const double pi = 3.141592653589793;
    *u = sin(pi * SLV_POSITION(0)) * sin(pi * SLV_POSITION(1)) * sin(pi * SLV_POSITION(2));
}

SLV_KERNEL(diffuse, SLV_IN(double, u), SLV_SCALAR(dt), SLV_OUT(double, next), SLV_MAX(peak))
{
    const double around = SLV_AT(u, -1, 0, 0) + SLV_AT(u, 1, 0, 0) + SLV_AT(u, 0, -1, 0) +
                          SLV_AT(u, 0, 1, 0) + SLV_AT(u, 0, 0, -1) + SLV_AT(u, 0, 0, 1);
    *next = *u + dt / (SLV_SPACING(0) * SLV_SPACING(0)) * (around - 6 * *u);
    *peak = *next;
}
