/* The kernel of poisson_selvedge.c. */
#include <selvedge/kernel.h>

SLV_KERNEL(set_to, SLV_CONSTANT(double, value), SLV_OUT(double, u))
{
    *u = value;
}
