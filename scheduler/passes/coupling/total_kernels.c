/* The integral of a variable's first component; see totals.h. */
#include <selvedge/kernel.h>

#include "runtime/device/copy.h"

/* Measures whose count is 0 are followed by the volume of every cell. */
SLV_FUNCTION double volume_at(const double *measures, int i, int j, int k)
{
    if (measures[0] == 0)
        return measures[1];
    return slv_measure_along(measures, 0, 0, i) * slv_measure_along(measures, 0, 1, j) *
           slv_measure_along(measures, 0, 2, k);
}

SLV_KERNEL(slv_total_of_doubles, SLV_IN(double, u), SLV_TABLE(double, measures), SLV_SUM(total))
{
    *total = volume_at(measures, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2)) * *u;
}

SLV_KERNEL(slv_total_of_floats, SLV_IN(float, u), SLV_TABLE(double, measures), SLV_SUM(total))
{
    *total = volume_at(measures, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2)) * (double)*u;
}
