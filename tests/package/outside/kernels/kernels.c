/* A kernel whose results show which flags it was built with. */
#include "kernels.h"

#include <selvedge/kernel.h>
#include <stdio.h>

SLV_KERNEL(number, SLV_CONSTANT(double, x), SLV_OUT(double, u), SLV_MAX(rounding))
{
    *u = SCALE * SLV_INDEX(0);
    *rounding = x * x - (1 + 0x1p-29);
}

#ifndef __CUDACC__
void report(double sum, double rounding)
{
#ifdef __OPTIMIZE__
    const char *speed = "optimised";
#else
    const char *speed = "slow";
#endif
    printf("sum %g, %s, %s, GPU code %s\n", sum, rounding == 0 ? "unfused" : "fused", speed,
           number.gpu ? "ON" : "OFF");
}
#endif
