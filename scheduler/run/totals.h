/* The integrals of conserved variables, for the history. */
#ifndef SLV_SCHEDULER_RUN_TOTALS_H
#define SLV_SCHEDULER_RUN_TOTALS_H

#include "datawarehouse/refinement/hierarchy.h"

/* Gives a scalar to each component that any graph conserves on the grid, unless it has one.
 * May record a failure. */
void slv_declare_totals(const slv_hierarchy *hierarchy);

#endif
