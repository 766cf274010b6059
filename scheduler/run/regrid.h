/* Moves the levels of a grid to where its flags are. */
#ifndef SLV_SCHEDULER_RUN_REGRID_H
#define SLV_SCHEDULER_RUN_REGRID_H

#include "datawarehouse/refinement/hierarchy.h"

#include <selvedge/run.h>

/* Moves those that are due after this step, or all for 0. Returns an agreed status. Collective. */
slv_status slv_regrid(slv_hierarchy *hierarchy, int64_t step);

/* Builds the levels for a run whose `init` has run. Where that can be done again, each new level
 * gets its values from it, and not from the level before. */
slv_status slv_regrid_at_start(slv_hierarchy *hierarchy, slv_graph *init);

/* INT64_MAX if the grid has no flags. `hierarchy` may be NULL. */
int64_t slv_steps_to_regrid(const slv_hierarchy *hierarchy, int64_t step);

static inline bool slv_regrid_is_due(const slv_hierarchy *hierarchy, int64_t step)
{
    return step > 0 && slv_steps_to_regrid(hierarchy, step - 1) == 1;
}

#endif
