/* The kernels of the Jacobi benchmarks. */
#include <selvedge/kernel.h>

#include "common/jacobi.h"

SLV_KERNEL(start, SLV_OUT(double, u), SLV_CONSTANT(int, cells), SLV_CONSTANT(int, variable))
{
    *u = jacobi_start(cells, variable, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2));
}

SLV_KERNEL(relax, SLV_IN(double, u), SLV_OUT(double, next), SLV_SUM(residual))
{
    *next = JACOBI_MEAN(SLV_AT(u, 1, 0, 0), SLV_AT(u, -1, 0, 0), SLV_AT(u, 0, 1, 0),
                        SLV_AT(u, 0, -1, 0), SLV_AT(u, 0, 0, 1), SLV_AT(u, 0, 0, -1));
    *residual = (*next - *u) * (*next - *u);
}
