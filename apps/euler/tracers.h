/* Tracer particles, which the gas carries along and which do nothing to it. */
#ifndef APPS_EULER_TRACERS_H
#define APPS_EULER_TRACERS_H

#include "euler/euler.h"

/* Has `init` give birth to so many along each axis, and `step` move them. NULL if that is 0. */
slv_particles *add_tracers(const flow *gas_flow, int64_t per_axis, slv_graph *init,
                           slv_graph *step);

/* Does nothing for NULL. Collective. */
void report_tracers(slv_particles *tracers, summary *record);

#endif
