/* The kernels of the tracers, and their constant. */
#ifndef APPS_EULER_TRACER_KERNELS_H
#define APPS_EULER_TRACER_KERNELS_H

#include <selvedge/core.h>

typedef struct tracer_domain {
    int dimensions;
    int per_axis;  /* tracers at the start */
    int walled[3]; /* 1 or 0 */
} tracer_domain;

SLV_BEGIN_C
extern const slv_kernel seed_tracers, predict_tracers, correct_tracers;
SLV_END_C

#endif
