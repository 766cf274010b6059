/* Keeps a run's dt.from true while the levels move. */
#ifndef SLV_SCHEDULER_REGRID_TIME_STEP_H
#define SLV_SCHEDULER_REGRID_TIME_STEP_H

#include "datawarehouse/refinement/hierarchy.h"

/* Lowers the limit of a graph's time step for levels that have come or moved since it was reduced.
 * `hierarchy` and `limit` may be NULL. May record an agreed failure. Collective. */
void slv_allow_for_new_levels(slv_hierarchy *hierarchy, const slv_graph *step, slv_scalar *limit);

#endif
