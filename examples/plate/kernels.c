/* The hot edge, and the sweeps of an implicit step. */
#include <selvedge/kernel.h>

/* The wall, halfway between a ghost and its mirror image, is at sin(pi y). */
SLV_KERNEL(hot_edge, SLV_IN(double, mirror), SLV_OUT(double, ghost))
{
    *ghost = 2 * sin(3.141592653589793 * SLV_POSITION(1)) - *mirror;
}

/* One Jacobi sweep for u - dt laplacian(u) = before. */
SLV_KERNEL(relax, SLV_IN(double, u), SLV_IN(double, before), SLV_SCALAR(dt), SLV_OUT(double, next),
           SLV_MAX(change))
{
    const double r = dt / (SLV_SPACING(0) * SLV_SPACING(0));
    const double around =
        SLV_AT(u, -1, 0, 0) + SLV_AT(u, 1, 0, 0) + SLV_AT(u, 0, -1, 0) + SLV_AT(u, 0, 1, 0);
    *next = (*before + r * around) / (1 + 4 * r);
    *change = fabs(*next - *u);
}

SLV_KERNEL(copy, SLV_IN(double, from), SLV_OUT(double, to))
{
    *to = *from;
}
