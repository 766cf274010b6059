/* The integral of a variable's first component; see totals.h. */
#include <selvedge/kernel.h>

SLV_KERNEL(slv_total_of_doubles, SLV_IN(double, u), SLV_CONSTANT(double, volume), SLV_SUM(total))
{
    *total = volume * *u;
}

SLV_KERNEL(slv_total_of_floats, SLV_IN(float, u), SLV_CONSTANT(double, volume), SLV_SUM(total))
{
    *total = volume * (double)*u;
}
