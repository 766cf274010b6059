/* The order of the operations is Uintah's, and decides the last bit. */
#include <selvedge/kernel.h>

#include "burgers/uintah_kernels.h"

SLV_KERNEL(set_sines, SLV_OUT(double, u))
{
    const double pi = 3.14159265358; /* as Uintah has it */
    *u = sin(SLV_POSITION(0) * pi) + sin(SLV_POSITION(1) * 2 * pi) + sin(SLV_POSITION(2) * 3 * pi);
}

/* The scheme is unstable. Reducing `peak` ends the run at the first NaN. */
SLV_KERNEL(advect, SLV_IN(double, u), SLV_SCALAR(dt), SLV_OUT(double, next), SLV_MAX(peak))
{
    const double gx = (SLV_AT(u, 1, 0, 0) - SLV_AT(u, -1, 0, 0)) / (2 * SLV_SPACING(0));
    const double gy = (SLV_AT(u, 0, 1, 0) - SLV_AT(u, 0, -1, 0)) / (2 * SLV_SPACING(1));
    const double gz = (SLV_AT(u, 0, 0, 1) - SLV_AT(u, 0, 0, -1)) / (2 * SLV_SPACING(2));
    *next = *u + (-*u * dt) * (gx + gy + gz);
    *peak = fabs(*next);
}

SLV_KERNEL(copy_neighbour, SLV_INOUT(double, wall), SLV_IN(double, u),
           SLV_CONSTANT(grid_offset, inward))
{
    *wall = SLV_AT(u, inward.along[0], inward.along[1], inward.along[2]);
}
