/* The kernels of the built-in problem, and their constants. */
#ifndef APPS_BURGERS_FRONT_KERNELS_H
#define APPS_BURGERS_FRONT_KERNELS_H

#include <selvedge/core.h>

typedef struct front_scheme {
    double steepness; /* 1 / (2 viscosity), which would take a division at every cell */
    double viscosity;
} front_scheme;

/* A stage makes: next = u + share * (v + dt * rate(v) - u), where u is the start of the step. */
typedef struct runge_kutta_stage {
    double when; /* the time of v, as a fraction of the step */
    double share;
    double weight; /* of rate(v) in the whole step */
} runge_kutta_stage;

SLV_BEGIN_C
extern const slv_kernel set_front, measure_start, front_at_wall, early_stage, last_stage,
    count_inflow, limit_step, carry_over, audit, flux_across, flag_jumps;
SLV_END_C

#endif
