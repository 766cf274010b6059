/* Makes the divisions of a linked kernel faster, and keeps their bits.
 *
 * The GPU divides doubles in software: a few multiply-adds, and then a branch to a slow subroutine
 * if the operands are extreme. That branch keeps one division from overlapping the next. It is also
 * taken for a numerator of 0, which limiters and fluxes divide wherever a flow is at rest. */
#ifndef SLV_GPU_DIVISION_H
#define SLV_GPU_DIVISION_H

#include "runtime/host/cache.h"

/* Returns PTX in which neighbouring divisions share one branch, which 0 does not take. It has a
 * final 0, and is to be freed. Empty without memory. */
slv_bytes slv_overlap_divisions(const char *ptx);

#endif
