/* The integrals of conserved variables, for the history. Once a step has corrected level 0 and
 * averaged the finer levels into it, that level alone holds them. */
#ifndef SLV_SCHEDULER_COMPILE_LEVELS_TOTALS_H
#define SLV_SCHEDULER_COMPILE_LEVELS_TOTALS_H

#include "scheduler/compile/levels/tier.h"

/* Gives a scalar to each component that any graph conserves on the grid, unless it has one.
 * May record a failure. */
void slv_declare_totals(const slv_hierarchy *hierarchy);

/* Reduces those of the variables that the graph conserves. NULL if they have none. */
slv_plan *slv_emit_totals(const slv_tier *base);

#endif
