/* The kernels of the Jacobi solvers, and their constants. */
#ifndef APPS_POISSON_KERNELS_H
#define APPS_POISSON_KERNELS_H

#include <selvedge/core.h>

/* The 7-point Laplacian, divided by its diagonal. */
typedef struct jacobi_weights {
    double neighbour[3];
    double source;
} jacobi_weights;

SLV_BEGIN_C
extern const slv_kernel set_zero, sweep, set_source, set_noise, sweep_with_source, measure_error;
SLV_END_C

#endif
