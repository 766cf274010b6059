/* What the outside project's kernels give its programs. */
#ifndef OUTSIDE_KERNELS_H
#define OUTSIDE_KERNELS_H

#include <selvedge/core.h>

/* Its square is not a double, so a fused multiply-add rounds differently. */
#define NEAR_ONE (1 + 0x1p-30)

SLV_BEGIN_C
extern const slv_kernel number;

/* Prints the results, and how the kernel was built. */
void report(double sum, double rounding);
SLV_END_C

#endif
