/* Spares linked kernels the slow path of a division of 0.
 *
 * The GPU divides doubles in software, and calls a slow subroutine for a tiny
 * numerator. That includes 0, which limiters and fluxes divide wherever a flow is at rest. */
#ifndef SLV_GPU_DIVISION_H
#define SLV_GPU_DIVISION_H

#include "runtime/host/cache.h"

/* Returns PTX with the same results and a final 0, to be freed. Empty without memory. */
slv_bytes slv_shortcut_divisions(const char *ptx);

#endif
