/* The kernels of chain_selvedge.c. */
#include <selvedge/kernel.h>

#include "common/jacobi.h"

/* The eigenvector alone, since a temporary is zero on the walls. */
SLV_KERNEL(start_wave, SLV_OUT(double, u), SLV_CONSTANT(int, cells))
{
    const double h = 1.0 / cells;
    *u = 1000 * jacobi_half_wave(h * SLV_INDEX(2)) * jacobi_half_wave(h * SLV_INDEX(1)) *
         jacobi_half_wave(h * SLV_INDEX(0));
}

SLV_KERNEL(early_sweep, SLV_IN(double, u), SLV_OUT(double, next))
{
    *next = JACOBI_MEAN(SLV_AT(u, 1, 0, 0), SLV_AT(u, -1, 0, 0), SLV_AT(u, 0, 1, 0),
                        SLV_AT(u, 0, -1, 0), SLV_AT(u, 0, 0, 1), SLV_AT(u, 0, 0, -1));
}

SLV_KERNEL(carry_over, SLV_IN(double, u), SLV_SCALAR(before), SLV_MAX(after))
{
    *after = before;
}
